"""Keeping the copy of the rulings in a flight's logs in step with the ledger."""

from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import read_text, replace_file, writing
from icuas26_evaluation.jury.apply import apply
from icuas26_evaluation.jury.corrections import corrected
from icuas26_evaluation.jury.ledger_file import find_root
from icuas26_evaluation.jury.log_files import SYNC_SCRIPT, Log, is_being_written
from icuas26_evaluation.jury.results_folder import ResultsFolder
from icuas26_evaluation.record.json_log import MAX_LOG_BYTES, run_json
from icuas26_evaluation.record.run import Run


def unsynced_warning(path: Path, run: Run) -> str | None:
    """Says so if the text log holds edits that `run`, as read from `path`, lacks."""
    text_log = path.with_suffix(".txt")
    if not text_log.is_file():
        return None
    try:
        text = read_text(text_log, MAX_LOG_BYTES)
        if text.splitlines() == [event.line for event in run.events] or is_being_written(path):
            return None
        synced, _ = corrected(run, text, text_log)
    except InputError:
        cause = f"{text_log.name} cannot be read"
        return f"{cause}, so the verdict may be out of date; {SYNC_SCRIPT} says why."
    if synced.events == run.events:
        return None
    outcome = f"{synced.verdict.status} with a score of {synced.summary.score.total:g}"
    return (
        f"{text_log.name} differs from the JSON log. "
        f"Run {SYNC_SCRIPT} on it: the run would then be {outcome}."
    )


def update_flight(results: ResultsFolder, log: Log) -> Run:
    """Update this log and the others of its flight. Gives this one's run. Save the ledger first."""
    flight = results.ledger.flight_of(log.run.header.capture)
    others = {entered.path: entered for entered in results.ledger.logs_of(flight)}
    others.pop(results.name_of(log.path), None)
    for name, entered in others.items():
        path = results.root / name
        if find_root(path.parent) == results.root and (run := results.load(entered)):
            update_log(results, Log(path, run))
    return update_log(results, log)


def update_log(results: ResultsFolder, log: Log) -> Run:
    """Leaves the files alone where writing them would lose something. The ledger rules anyway."""
    stored, ruled = log.run, apply(log.run, results.ledger)
    if ruled is stored or not stored.whole or is_being_written(log.path):
        return ruled
    results.enter(log)
    results.save()  # any rulings that only this log knew of
    if ruled.events != stored.events:
        if unsynced_warning(log.path, stored):
            return ruled
        _rewrite_text_log(log.path.with_suffix(".txt"), ruled)
    if log.path.exists():  # the setting json_log may be off
        write_json_log(log.path, ruled)
    return ruled


def write_json_log(path: Path, run: Run) -> None:
    with writing(path):
        replace_file(path.resolve(), run_json(run).encode())


def _rewrite_text_log(path: Path, run: Run) -> None:
    """People's comments move to its end."""
    if not path.is_file():
        return
    lines = [event.line for event in run.events]
    lines += [line for line in read_text(path, MAX_LOG_BYTES).splitlines() if "#" in line]
    with writing(path):
        replace_file(path.resolve(), "".join(f"{line}\n" for line in lines).encode())
