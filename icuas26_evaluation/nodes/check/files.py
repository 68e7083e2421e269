"""The files of a run, read as the nodes will read them."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import TypeVar

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, writing
from icuas26_evaluation.nodes.check.rows import CheckRow
from icuas26_evaluation.nodes.safety.radio import check_radio_settings
from icuas26_evaluation.ranking.plan import plan_warnings
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.referee.replay import Replay
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.recording.scenery import Scenery
from icuas26_evaluation.world.files import WorldFiles, find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World

COLUMNS = ("File", "Found")
MIN_FREE_SPACE = 100 * MEGABYTE
_Input = TypeVar("_Input")


def check_world(settings: Settings) -> tuple[list[CheckRow], WorldFiles | None]:
    try:
        files = find_world_files(settings)
    except InputError as error:
        return [CheckRow("world", ("not found",), str(error))], None
    found = [CheckRow(role, (file.path,)) for role, file in files.files.items()]
    try:
        world = load_world(files, settings)
    except InputError as error:
        return [*found, CheckRow("world", ("unusable",), str(error))], files
    # These compile the kernels, which the nodes then find cached.
    Replay(world, settings)
    Scenery.of(world, settings)
    notes = [CheckRow("note", (note,)) for note in world.notes]
    return [*found, CheckRow("world", (_describe(world),)), *notes], files


def check_others(settings: Settings, results: Path) -> list[CheckRow]:
    rows = [_attempt("scoring", _scoring, settings), _attempt("results", _room_in, results)]
    rows += [CheckRow("plan", ("not met",), why) for why in plan_warnings(settings, results)]
    if settings.hardware and settings.voltage_source == "radio":
        rows.append(_attempt("radio", _radio, settings))
    return rows


def _attempt(subject: str, describe: Callable[[_Input], str], given: _Input) -> CheckRow:
    try:
        return CheckRow(subject, (describe(given),))
    except InputError as error:
        return CheckRow(subject, ("unusable",), str(error))


def _describe(world: World) -> str:
    base = world.base
    bounds = [f"{round(limit, 2):g}" for limit in astuple(world.bounds)] if world.bounds else []
    parts = [
        f"{world.voxels.resolution:g} m voxels" if world.voxels else "no map",
        "a mesh" if world.mesh else "no mesh",
        f"base [{base.x_min:g}, {base.y_min:g}, {base.x_max:g}, {base.y_max:g}]",
        f"bounds [{', '.join(bounds)}]" if bounds else "no bounds",
        f"{len(world.pads)} pads",
        f"{len(world.markers)} markers",
    ]
    return f"{world.name}: {', '.join(parts)}"


def _scoring(settings: Settings) -> str:
    read_scoring(settings.scoring_file)
    return settings.scoring_file or "config/scoring.yaml"


def _radio(settings: Settings) -> str:
    check_radio_settings(settings)
    return "cflib and one address per UAV; not connected to, since that would disturb a UAV"


def _room_in(folder: Path) -> str:
    try:
        with writing(folder):
            existing = next(path for path in (folder, *folder.parents) if path.exists())
            tempfile.TemporaryFile(dir=existing).close()
    except InputError as error:
        raise InputError(f"{error}; set results_dir to another folder") from error
    free = shutil.disk_usage(existing).free
    if free < MIN_FREE_SPACE:
        advice = "make room, or set results_dir to another disk"
        raise InputError(f"{folder}: only {free // MEGABYTE} MB are free; {advice}")
    return f"{folder} ({free // MEGABYTE:,} MB free)"
