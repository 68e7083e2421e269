"""Opening a file to judge it.

One of our own recordings brings its settings and its world. Any other file is a pose file: the
first row of `POSE_FILE_KINDS` that claims it reads it, and the user gives the settings.

To add a kind of pose file, write a reader and add a row above the bag's. A reader of text returns a
`PoseTable`, as `read_table` does. It builds a `common.table.Table` with the numbers `t`, `x`, `y`
and `z` in `columns`, and the names in `texts["agent"]`; `tables/columns.py` has the optional
columns. A reader of anything else subclasses `PoseFile`.
"""

import hashlib
import zlib
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, reading
from icuas26_evaluation.record.header import FlightFile, Origin
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import Resolved, from_mapping, resolve
from icuas26_evaluation.sources.bags.bag import Bag
from icuas26_evaluation.sources.bags.files import is_bag
from icuas26_evaluation.sources.recording.reader import is_recording
from icuas26_evaluation.sources.recording.source import RecordingSource
from icuas26_evaluation.sources.request import Request, Window
from icuas26_evaluation.sources.roster import fit_to_request
from icuas26_evaluation.sources.source import PoseFile, Source
from icuas26_evaluation.sources.tables.pose_table import (
    TABLE_SUFFIXES,
    has_pose_columns,
    is_table,
    read_table,
)
from icuas26_evaluation.world.files import find_world_files

_CHECKSUM_BYTES = 32 * MEGABYTE
"""Of each file. Only images make a bag longer, and those differ from the first one on."""


class PoseFileKind(NamedTuple):
    """How to recognise and read one kind of pose file."""

    read: Callable[[Path, Settings, Window | None], PoseFile]
    suffixes: tuple[str, ...]
    """They are left out where a team is named after its file."""
    claims: Callable[[Path], bool]
    """Whether to read a path that the user named. A faulty file then gets this reader's message."""
    is_flight: Callable[[Path], bool]
    """Whether to judge an entry of a folder that the user named. Look at its content too, since
    the folder may hold logs, notes and `rulings.jsonl`."""


POSE_FILE_KINDS = (
    PoseFileKind(read_table, TABLE_SUFFIXES, claims=is_table, is_flight=has_pose_columns),
    # Last, because a bag may have any name.
    PoseFileKind(Bag, (".db3", ".mcap", ".bag"), claims=lambda path: True, is_flight=is_bag),
)


def open_source(path: Path, request: Request) -> Source:
    """Raises InputError, which names the file and the cause, for a file that cannot be judged."""
    if is_recording(path):
        return RecordingSource(path, request)
    kind = next(kind for kind in POSE_FILE_KINDS if kind.claims(path))
    requested = resolve(request.params_file, request.environ, request.arguments)
    pose_file = kind.read(path, requested.settings, request.window)
    return PoseFileSource(path, pose_file, _completed_settings(path, pose_file, request, requested))


class PoseFileSource(Source):
    """A pose file with the settings to judge it by."""

    def __init__(self, path: Path, pose_file: PoseFile, settings: Settings) -> None:
        self._pose_file = pose_file
        self.settings = settings
        self.world_files = find_world_files(settings)
        self.origin = _origin(path, pose_file)
        self.heard_flights = pose_file.heard_flights
        self.ticks = pose_file.ticks(settings)

    @property
    def progress(self) -> float:
        return self._pose_file.progress

    @property
    def notes(self) -> list[str]:
        return self._pose_file.notes


def _completed_settings(
    path: Path, pose_file: PoseFile, request: Request, requested: Resolved
) -> Settings:
    """The file supplies the UAVs, the mode and the team, where the user did not."""
    if "world" not in requested.given:
        raise InputError(f"{path}: does not say which world it was flown in; give --world NAME")
    explicit = {setting.name for setting in request.layers()}
    uavs = pose_file.uavs
    if "num_robots" in explicit:
        uavs = fit_to_request(uavs, requested.settings.uavs, path)
    found: dict[str, object] = {"uav_names": uavs, "num_robots": len(uavs)}
    if pose_file.suggested_mode and "mode" not in explicit:
        found["mode"] = pose_file.suggested_mode
    has_team = "team_name" in explicit or requested.settings.team_name != Settings.team_name
    if request.stand_in_team and not has_team:
        found["team_name"] = request.stand_in_team
    arguments = [*request.arguments, *from_mapping(found, path)]
    return resolve(request.params_file, request.environ, arguments).settings


def _origin(path: Path, pose_file: PoseFile) -> Origin:
    """The flight's id is a digest of each file's size and first megabyte, as in released logs.

    Scripted flights can agree in all of that, so a checksum covers more. Both tell a file's parts
    apart.
    """
    part, choices = b"", tuple(pose_file.choices)
    if pose_file.part:
        first, last = pose_file.part
        part = f"{first:.6f} {last:.6f}".encode()
        choices += (f"Only the part from {first:.1f} s to {last:.1f} s of the file was judged.",)
    digest, checksum = hashlib.sha256(part), zlib.crc32(part)
    for file in pose_file.files:
        with reading(file), file.open("rb") as opened:
            content = opened.read(_CHECKSUM_BYTES)
            digest.update(content[:MEGABYTE] + str(file.stat().st_size).encode())
        checksum = zlib.crc32(content, checksum)
    started_at = datetime.fromtimestamp(pose_file.started_at, timezone.utc)
    return Origin(
        source=path.absolute().name,
        flight=digest.hexdigest()[:32],
        started_at=started_at.isoformat(timespec="seconds"),
        choices=choices,
        flight_file=FlightFile(str(pose_file.files[0].resolve()), checksum),
    )
