"""A bag or a table as a source. It holds a bare flight, so the settings and the world are the user's."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import FlightFile, Origin
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import DEFAULT, from_mapping, resolve
from icuas26_evaluation.sources.bags import Bag
from icuas26_evaluation.sources.request import Request
from icuas26_evaluation.sources.tables import PoseTable
from icuas26_evaluation.world.files import find_world_files

_CHECKED = 32 * MEGABYTE
"""Of each file. Only images make a bag longer, and those differ from the first one on."""


class BareSource:
    """A `Source` for the flight that `read` finds in a file."""

    def __init__(self, path: Path, request: Request, read: Callable[[Path, Settings], Bag | PoseTable]) -> None:
        asked = resolve(request.params_file, request.environ, request.arguments)
        named = {each.name for each in request.layers()}
        self._flight = flight = read(path, asked.settings)
        if asked.origins["world"] == DEFAULT:
            raise InputError(f"{path}: does not say which world it was flown in; give --world NAME")
        uavs = _within_num_robots(path, flight.uavs, asked.settings) if "num_robots" in named else flight.uavs
        found: dict[str, object] = {"uav_names": uavs, "num_robots": len(uavs)}
        if "mode" not in named and flight.suggested_mode:
            found["mode"] = flight.suggested_mode
        if request.stand_in_team and "team_name" not in named and asked.settings.team_name == Settings.team_name:
            found["team_name"] = request.stand_in_team
        arguments = [*request.arguments, *from_mapping(found, path)]
        self.settings = resolve(request.params_file, request.environ, arguments).settings
        self.world_files = find_world_files(self.settings)
        self.origin = _origin_of(path, flight)
        self.scoring: Scoring | None = None
        self.ticks = flight.ticks(self.settings)

    @property
    def progress(self) -> float:
        """The share of the ticks that has been taken."""
        return self._flight.progress

    @property
    def notes(self) -> list[str]:
        """What the user should know of the file, as far as it has been read."""
        return self._flight.notes

    def close(self) -> None:
        """Nothing is left to read."""

    def remarks(self, events: Sequence[Event]) -> Iterator[str]:
        """None, since a bare flight holds no result."""
        return iter(())


def _within_num_robots(path: Path, found: tuple[str, ...], settings: Settings) -> tuple[str, ...]:
    """As it would have been live, a UAV that the file lacks is unheard, and one too many is a stranger."""
    if set(found) <= set(settings.uavs) or set(found) >= set(settings.uavs):
        return settings.uavs
    if len(found) > settings.num_robots:
        raise InputError(f"{path}: has {', '.join(found)}, more than num_robots; choose among them with uav_names")
    return found


def _origin_of(path: Path, flight: Bag | PoseTable) -> Origin:
    """The id is made as in format 1, so that old logs share it. Scripted flights can differ only past its reach."""
    digest, checksum = hashlib.sha256(), 0
    for file in flight.files:
        with file.open("rb") as opened:
            content = opened.read(_CHECKED)
        digest.update(content[:MEGABYTE] + str(file.stat().st_size).encode())
        checksum = zlib.crc32(content, checksum)
    started = datetime.fromtimestamp(flight.started_at, timezone.utc).isoformat(timespec="seconds")
    source_file = FlightFile(str(flight.files[0].resolve()), checksum)
    name, choices = path.absolute().name, tuple(flight.choices)
    return Origin(name, digest.hexdigest()[:32], started, choices=choices, flight_file=source_file)
