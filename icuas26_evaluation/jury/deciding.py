"""The jury's decisions, as `icuas26-eval rule` enters them in the ledger."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.jury.apply import apply, decisions_in
from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.jury.entries import (
    TEAMS,
    Answered,
    Decided,
    Linked,
    Split,
    Withdrawn,
)
from icuas26_evaluation.jury.flights import Flight
from icuas26_evaluation.jury.ledger import Ledger
from icuas26_evaluation.jury.ledger_file import LEDGER
from icuas26_evaluation.jury.log_files import Log, is_being_written
from icuas26_evaluation.jury.matching import shared_poses, start_offset
from icuas26_evaluation.jury.results_folder import ResultsFolder
from icuas26_evaluation.record.jury import (
    TIME_FORMAT,
    Decision,
    Outcome,
    Withdrawal,
    time_now,
)
from icuas26_evaluation.record.run import Run


@dataclass(frozen=True)
class Motion:
    """What the jury rules on a run or on a team, and why."""

    reason: str
    outcome: Outcome | None = None
    deduction: float = 0.0
    team: str | None = None
    adopt: bool = False
    admit: bool = False
    withdraw: int | None = None
    """The number of an earlier decision."""

    @property
    def decides(self) -> bool:
        """Whether it holds a new decision."""
        return bool(self.outcome or self.deduction or self.team or self.adopt or self.admit)


def team_decisions(ledger: Ledger) -> tuple[Decision, ...]:
    """The penalties of whole teams, oldest first."""
    return decisions_in(ledger.rulings_on(ledger.flight_of(TEAMS)))


class JurySession:
    """One command's rulings in one results folder. Nothing is written until the caller saves."""

    def __init__(self, results: ResultsFolder, motion: Motion) -> None:
        results.start()
        self._results, self._ledger, self._motion = results, results.ledger, motion
        self._last_time = ""

    def open_log(self, path: Path) -> Log:
        if path.suffix.lower() in (".txt", ".mcap", ".html"):
            raise InputError(f"{path}: give the JSON log, {path.with_suffix('.json').name}")
        if is_being_written(path):
            raise InputError(f"{path}: the run is still being judged; rule when it has ended")
        log = Log(path, self._results.read(path))
        if self._motion.outcome is Outcome.VALID and not log.run.whole:
            raise InputError(f"{path}: is cut short; judge its recording again, and uphold that")
        self._results.enter(log)
        return log

    def rule_on_runs(self, logs: Sequence[Log]) -> list[Log]:
        """Once on each flight. Gives the logs that were ruled on."""
        first: dict[Flight, Log] = {}
        for log in logs:
            header = log.run.header
            ruled_on = first.setdefault(self._ledger.flight_of(header.capture), log)
            if ruled_on is log:
                self._rule(header.capture, apply(log.run, self._ledger), log.path)
            elif self._motion.adopt and header.changes_from(conditions(ruled_on.run.header)):
                both = f"{ruled_on.path} and {log.path} are one flight under different settings"
                raise InputError(f"{both}; adopt one of them")
        return list(first.values())

    def rule_on_lost_log(self, path: Path) -> bool:
        """Whether the ledger knew a log at this path that can no longer be read."""
        entered = self._ledger.at_path.get(self._results.name_of(path))
        with suppress(InputError):
            self._results.read(path)
            return False
        if entered is None:
            return False
        if self._motion.outcome in (None, Outcome.VALID) and self._motion.decides:
            remedy = "judge its recording again, or void or annul the run"
            raise InputError(f"{path}: is lost or damaged; {remedy}")
        self._rule(entered.capture, None, path)
        return True

    def rule_on_team(self) -> None:
        motion = self._motion
        if motion.outcome not in (None, Outcome.VOID) or motion.adopt or motion.admit:
            raise InputError("rule: a whole team takes void, --deduct or --withdraw")
        if not (motion.withdraw or (motion.team and (motion.outcome or motion.deduction))):
            raise InputError("rule: on a folder, give --team NAME with void or --deduct")
        self._rule(TEAMS, None, self._results.root)

    def link(self, logs: Sequence[Log], *, one_flight: bool) -> None:
        """Say that these are one flight, or that no two of them are."""
        runs = list({log.run.header.capture: log.run for log in logs}.values())
        if len(runs) < 2:
            raise InputError(f"{logs[0].path}: name a log of another referee or file beside it")
        for run, other in combinations(runs, 2):
            shared = shared_poses(run, other)
            shift = shared.shift if shared else start_offset(run, other)
            captures, made_at = (run.header.capture, other.header.capture), self._time()
            self._results.add(Linked(*captures, one_flight, shift, made_at, self._motion.reason))

    def split(self, log: Log) -> None:
        """No one can tell which part an earlier ruling was meant for, so none may stand."""
        run, flight = apply(log.run, self._ledger), self._ledger.flight_of(log.run.header.capture)
        if flight.is_split:
            raise InputError(f"{log.path}: is split already; split one of its parts further")
        if self._ledger.rulings[run.header.capture] and (run.jury.standing or run.rulings):
            raise InputError(f"{log.path}: withdraw its rulings first, and give them to its parts")
        self._results.add(Split(log.run.header.capture, self._time(), self._motion.reason))

    def answer_offers(self, paths: Sequence[Path], *, accept: bool) -> tuple[int, list[Log]]:
        """Gives how many rulings had come with these files, and those of them that are logs."""
        results, count = self._results, 0
        logs = {results.name_of(log.path): log for log in results.scan(results.root).logs}
        waiting = results.waiting_offers()
        for path in paths:
            if rulings := waiting.pop(results.name_of(path), None):
                ids = tuple(ruling.id for ruling in rulings)
                results.add(Answered(ids, accept, self._time(), self._motion.reason))
                results.take(rulings if accept else ())
                count += len(rulings)
                if accept and path.name == LEDGER:
                    results.merge(path)
        if not count:
            raise InputError(f"{paths[0]}: brought no rulings that wait for the jury")
        return count, [logs[name] for name in map(results.name_of, paths) if name in logs]

    def _rule(self, capture: str, run: Run | None, path: Path) -> None:
        motion = self._motion
        entries = self._ledger.rulings_on(self._ledger.flight_of(capture))
        earlier = decisions_in(entries)
        made_at = self._time(after=earlier[-1].made_at if earlier else "")
        if motion.withdraw:
            standing = {n: old for n, old in enumerate(earlier, start=1) if not old.withdrawal}
            if motion.withdraw not in standing:
                raise InputError(
                    f"{path}: has no ruling {motion.withdraw} to withdraw; "
                    f"those that stand: {', '.join(map(str, standing)) or 'none'}"
                )
            # It goes with the decision's own capture, in case the flight is separated later.
            old = next(entry for entry in entries if entry.id == standing[motion.withdraw].made_at)
            self._results.add(Withdrawn(old.capture, old.id, Withdrawal(made_at, motion.reason)))
        if motion.outcome or motion.deduction or (run and motion.decides):
            self._results.add(Decided(capture, _decision(motion, made_at, run), run is None))

    def _time(self, after: str = "") -> str:
        """A ruling's time is its id, and the later one wins even if this clock is behind."""
        now, latest = time_now(), max(after, self._last_time)
        if now <= latest:
            later = datetime.strptime(latest, TIME_FORMAT) + timedelta(microseconds=1)
            now = later.strftime(TIME_FORMAT)
        self._last_time = now
        return now


def _decision(motion: Motion, made_at: str, run: Run | None) -> Decision:
    reasons = run.verdict.reasons if run and motion.outcome is Outcome.VALID else ()
    adopted = run.header if run and motion.adopt else None
    return Decision(
        made_at=made_at,
        reason=motion.reason,
        outcome=motion.outcome,
        overrules=tuple(reason.message for reason in reasons),
        deduction=motion.deduction,
        team=motion.team,
        adopts=conditions(adopted) if adopted else None,
        judging=adopted.judging if adopted else None,
        admits=motion.admit,
    )
