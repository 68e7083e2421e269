"""Hand corrections: an edited text log becomes a JSON log with rulings."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import read_text, replace_file
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.record.events import Effect, Event, Kind
from icuas26_evaluation.record.evidence import Change, Evidence
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.json_log import MAX_LOG_BYTES, load_run, run_json
from icuas26_evaluation.record.jury import TIME_FORMAT, InactiveCorrection, Jury, Ruling
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.run import Run, conclude, in_order
from icuas26_evaluation.record.text_log import Names, parse_line

_MOST_LINES_REPORTED = 10
SAME_MOMENT = 3.0
"""Calls with one message that lie within this many seconds are the same call."""
_ESTIMATE = 30.0
"""By how many seconds a time that a person estimated may lie beyond the end of the run."""


@dataclass(frozen=True)
class Synced:
    """What `sync` did."""

    path: Path
    run: Run
    changed: bool
    remarks: list[str]


def sync(text_path: Path) -> Synced:
    """Bring the JSON log beside a text log in line with it."""
    if text_path.suffix.lower() == ".json":
        raise InputError(f"{text_path}: give the text log, {text_path.with_suffix('.txt').name}")
    text, path = read_text(text_path, MAX_LOG_BYTES), text_path.with_suffix(".json")
    before = load_run(path) if path.exists() else _unknown_run(text_path)
    after, remarks = corrected(before, text, text_path)
    if before.whole and (after.events, after.rulings) == (before.events, before.rulings):
        return Synced(path, before, False, remarks)
    try:
        if path.exists() and not before.whole:
            replace_file(path.with_suffix(".json.cut"), path.read_bytes())
            remarks.append(f"{path.name} was cut short; it is kept as {path.name}.cut.")
        replace_file(path, run_json(after).encode())
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    return Synced(path, after, True, remarks)


def corrected(run: Run, text: str, text_path: Path) -> tuple[Run, list[str]]:
    """The log as its text now reads, and remarks for the user.

    The rulings are always the whole difference from the machine's log, so putting a line back undoes one.
    """
    lines, remarks = _uncut(re.split(r"\r\n|\r|\n", text), run)
    _refuse_a_lost_end(lines, run, text_path)
    calls, typed = run.machine_calls, _parse(lines, Names(run.header.uavs), text_path)
    if run.whole and sorted(event.line for event in typed) == sorted(event.line for event in run.events):
        return run, [*remarks, *_oddities(run, run.rulings)]
    if not run.whole:
        # With no record of the later calls, the text is all that there is.
        calls += typed[len(calls) :]
    events, rulings = _compare(calls, typed)
    _refuse_impossible_times(run, rulings, text_path)
    return conclude(run.header, events, run.summary, *_dated(run, rulings)), [*remarks, *_oddities(run, rulings)]


def _unknown_run(text_path: Path) -> Run:
    note = "There was only a text log, so nothing was measured, and the mode is taken to be sim."
    header = Header(
        __version__, text_path.stem.removeprefix("log_"), "unknown", "sim", (), text_path.name, notes=(note,)
    )
    return conclude(header, (), Measured(), whole=False)


def _dated(run: Run, rulings: list[Ruling]) -> tuple[list[Ruling], Jury]:
    """A ruling that the log already had keeps its id, and one that is gone from the text is put on record."""
    now, gone, dated = datetime.now(timezone.utc).strftime(TIME_FORMAT), list(run.rulings), []
    for number, ruling in enumerate(rulings):
        known = next((each for each in gone if each.line == ruling.line and each.event == ruling.event), None)
        if known:
            gone.remove(known)
        dated.append(known or replace(ruling, id=f"{now} {number}"))
    return dated, replace(run.jury, withdrawn=(*run.jury.withdrawn, *(InactiveCorrection(each, now) for each in gone)))


def _uncut(lines: list[str], run: Run) -> tuple[list[str], list[str]]:
    """A file that stops in the middle of the referee's own line was cut, and the lines after it were not struck."""
    whole, last = [event.line for event in run.events], len(lines) - 1
    is_cut = (
        last < len(whole)
        and lines[:last] == whole[:last]
        and whole[last].startswith(lines[last])
        and lines[last].strip()
        and whole[last][len(lines[last]) :].strip("._")
    )
    if is_cut:
        return whole, [f"The text log is cut short in line {last + 1}; the events from there on were left as they are."]
    return lines, []


def _refuse_a_lost_end(lines: list[str], run: Run, source: Path) -> None:
    """A file that stops early at a line's end may have been cut or edited, and a guess could make a void run valid."""
    kept = [line for line in lines if line.strip()]
    lost = run.events[len(kept) :]
    is_prefix = kept == [event.line for event in run.events[: len(kept)]]
    if is_prefix and len(lost) > 1 and (not kept or lost[-1].kind.effect is Effect.ENDS):
        raise InputError(
            f"{source}: lacks the last {len(lost)} events, as if cut short, so the JSON log was left as it was; "
            "if you mean to strike them, add a line that starts with #"
        )


def _refuse_impossible_times(run: Run, rulings: list[Ruling], source: Path) -> None:
    """`2384:` for `23.84:` would stretch the run, and move a call out of it."""
    until = run.summary.measured_until
    for event in (ruling.event for ruling in rulings if ruling.event and run.summary.uavs):
        if event.timestamp > until + _ESTIMATE:
            raise InputError(
                f"{source}: the run stopped at {until:.2f} s, so the JSON log was left as it was; "
                f"check the time of this line: {printable(event.line)}"
            )


def _oddities(run: Run, rulings: Iterable[Ruling]) -> Iterator[str]:
    """A person's word stands, but these look like slips."""
    for event in (ruling.event for ruling in rulings if ruling.event):
        if run.summary.uavs and event.timestamp > run.summary.measured_until + SAME_MOMENT:
            yield f"Check this line, as the run stopped at {run.summary.measured_until:.2f} s: {event.line}"
        if event.kind is Kind.TARGET_FOUND and run.header.arena and event.aruco_id not in run.header.arena.target_ids:
            yield f"Check this line, as the world has no such target: {event.line}"


def _parse(lines: list[str], names: Names, source: Path) -> list[Event]:
    events, problems = [], []
    for number, line in enumerate(lines, start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            events.append(parse_line(line, names))
        except ValueError as error:
            problems.append(printable(f"line {number}: {error}: {line.strip()[:120]}"))
            if len(problems) == _MOST_LINES_REPORTED:
                break
    if problems:
        raise InputError("\n  ".join([f"{source}: cannot be read, so the JSON log was left as it was", *problems]))
    return events


def _compare(calls: list[Event], typed: list[Event]) -> tuple[list[Event], list[Ruling]]:
    left = dict(enumerate(calls))
    originals: dict[int, Event] = {}
    likenesses: list[Callable[[Event], Hashable]] = [
        lambda event: event.line,
        lambda event: (event.timestamp, event.code),
        lambda event: event.message,
        lambda event: (event.timestamp, event.type),
    ]
    for likeness in likenesses:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, call in left.items():
            waiting[likeness(call)].append(index)
        for index, event in enumerate(typed):
            if index not in originals and (alike := waiting.get(likeness(event))):
                originals[index] = left.pop(alike.popleft())
    events = [as_ruled(event, originals.get(index)) for index, event in enumerate(typed)]
    rulings = [Ruling(Change.REMOVED, call.timestamp, call.line, call, None) for call in left.values()]
    for index, event in enumerate(events):
        if event.evidence.ruling:
            subject = originals.get(index, event)
            rulings.append(Ruling(event.evidence.ruling, subject.timestamp, subject.line, originals.get(index), event))
    return in_order(events), sorted(rulings, key=lambda ruling: (ruling.timestamp, ruling.line))


def as_ruled(event: Event, original: Event | None) -> Event:
    """What stands where a person typed `event` in place of the machine's `original`."""
    if original is None:
        return replace(event, evidence=Evidence(ruling=Change.ADDED))
    if event.line == original.line:
        return original
    is_same_call = abs(event.timestamp - original.timestamp) <= SAME_MOMENT and event.message == original.message
    evidence = original.evidence if is_same_call else Evidence()
    return replace(event, evidence=replace(evidence, ruling=Change.EDITED))
