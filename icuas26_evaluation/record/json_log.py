"""The JSON log, format 1. Standard library only."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE, parse_number, read_text
from icuas26_evaluation.record.events import KINDS, Event, line_of
from icuas26_evaluation.record.summary import NOTHING_MEASURED, conclude
from icuas26_evaluation.record.summary_text import summary_text
from icuas26_evaluation.record.tally import Tally

FORMAT = 1
MAX_LOG_BYTES = 128 * MEGABYTE
_MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
_KEYS = {kind.code: (kind.type, kind.keys) for kind in KINDS}
_OPENING = re.compile(r'\s*\{\s*"format"\s*:\s*1\s*,\s*"run"\s*:\s*')
_EVENTS = re.compile(r'\s*,\s*"events"\s*:\s*\[\s*')
_COMMA = re.compile(r"\s*,\s*")
_DECODER = json.JSONDecoder(parse_constant=parse_number)  # which refuses NaN and Infinity


@dataclass
class Log:
    """The summary and the verdict are always worked out from the events, never taken on trust."""

    run: dict[str, Any]
    events: list[Event]
    measured: dict[str, Any]
    rulings: list[dict[str, Any]]
    whole: bool = True
    """False when the file was cut short and these are its first events."""
    summary: dict[str, Any] = field(init=False)
    verdict: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        self.summary, self.verdict = conclude(self.run, Tally(self.events), self.measured)

    def as_bytes(self) -> bytes:
        return render(self.run, map(event_bytes, self.events), self.summary, self.verdict, self.rulings)


def event_bytes(event: Event) -> bytes:
    return json.dumps(event).encode()


def render(run: object, events: Iterable[bytes], summary: object, verdict: object, rulings: object) -> bytes:
    """One event a line. Events come already encoded, since a live run writes this file again and again."""
    head = f'{{\n  "format": {FORMAT},\n  "run": {_laid_out(run, 1)},\n  "events": [\n    '
    sections = {"summary": summary, "verdict": verdict, "rulings": rulings}
    tail = "\n  ]" + "".join(f',\n  "{name}": {_laid_out(value, 1)}' for name, value in sections.items()) + "\n}\n"
    return b"".join([head.encode(), b",\n    ".join(events), tail.encode()])


def replace_file(path: Path, data: bytes) -> None:
    """A reader, or a kill, finds the old file or the new one and never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_log(path: Path) -> Log:
    """A whole log, or as much of a cut one as is there."""
    text = read_text(path, MAX_LOG_BYTES)
    try:
        log = _parse(text, path)
        for event in [*log.events, *(each["original"] for each in log.rulings if each["action"] != "added")]:
            _check_event(event)
        summary_text(log.run, log.summary, log.verdict)
        if not all(isinstance(name, str) for name in (log.run["team"], log.run["world"], *log.run["uavs"])):
            raise TypeError("a name is not text")
    except _MALFORMED as error:
        raise InputError(
            f"{path}: not a log of format {FORMAT}, or damaged ({type(error).__name__}: {error})"
        ) from error
    return log


def _parse(text: str, path: Path) -> Log:
    try:
        document = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if re.search(r"\n\}\s*$", text) or not (log := _beginning(text)):
            raise InputError(f"{path}: broken JSON at line {error.lineno}: {error.msg}") from error
        return log
    if not isinstance(document, dict) or "format" not in document:
        raise InputError(f"{path}: not a log of this referee")
    if document["format"] != FORMAT:
        raise InputError(f"{path}: has format {str(document['format'])[:20]}, and this release reads format {FORMAT}")
    return Log(document["run"], list(document["events"]), document["summary"], list(document["rulings"]))


def _beginning(text: str) -> Log | None:
    run, events = None, []
    try:
        if opening := _OPENING.match(text):
            run, end = _DECODER.raw_decode(text, opening.end())
            more = _EVENTS.match(text, end)
            while more:
                event, end = _DECODER.raw_decode(text, more.end())
                events.append(event)
                more = _COMMA.match(text, end)
    except json.JSONDecodeError:
        pass  # the cut
    if run is None:
        return None
    run["notes"].append(f"The JSON log was cut short after {len(events)} events; its measurements are lost.")
    return Log(run, events, NOTHING_MEASURED, [], whole=False)


def _check_event(event: Event) -> None:
    event_type, keys = _KEYS[event["code"]]
    line_of(event)
    well_typed = isinstance(event["message"], str) and isinstance(event.get("evidence", {}), dict)
    if not well_typed or event["type"] != event_type or any(key not in event for key in keys):
        raise ValueError(f"the {event['code']} at {event['timestamp']} s is malformed")


def _laid_out(value: object, depth: int) -> str:
    if depth > 2 or not value:
        return json.dumps(value)
    if isinstance(value, dict):
        brackets, items = "{}", [f"{json.dumps(key)}: {_laid_out(item, depth + 1)}" for key, item in value.items()]
    elif isinstance(value, list):
        brackets, items = "[]", [_laid_out(item, 3) for item in value]
    else:
        return json.dumps(value)
    indent = "\n" + "  " * depth
    return brackets[0] + ",".join(f"{indent}  {item}" for item in items) + indent + brackets[1]
