"""Entering the jury's decisions in a run's JSON log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import replace_file
from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.jury.matching import same_flight
from icuas26_evaluation.jury.merging import merged_decisions
from icuas26_evaluation.jury.nearby import ruled_siblings
from icuas26_evaluation.record.json_log import load_run, run_json
from icuas26_evaluation.record.jury import TIME_FORMAT, Decision, Outcome, Withdrawal
from icuas26_evaluation.record.run import Run, conclude

_LIVE_LOG_INTERVAL = 2.5
"""A referee that is still running writes its log anew within this many seconds."""


@dataclass(frozen=True)
class Proposal:
    """What the jury wants, and why."""

    reason: str
    outcome: Outcome | None = None
    deduction: float = 0.0
    team: str | None = None
    adopt: bool = False
    withdraw: int | None = None
    """The number of an earlier decision."""


def decided_once_each(paths: Sequence[Path], motion: Proposal) -> dict[Path, Run]:
    """The runs once the motion is carried, but only the first log of each flight. Nothing is written."""
    runs: dict[Path, Run] = {}
    for path in dict.fromkeys(paths):
        run = _decided(_opened(path), motion, path)
        twin = next((each for each in runs if same_flight(run, runs[each]) is not None), None)
        if twin is None:
            runs[path] = run
        elif motion.adopt and runs[twin].header.changes_from(conditions(run.header)):
            raise InputError(f"{twin} and {path} are one flight under different settings; adopt one of them")
    return runs


def _opened(path: Path) -> Run:
    """The run, with the decisions in its flight's other logs, so that they have the same numbers in each."""
    if path.suffix.lower() in (".txt", ".mcap", ".html"):
        raise InputError(f"{path}: give the JSON log, {path.with_suffix('.json').name}")
    run = load_run(path)
    if not run.whole:
        raise InputError(f"{path}: is cut short; sync its text log or judge its recording again, and rule on that")
    if run.header.source == "live" and not run.verdict.finished and _is_being_written(path):
        raise InputError(f"{path}: the run is still being judged, and the referee would write over a ruling")
    folder = path.resolve().parent
    siblings = ruled_siblings(run, [folder, folder.parent]).values()
    return _with_decisions(run, merged_decisions([run, *(each.run for each in siblings)]))


def _decided(run: Run, motion: Proposal, path: Path) -> Run:
    decisions = list(run.jury.decisions)
    now = datetime.now(timezone.utc).replace(tzinfo=None)
    if decisions:  # the latest decision wins, even if this machine's clock is behind
        now = max(now, datetime.strptime(decisions[-1].made_at, TIME_FORMAT) + timedelta(microseconds=1))
    made_at = now.strftime(TIME_FORMAT)
    if motion.withdraw is not None:
        standing = [number for number, each in enumerate(decisions, start=1) if not each.withdrawal]
        if motion.withdraw not in standing:
            listed = ", ".join(map(str, standing)) or "none"
            raise InputError(f"{path}: has no ruling {motion.withdraw} to withdraw; those that stand: {listed}")
        index = motion.withdraw - 1
        decisions[index] = replace(decisions[index], withdrawal=Withdrawal(made_at, motion.reason))
    if motion.outcome or motion.deduction or motion.team or motion.adopt:
        overrules = tuple(each.message for each in run.verdict.reasons if motion.outcome is Outcome.VALID)
        adopts = conditions(run.header) if motion.adopt else None
        decisions.append(
            Decision(made_at, motion.reason, motion.outcome, overrules, motion.deduction, motion.team, adopts)
        )
    return _with_decisions(run, tuple(decisions))


def save_log(run: Run, path: Path) -> None:
    """Replace the JSON log in one step. The text log holds only calls, and stays as it is."""
    try:
        replace_file(path.resolve(), run_json(run).encode())
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def _with_decisions(run: Run, decisions: tuple[Decision, ...]) -> Run:
    return conclude(run.header, run.events, run.summary, run.rulings, replace(run.jury, decisions=decisions))


def _is_being_written(path: Path) -> bool:
    written = path.stat().st_mtime
    time.sleep(min(max(written + _LIVE_LOG_INTERVAL - time.time(), 0.0), _LIVE_LOG_INTERVAL))
    return path.stat().st_mtime != written
