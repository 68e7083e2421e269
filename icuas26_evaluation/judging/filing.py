"""Entering a newly judged run in its results folder, where its flight's rulings take effect."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.jury.apply import apply, rulings_in
from icuas26_evaluation.jury.entries import JuryEntry
from icuas26_evaluation.jury.ledger_file import absolute, find_root
from icuas26_evaluation.jury.log_copies import unsynced_warning, update_log
from icuas26_evaluation.jury.log_files import Log
from icuas26_evaluation.jury.results_folder import open_results
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.jury_text import lapse_lines
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.sources.request import DEFAULT_OUT


def open_ledger(folder: Path) -> None:
    """Make this a results folder, unless it is in one. A later command can still do that."""
    if find_root(folder) is None:
        with suppress(InputError), open_results(folder) as results:
            results.start(imports_all=False)
            results.save()


def file_live_log(log: Log) -> None:
    """A ledger that is damaged must not cost the run: `rank` then says so, and enters it later."""
    with suppress(InputError), open_results(log.path.parent) as results:
        results.start(imports_all=False)
        results.enter(log, judged_here=True)
        results.save()


def ruled_beside(source: Path, run: Run) -> Run:
    """The run with the rulings of the results folder that its source lies in. Writes nothing."""
    with open_results(source.parent) as results:
        if results.is_new and run.header.parent and (own := _log_of(source)):
            results.enter(own)
        results.enter(Log(source, run), judged_here=True)
        return apply(run, results.ledger)


def file_judged_log(log: Log, source: Path) -> tuple[Run, list[str]]:
    """Gives the run with its flight's rulings, and remarks for the user.

    Rulings come along from outside only with one of our recordings, and only into a folder that
    was made for judging them. In any other they wait for the jury.
    """
    root, home = _results_folder_for(log.path, source), _home_of(source)
    brought: list[JuryEntry] = []
    if log.run.header.parent and home != root:
        brought = list(rulings_in(ruled_beside(source, log.run)))
    with open_results(root) as results:
        if results.is_new and log.run.header.parent:
            results.made_from = results.name_of(home)
        results.start(imports_all=False)
        results.enter(log, judged_here=True)
        is_offshoot = results.made_from == results.name_of(home)
        if is_offshoot:
            results.take(brought)
        else:
            results.offer(log.path, brought)
        results.save()
        run = update_log(results, log)
        waiting = results.waiting_offers().get(results.name_of(log.path), [])
    remarks = [*_carried_over(run, home if brought and is_offshoot else root), *_unsynced(source)]
    if waiting:
        remarks.append(f"{len(waiting)} ruling(s) from {home} are not in force; see `rank`.")
    if run.jury.flown_by:
        remarks.append(f"This is a flight of {run.jury.flown_by}; `rule --team` can change that.")
    return run, remarks


def _home_of(source: Path) -> Path:
    return find_root(source.parent) or absolute(source.parent)


def _results_folder_for(log: Path, source: Path) -> Path:
    """Where there is no ledger yet, the new logs may still belong with others further up."""
    folder = absolute(log.parent)
    if root := find_root(folder):
        return root
    if _log_of(source) and _home_of(source) in folder.parents:
        return _home_of(source)
    return folder.parent if folder.match(DEFAULT_OUT) else folder


def _log_of(recording: Path) -> Log | None:
    with suppress(InputError, ValueError):
        return Log(path := recording.with_suffix(".json"), load_run(path))
    return None


def _carried_over(run: Run, folder: Path) -> Iterator[str]:
    if count := len(run.rulings) + len(run.jury.lapsed) + len(run.jury.standing):
        carried = f"Carried over {counted(count, 'ruling')}"
        if lapsed := len(lapse_lines(run)):
            carried += f", of which {lapsed} no longer {'applies' if lapsed == 1 else 'apply'}"
        yield f"{carried}, from {folder}"


def _unsynced(source: Path) -> Iterator[str]:
    own = _log_of(source)
    if own and own.run.whole and (warning := unsynced_warning(own.path, own.run)):
        yield f"Warning: edits that are not synced are not carried over. {warning}"
