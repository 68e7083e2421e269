"""A folder's logs with the ledger applied, and what is amiss with the folder itself."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import sha256_of
from icuas26_evaluation.jury.apply import apply
from icuas26_evaluation.jury.entries import JuryEntry
from icuas26_evaluation.jury.ledger import Ledger
from icuas26_evaluation.jury.ledger_file import LEDGER, find_root
from icuas26_evaluation.jury.log_copies import unsynced_warning
from icuas26_evaluation.jury.log_files import FolderContents, Log
from icuas26_evaluation.jury.results_folder import open_results
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.run_status import RunStatus, read_statuses, runs_without_log
from icuas26_evaluation.record.verdict import Status


@dataclass(frozen=True)
class RuledLog:
    """A log as its results folder has it."""

    path: Path
    name: str
    """The path from the folder that is read."""
    run: Run
    unsynced: str | None = None
    """A warning, if the text log holds edits that the ledger lacks."""
    arrived: bool = False
    """Whether it was put in the folder, as opposed to being judged there."""
    lost: str = ""
    """For a run that has no log, why. `run` then stands in for it."""
    awaits_jury: bool = False
    """Whether the jury has yet to rule on that loss."""


@dataclass(frozen=True)
class Results:
    """What `rank`, `publish` and `compare` read."""

    folder: Path
    root: Path
    """The results folder that it is, or is in."""
    ledger: Ledger
    logs: list[RuledLog]
    offers: dict[str, list[JuryEntry]]
    """By the file that brought them, the rulings that wait for the jury."""
    unknown_losses: dict[str, str]
    """Why a log that the ledger never saw cannot be read, by its name."""
    left_out: list[str]
    """A sentence for each file that looks like a log and is none."""
    episodes: dict[Path, RunStatus]
    """What `bench` planned, by each run's folder."""
    unplayed: dict[Path, RunStatus]
    """Those of them that have no log."""
    files: list[Path]


def read_results(
    folder: Path, *, save: bool, trim: Callable[[Log], Log] = lambda log: log
) -> Results:
    """With `save`, the ledger keeps what was learnt of new logs. No log is changed."""
    if not os.path.isdir(folder):  # noqa: PTH112 - never raises
        raise InputError(f"{folder}: not a folder")
    with open_results(folder) as results:
        contents = results.scan(folder, trim)
        loose = [log for log in contents.logs if results.is_new and _needs_a_ledger(log)]
        if save and (loose or not results.is_new):
            with suppress(InputError):  # a read-only folder gives the same answers each time
                results.save()
        ledger, episodes = results.ledger, read_statuses(contents.files)

        def name(path: Path) -> str:
            return os.path.relpath(path, folder)

        def ruled(log: Log) -> RuledLog:
            entered = ledger.at_path.get(results.name_of(log.path))
            run, unsynced = apply(log.run, ledger), unsynced_warning(log.path, log.run)
            arrived = bool(entered and entered.arrived)
            return RuledLog(log.path, name(log.path), _without_false_start(run), unsynced, arrived)

        logs = [ruled(log) for log in contents.logs if not _is_outdated(log.path, episodes)]
        lost = {
            path: why
            for path, why in contents.lost.items()
            if path.parent not in episodes and results.name_of(path) not in ledger.at_path
        }
        offers = {name(results.root / file): new for file, new in results.waiting_offers().items()}
    losses = {name(path): why for path, why in lost.items() if not _is_judged(path, contents)}
    left_out = [f"{name(path)}: {why}" for path, why in _unreadable(contents)]
    left_out += [why for file, why in losses.items() if not (folder / file).exists()]
    if any(log.run.header.judged_at for log in loose):
        left_out.append(f"{LEDGER}: was missing; any rulings on teams, joins and splits are lost")
    if results.file.cut_line:
        left_out.append(f"{LEDGER}: its last line was cut short, and is passed over")
    unplayed = runs_without_log(episodes, {log.path for log in logs})
    return Results(
        folder,
        results.root,
        ledger,
        logs,
        offers,
        losses,
        left_out,
        episodes,
        unplayed,
        contents.files,
    )


def _needs_a_ledger(log: Log) -> bool:
    """A folder that only gathers other results folders, or episodes, gets none."""
    return not log.run.header.practice and find_root(log.path.parent) is None


def _is_outdated(path: Path, episodes: dict[Path, RunStatus]) -> bool:
    episode = episodes.get(path.parent)
    return episode is not None and path.name in episode.files and path.name != episode.log


def _without_false_start(run: Run) -> Run:
    """A log of format 1 calls a run valid in which nothing took off."""
    if run.summary.took_off or run.verdict.ruled or not run.verdict.valid:
        return run
    status = Status.NO_START
    verdict = replace(run.verdict, status=status, machine_status=status, valid=False)
    return replace(run, verdict=verdict)


def _unreadable(contents: FolderContents) -> Iterator[tuple[Path, str]]:
    causes = contents.lost | contents.ignored
    return ((path, causes[path]) for path in sorted(causes) if os.path.lexists(path))


def _is_judged(missing: Path, contents: FolderContents) -> bool:
    """Whether the recording beside a missing log has a log under another name."""
    recording = missing.with_suffix(".mcap")
    return any(_was_made_with(log.run.header, recording) for log in contents.logs)


def _was_made_with(header: Header, recording: Path) -> bool:
    for known in filter(None, (header.recording, header.parent)):
        with suppress(OSError, InputError):
            has_its_name = known.file == recording.name
            if has_its_name or known.bytes == recording.stat().st_size:
                digest = sha256_of(recording, known.bytes)
                if digest == known.sha256 or (has_its_name and not known.sha256):
                    return True
    return False
