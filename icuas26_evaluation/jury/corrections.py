"""Hand corrections: how an edited text log differs from the machine's calls."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.record.events import Effect, Event, Kind
from icuas26_evaluation.record.evidence import Change, Evidence
from icuas26_evaluation.record.jury import InactiveCorrection, Jury, Ruling, time_now
from icuas26_evaluation.record.run import Run, conclude, in_order
from icuas26_evaluation.record.text_log import Names, parse_line

SAME_MOMENT = 3.0
"""Calls with one message that lie within this many seconds are the same call."""
_ESTIMATE = 30.0
"""By how many seconds a time that a person estimated may lie beyond the end of the run."""
_MOST_LINES_REPORTED = 10
_UNCHANGED = "so the JSON log was left as it was"
_LIKENESSES: tuple[Callable[[Event], Hashable], ...] = (
    lambda event: event.line,
    lambda event: (event.timestamp, event.code),
    lambda event: event.message,
    lambda event: (event.timestamp, event.type),
)
"""How a typed line is paired with the call that it came from, the surest way first."""


def corrected(run: Run, text: str, text_path: Path) -> tuple[Run, list[str]]:
    """The log as its text now reads, and remarks for the user.

    The rulings are the whole difference from the machine's calls, so putting a line back undoes
    one.
    """
    lines, remarks = _restored_if_cut(re.split(r"\r\n|\r|\n", text), run)
    _refuse_a_lost_end(lines, run, text_path)
    calls, typed = run.machine_calls, _parse(lines, Names(run.header.uavs), text_path)
    if run.whole and _sorted_lines(typed) == _sorted_lines(run.events):
        return run, [*remarks, *_likely_mistakes(run, run.rulings)]
    if not run.whole:
        # With no record of the later calls, the text is all that there is.
        calls += typed[len(run.events) :]
    events, rulings = _compare(calls, typed)
    _refuse_impossible_times(run, rulings, text_path)
    edited = conclude(run.header, events, run.summary, *_with_ids(run, rulings))
    return edited, [*remarks, *_likely_mistakes(run, rulings)]


def as_ruled(event: Event, original: Event | None) -> Event:
    """What stands where a person typed `event` in place of the machine's `original`.

    A call that is reworded, or moved by over `SAME_MOMENT`, loses its evidence. The ruling has it.
    """
    if original is None:
        return replace(event, evidence=Evidence(ruling=Change.ADDED))
    if event.line == original.line:
        return original
    is_near = abs(event.timestamp - original.timestamp) <= SAME_MOMENT
    evidence = original.evidence if is_near and event.message == original.message else Evidence()
    return replace(event, evidence=replace(evidence, ruling=Change.EDITED))


def _sorted_lines(events: Iterable[Event]) -> list[str]:
    return sorted(event.line for event in events)


def _with_ids(run: Run, rulings: list[Ruling]) -> tuple[list[Ruling], Jury]:
    """A ruling that the log already had keeps its id, and one that is gone is withdrawn."""
    now, gone, dated = time_now(), list(run.rulings), []
    for number, ruling in enumerate(rulings):
        alike = (old for old in gone if (old.line, old.event) == (ruling.line, ruling.event))
        if known := next(alike, None):
            gone.remove(known)
        dated.append(known or replace(ruling, id=f"{now} {number}"))
    withdrawn = (*run.jury.withdrawn, *(InactiveCorrection(ruling, now) for ruling in gone))
    return dated, replace(run.jury, withdrawn=withdrawn)


def _restored_if_cut(lines: list[str], run: Run) -> tuple[list[str], list[str]]:
    """A file that stops inside the referee's own line was cut, and the rest was not struck."""
    whole, last = [event.line for event in run.events], len(lines) - 1
    is_cut = (
        last < len(whole)
        and lines[:last] == whole[:last]
        and whole[last].startswith(lines[last])
        and lines[last].strip()
        and whole[last][len(lines[last]) :].strip("._")
    )
    if not is_cut:
        return lines, []
    kept = "the events from there on were left as they are"
    return whole, [f"The text log is cut short in line {last + 1}; {kept}."]


def _refuse_a_lost_end(lines: list[str], run: Run, source: Path) -> None:
    """A file that stops early at a line's end may be cut or edited. A guess could hide a crash."""
    kept = [line for line in lines if line.strip()]
    lost = run.events[len(kept) :]
    is_prefix = kept == [event.line for event in run.events[: len(kept)]]
    if is_prefix and len(lost) > 1 and (not kept or lost[-1].kind.effect is Effect.ENDS):
        raise InputError(
            f"{source}: lacks the last {len(lost)} events, as if cut short, {_UNCHANGED}; "
            "if you mean to strike them, add a line that starts with #"
        )


def _refuse_impossible_times(run: Run, rulings: list[Ruling], source: Path) -> None:
    """`2384:` for `23.84:` would stretch the run, and move a call out of it."""
    until = run.summary.measured_until
    for event in (ruling.event for ruling in rulings if ruling.event and run.summary.uavs):
        if event.timestamp > until + _ESTIMATE:
            raise InputError(
                f"{source}: the run stopped at {until:.2f} s, {_UNCHANGED}; "
                f"check the time of this line: {printable(event.line)}"
            )


def _likely_mistakes(run: Run, rulings: Iterable[Ruling]) -> Iterator[str]:
    """A person's word stands, but these are worth a second look."""
    until, arena = run.summary.measured_until, run.header.arena
    for event in (ruling.event for ruling in rulings if ruling.event):
        if run.summary.uavs and event.timestamp > until + SAME_MOMENT:
            yield f"Check this line, as the run stopped at {until:.2f} s: {event.line}"
        if event.kind is Kind.TARGET_FOUND and arena and event.aruco_id not in arena.target_ids:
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
        raise InputError("\n  ".join([f"{source}: cannot be read, {_UNCHANGED}", *problems]))
    return events


def _compare(calls: list[Event], typed: list[Event]) -> tuple[list[Event], list[Ruling]]:
    """The events that stand, and each difference between them and the machine's calls."""
    unpaired = dict(enumerate(calls))
    originals: dict[int, Event] = {}
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, call in unpaired.items():
            waiting[likeness(call)].append(index)
        for index, event in enumerate(typed):
            if index not in originals and (alike := waiting.get(likeness(event))):
                originals[index] = unpaired.pop(alike.popleft())
    events = [as_ruled(event, originals.get(index)) for index, event in enumerate(typed)]
    rulings = [
        Ruling(Change.REMOVED, call.timestamp, call.line, call, None) for call in unpaired.values()
    ]
    for index, event in enumerate(events):
        if change := event.evidence.ruling:
            subject, original = originals.get(index, event), originals.get(index)
            rulings.append(Ruling(change, subject.timestamp, subject.line, original, event))
    return in_order(events), sorted(rulings, key=lambda ruling: (ruling.timestamp, ruling.line))
