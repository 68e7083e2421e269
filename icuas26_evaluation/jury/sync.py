"""Taking the edits in a text log into the ledger."""

import re
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import read_text, replace_file, writing
from icuas26_evaluation.jury.apply import apply, rulings_in
from icuas26_evaluation.jury.corrections import corrected
from icuas26_evaluation.jury.entries import Matched
from icuas26_evaluation.jury.log_copies import update_flight, write_json_log
from icuas26_evaluation.jury.log_files import Log, is_being_written
from icuas26_evaluation.jury.results_folder import ResultsFolder, open_results
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.json_log import MAX_LOG_BYTES, load_run
from icuas26_evaluation.record.jury import time_now
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.run import Run, conclude

# Both the team and the world may hold underscores. The competition's worlds end in a number.
_LOG_NAME = re.compile(
    r"log_(?P<team>.+?)_(?P<world>[^_]+(_\d+)?(_small|_world)*)_\d+_\d+(\.\d+)?(_run\d+)?"
)


@dataclass(frozen=True)
class Synced:
    """What `sync` did."""

    path: Path
    run: Run
    changed: bool
    remarks: list[str]


def sync(text_path: Path) -> Synced:
    """Enter the text log's edits in the ledger, and bring the flight's JSON logs in line."""
    if text_path.suffix.lower() == ".json":
        raise InputError(f"{text_path}: give the text log, {text_path.with_suffix('.txt').name}")
    read_text(text_path, MAX_LOG_BYTES)  # a bad path is named before its folder is opened
    path = text_path.with_suffix(".json")
    if is_being_written(path):
        raise InputError(f"{text_path}: the run is still being judged; sync it when it has ended")
    with open_results(path.parent) as results:
        stored = load_run(path) if path.exists() else _run_without_json(text_path)
        edited, remarks = corrected(stored, read_text(text_path, MAX_LOG_BYTES), text_path)
        if edited is stored:
            results.enter(Log(path, stored))
            if apply(stored, results.ledger) is stored:
                return Synced(path, stored, False, remarks)
        else:
            remarks += _record_edits(results, Log(path, stored), edited)
        return Synced(path, update_flight(results, Log(path, edited)), True, remarks)


def _record_edits(results: ResultsFolder, log: Log, edited: Run) -> list[str]:
    """The ledger comes first: if the log cannot be written, the next sync finds the same edits."""
    path, stored, remarks = log.path, log.run, []
    results.start()
    lost = results.ledger.at_path.get(results.name_of(path))
    results.enter(log, judged_here=True)
    if lost and not path.exists():
        results.add(Matched(lost.capture, stored.header.capture, one_flight=True, shift=0.0))
    old = {ruling.id for ruling in rulings_in(stored)}
    results.take(ruling for ruling in rulings_in(edited) if ruling.id not in old)
    results.save()
    if path.exists() and not stored.whole:
        with writing(path):
            replace_file(path.with_suffix(".json.cut"), path.read_bytes())
        remarks.append(f"{path.name} was cut short; it is kept as {path.name}.cut.")
    write_json_log(path, edited)
    return remarks


def _run_without_json(text_path: Path) -> Run:
    named = _LOG_NAME.fullmatch(text_path.stem)
    team = named["team"] if named else text_path.stem.removeprefix("log_")
    header = Header(__version__, team, named["world"] if named else "unknown", "sim", (), "")
    note = "There was only a text log, so nothing was measured, and the mode is taken to be sim."
    header = replace(
        header, source=text_path.name, flight=uuid.uuid4().hex, notes=(note,), judged_at=time_now()
    )
    return conclude(header, (), Measured(), whole=False)
