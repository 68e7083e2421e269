"""Judging a recording, a bag or a table from start to end, with no ROS."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import reading
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.judging.filing import file_judged_log, ruled_beside
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.referee import OfflineReferee
from icuas26_evaluation.jury.log_files import Log
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.record.header import Header, RecordingHash
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.sources.opening import open_source
from icuas26_evaluation.sources.request import Request
from icuas26_evaluation.sources.source import Source
from icuas26_evaluation.world.loading import load_world

_TICKS_BETWEEN_REPORTS = 500


@dataclass(frozen=True)
class JudgedFile:
    """The outcome of judging one file."""

    source: Path
    run: Run
    paths: dict[str, Path]
    """The files that were written, by their titles."""
    remarks: list[str]
    """How the result compares with what a recording holds, and what became of the rulings."""

    def filed(self) -> "JudgedFile":
        """Once it is entered in the results folder that its logs were written to."""
        log = Log(next(iter(self.paths.values())).with_suffix(".json"), self.run)
        run, remarks = file_judged_log(log, self.source)
        return replace(self, run=run, remarks=[*self.remarks, *map(printable, remarks)])


def judge(path: str | os.PathLike[str], **settings: object) -> Run:
    """Judge a recording, a rosbag2 or a table of poses, and write nothing.

    `settings` are those of `eval_params.yaml`, such as `world="icuas26_1"` or `comm_range=3`. The
    shell's variables play no part. The rulings of the results folder that holds the file apply.
    Raises InputError, which names the file and the cause, for input that cannot be judged.
    """
    request = Request(None, {}, from_mapping(settings, "judge()"))
    return ruled_beside(Path(path), judge_file(Path(path), request, write=False).run)


def judge_file(
    path: Path,
    request: Request,
    *,
    write: bool,
    show_progress: Callable[[float], None] = lambda share: None,
) -> JudgedFile:
    """The machine's own run. With `write`, it also gets its logs and a recording."""
    source = open_source(path, request)
    settings, files = source.settings, source.world_files
    scoring = source.scoring
    if scoring is None or settings.scoring_file:
        scoring = read_scoring(settings.scoring_file)
    world = load_world(files, settings)
    header = run_header(settings, files, world, scoring, source.origin)
    header = _with_lineage(replace(header, notes=tuple(source.notes)), path, source, request)
    referee = OfflineReferee(header, settings, files, world, write=write)
    try:
        _play(source, referee, show_progress)
        if not referee.logger.started:
            unheard = f"there is no pose of {', '.join(referee.logger.unheard_uavs)}"
            raise InputError(f"{path}: ends before time zero: no UAV took off, and {unheard}")
    except BaseException:
        referee.discard()
        raise
    run = referee.finish(source.notes)
    paths = referee.output.paths if referee.output else {}
    return JudgedFile(path, run, paths, list(source.remarks(run.events)))


def _with_lineage(header: Header, path: Path, source: Source, request: Request) -> Header:
    """A recording becomes the parent. A bag that heard one referee takes that flight's id."""
    if source.recorded_header:
        with reading(path):
            data = path.read_bytes()
        parent = RecordingHash(path.name, hashlib.sha256(data).hexdigest(), len(data))
        return replace(header, parent=parent)
    if len(source.heard_flights) == 1 and not request.window:
        return replace(header, flight=source.heard_flights[0].id)
    return header


def _play(source: Source, referee: OfflineReferee, show_progress: Callable[[float], None]) -> None:
    for count, tick in enumerate(source.ticks, start=1):
        if referee.logger.ended:
            break
        referee.step(tick)
        if count % _TICKS_BETWEEN_REPORTS == 0:
            show_progress(source.progress)
    source.close()
