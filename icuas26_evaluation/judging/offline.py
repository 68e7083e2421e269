"""Judging one recording, bag or table from start to end, with no ROS."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.judging.carry_over import carry_over
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.referee import OfflineReferee
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.sources.opening import open_source
from icuas26_evaluation.sources.request import Request
from icuas26_evaluation.sources.source import Source
from icuas26_evaluation.world.loading import load_world

_TICKS_BETWEEN_REPORTS = 500


@dataclass(frozen=True)
class JudgedFile:
    """A judged file."""

    run: Run
    paths: dict[str, Path]
    """The files that were written, by their titles."""
    remarks: list[str]
    """How the result compares with what a recording holds, and what became of the flight's rulings."""


def judge(path: str | os.PathLike[str], **settings: object) -> Run:
    """Judge a recording, a rosbag2 or a table of poses, and write nothing.

    `settings` are those of `eval_params.yaml`, such as `world="icuas26_1"` or `comm_range=3`. The shell's variables
    play no part. Raises InputError, which names the file and the cause, for input that cannot be judged.
    """
    return judge_file(Path(path), Request(None, {}, from_mapping(settings, "judge()")), write=False).run


def judge_file(
    path: Path, request: Request, *, write: bool, show_progress: Callable[[float], None] = lambda share: None
) -> JudgedFile:
    """With `write`, the run also gets its logs and a recording."""
    source = open_source(path, request)
    settings, files = source.settings, source.world_files
    scoring = source.scoring if source.scoring and not settings.scoring_file else read_scoring(settings.scoring_file)
    world = load_world(files, settings)
    header = run_header(settings, files, world, scoring, source.origin)
    header = replace(header, notes=tuple(source.notes))
    referee = OfflineReferee(header, settings, files, world, write=write)
    try:
        _play(source, referee, show_progress)
        if not referee.logger.started:
            unheard = ", ".join(referee.logger.unheard_uavs)
            raise InputError(f"{path}: ends before time zero: no UAV took off, and there is no pose of {unheard}")
    except BaseException:
        referee.discard()
        raise
    run = referee.finish(source.notes)
    paths = referee.output.paths if referee.output else {}
    ruled, carried = carry_over(run, path, paths)
    return JudgedFile(ruled, paths, [*source.remarks(run.events), *carried])


def _play(source: Source, referee: OfflineReferee, show_progress: Callable[[float], None]) -> None:
    for count, tick in enumerate(source.ticks, start=1):
        if referee.logger.ended:
            break
        referee.step(tick)
        if count % _TICKS_BETWEEN_REPORTS == 0:
            show_progress(source.progress)
    source.close()
