"""The JSON log."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from icuas26_evaluation.common.codec import decode, encode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text
from icuas26_evaluation.common.text import parse_number
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.jury import Jury, Ruling
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.record.run import Run, conclude
from icuas26_evaluation.record.upgrade import upgraded_header, upgraded_ruling

FORMAT = 2
MAX_LOG_BYTES = 128 * MEGABYTE
_OPENING = re.compile(r'\s*\{\s*"format"\s*:\s*(\d{1,9})\s*,\s*"run"\s*:\s*')
_EVENTS = re.compile(r'\s*,\s*"events"\s*:\s*\[\s*')
_COMMA = re.compile(r"\s*,\s*")
_DECODER = json.JSONDecoder(parse_constant=parse_number)  # which refuses NaN and Infinity


def event_json(event: Event) -> str:
    """The event on one line."""
    return json.dumps(encode(event))


def run_json(run: Run, events: Iterable[str] | None = None) -> str:
    """The log's text. A live run writes it often, and so brings its `events` already encoded."""
    lines = ",\n    ".join(map(event_json, run.events) if events is None else events)
    sections = {
        "format": str(FORMAT),
        "run": _laid_out(encode(run.header), 1),
        "events": f"[\n    {lines}\n  ]",
        "summary": _laid_out(encode(run.summary), 1),
        "verdict": _laid_out(encode(run.verdict), 1),
        "rulings": _laid_out(encode(run.rulings), 1),
        "jury": _laid_out(encode(run.jury), 1),
    }
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in sections.items()) + "\n}\n"


def load_run(path: str | os.PathLike[str]) -> Run:
    """The run in a JSON log of any released format, or as much of a cut log as is there.

    Raises InputError, which names the file and the cause, for anything else.
    """
    path = Path(path)
    text = read_text(path, MAX_LOG_BYTES)
    try:
        document, whole = _document(text, path)
        if not isinstance(document, dict) or "format" not in document:
            raise InputError(f"{path}: not a log of this referee")
        if document["format"] not in range(1, FORMAT + 1):
            found = f"has format {document['format']!s:.20}"
            raise InputError(f"{path}: {found}, and this release reads 1 to {FORMAT}")
        header = upgraded_header(decode(Header, document.get("run"), "run"))
        events = decode(tuple[Event, ...], document.get("events"), "events")
        measured = decode(Measured, document.get("summary"), "summary")
        rulings = decode(tuple[Ruling, ...], document.get("rulings"), "rulings")
        jury = decode(Jury, document.get("jury", {}), "jury")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the log is damaged: {error}") from error
    if not whole:
        cut = ReviewReason.LOG_CUT.at(events[-1].timestamp if events else 0.0, count=len(events))
        header = replace(header, notes=(*header.notes, cut.message))
        measured = Measured(blind_spots=(cut,))
    return conclude(header, events, measured, map(upgraded_ruling, rulings), jury, whole=whole)


def _document(text: str, path: Path) -> tuple[Any, bool]:
    try:
        return _DECODER.decode(text), True
    except json.JSONDecodeError as error:
        if re.search(r"\n\}\s*$", text) or "run" not in (beginning := _beginning(text)):
            raise InputError(f"{path}: broken JSON at line {error.lineno}: {error.msg}") from error
        return beginning, False


def _beginning(text: str) -> dict[str, Any]:
    document: dict[str, Any] = {"events": [], "summary": {}, "rulings": []}
    try:
        if opening := _OPENING.match(text):
            document["format"] = int(opening[1])
            document["run"], end = _DECODER.raw_decode(text, opening.end())
            more = _EVENTS.match(text, end)
            while more:
                event, end = _DECODER.raw_decode(text, more.end())
                document["events"].append(event)
                more = _COMMA.match(text, end)
    except json.JSONDecodeError:
        pass  # the cut
    return document


def _laid_out(value: object, depth: int) -> str:
    if depth > 2 or not value:
        return json.dumps(value)
    if isinstance(value, dict):
        brackets = "{}"
        items = [f"{json.dumps(key)}: {_laid_out(item, depth + 1)}" for key, item in value.items()]
    elif isinstance(value, list):
        brackets, items = "[]", [_laid_out(item, 3) for item in value]
    else:
        return json.dumps(value)
    indent = "\n" + "  " * depth
    return brackets[0] + ",".join(f"{indent}  {item}" for item in items) + indent + brackets[1]
