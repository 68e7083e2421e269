"""Hand corrections: an edited text log becomes a JSON log with rulings. Standard library only."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from icuas26_evaluation import __version__
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import read_text
from icuas26_evaluation.record.events import ENDING_CODES, Event, line_of
from icuas26_evaluation.record.json_log import MAX_LOG_BYTES, Log, read_log, replace_file
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.record.summary import NOTHING_MEASURED
from icuas26_evaluation.record.summary_text import printable
from icuas26_evaluation.record.text_log import Names, parse_line

_MOST_LINES_REPORTED = 10
_SAME_MOMENT = 3.0


@dataclass(frozen=True)
class Synced:
    path: Path
    log: Log
    changed: bool
    remarks: list[str]


def sync(text_path: Path) -> Synced:
    if text_path.suffix.lower() == ".json":
        raise InputError(f"{text_path}: give the text log, {text_path.with_suffix('.txt').name}")
    text, path = read_text(text_path, MAX_LOG_BYTES), text_path.with_suffix(".json")
    before = read_log(path) if path.exists() else _unknown_run(text_path)
    after, remarks = corrected(before, text, text_path)
    if before.whole and (after.events, after.rulings) == (before.events, before.rulings):
        return Synced(path, before, False, remarks)
    try:
        if path.exists() and not before.whole:
            replace_file(path.with_suffix(".json.cut"), path.read_bytes())
            remarks.append(f"{path.name} was cut short; it is kept as {path.name}.cut.")
        replace_file(path, after.as_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    return Synced(path, after, True, remarks)


def corrected(log: Log, text: str, text_path: Path) -> tuple[Log, list[str]]:
    """The log as its text now reads, and remarks for the user.

    The rulings are always the whole difference from the machine's log, so putting a line back undoes one.
    """
    lines, remarks = _uncut(re.split(r"\r\n|\r|\n", text), log)
    _refuse_a_lost_end(lines, log, text_path)
    calls, typed = _machine_calls(log), _parse(lines, Names(log.run["uavs"]), text_path)
    if not log.whole:
        # With no record of the later calls, the text is all that there is.
        calls += typed[len(calls) :]
    events, rulings = _compare(calls, typed)
    return Log(log.run, events, log.measured, rulings), [*remarks, *_oddities(log, rulings)]


def _unknown_run(text_path: Path) -> Log:
    run: dict[str, Any] = {"version": __version__, "team": text_path.stem.removeprefix("log_"), "world": "unknown"}
    run |= {"mode": "sim", "uavs": [], "source": text_path.name, "flight": None, "started_at": None, "settings": {}}
    run |= {"world_files": {}, "recording": None, "arena": None, "scoring": asdict(Scoring())}
    run["notes"] = ["There was only a text log, so nothing was measured, and the mode is taken to be sim."]
    return Log(run, [], NOTHING_MEASURED, [], whole=False)


def _machine_calls(log: Log) -> list[Event]:
    untouched = [event for event in log.events if "ruling" not in event.get("evidence", {})]
    originals = [ruling["original"] for ruling in log.rulings if ruling["action"] != "added"]
    return _in_order([*untouched, *originals])


def _uncut(lines: list[str], log: Log) -> tuple[list[str], list[str]]:
    """A file that stops in the middle of the referee's own line was cut, and the lines after it were not struck."""
    whole, last = [line_of(event) for event in log.events], len(lines) - 1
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


def _refuse_a_lost_end(lines: list[str], log: Log, source: Path) -> None:
    """A file that stops early at a line's end may have been cut or edited, and a guess could make a void run valid."""
    kept = [line for line in lines if line.strip()]
    lost = log.events[len(kept) :]
    is_prefix = kept == [line_of(event) for event in log.events[: len(kept)]]
    if is_prefix and len(lost) > 1 and (not kept or lost[-1]["code"] in ENDING_CODES):
        raise InputError(
            f"{source}: lacks the last {len(lost)} events, as if cut short, so the JSON log was left as it was; "
            "if you mean to strike them, add a line that starts with #"
        )


def _oddities(log: Log, rulings: list[dict[str, Any]]) -> Iterator[str]:
    """A person's word stands, but these look like slips."""
    for event in (ruling["event"] for ruling in rulings if ruling["event"]):
        if log.measured["uavs"] and event["timestamp"] > log.measured["measured_until"] + _SAME_MOMENT:
            yield f"Check this line, as the run stopped at {log.measured['measured_until']:.2f} s: {line_of(event)}"
        if event["code"] == "A1" and log.run["arena"] and event["aruco_id"] not in log.run["arena"]["target_ids"]:
            yield f"Check this line, as the world has no such target: {line_of(event)}"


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


def _compare(calls: list[Event], typed: list[Event]) -> tuple[list[Event], list[dict[str, Any]]]:
    left = dict(enumerate(calls))
    originals: dict[int, Event] = {}
    likenesses: list[Callable[[Event], Hashable]] = [
        line_of,
        lambda event: (event["timestamp"], event["code"]),
        lambda event: event["message"],
        lambda event: (event["timestamp"], event["type"]),
    ]
    for likeness in likenesses:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, call in left.items():
            waiting[likeness(call)].append(index)
        for index, event in enumerate(typed):
            if index not in originals and (alike := waiting.get(likeness(event))):
                originals[index] = left.pop(alike.popleft())
    events = [_ruled(event, originals.get(index)) for index, event in enumerate(typed)]
    rulings = [_ruling("removed", call, None) for call in left.values()]
    for index, event in enumerate(events):
        if event is not originals.get(index):
            rulings.append(_ruling(event["evidence"]["ruling"], originals.get(index), event))
    return _in_order(events), sorted(rulings, key=lambda ruling: (ruling["timestamp"], ruling["line"]))


def _ruled(event: Event, original: Event | None) -> Event:
    if original is None:
        return event | {"evidence": {"ruling": "added"}}
    if line_of(event) == line_of(original):
        return original
    is_same_moment = abs(event["timestamp"] - original["timestamp"]) <= _SAME_MOMENT
    still_applies = original.get("evidence", {}) if is_same_moment and event["message"] == original["message"] else {}
    return event | {"evidence": still_applies | {"ruling": "edited"}}


def _ruling(action: str, original: Event | None, event: Event | None) -> dict[str, Any]:
    subject = original or event or {}
    heading = {"action": action, "timestamp": subject["timestamp"], "line": line_of(subject)}
    return heading | {"original": original, "event": event}


def _in_order(events: list[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event["timestamp"], event["code"] in ENDING_CODES))
