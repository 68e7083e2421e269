"""The `run` part of a log: all that is needed to say what was judged, and to judge it again."""

from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

from icuas26_evaluation import __version__
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.model import World


@dataclass(frozen=True)
class Origin:
    source: str
    """`live`, or the name of the recording or bag."""
    flight: str
    """The same for every judging of one flight, so that a ranking counts it once."""
    started_at: str
    """ISO 8601, in UTC."""


def run_header(settings: Settings, files: WorldFiles, world: World, scoring: Scoring, origin: Origin) -> dict[str, Any]:
    hashes = files.hashes()
    return {
        "version": __version__,
        "team": settings.team_name,
        "world": world.name,
        "mode": settings.mode,
        "uavs": list(settings.uavs),
        **asdict(origin),
        "settings": settings.effective(),
        "world_files": {role: {"file": Path(f.path).name, "sha256": hashes[role]} for role, f in files.files.items()},
        "recording": None,
        "arena": {
            "has_map": world.voxels is not None,
            "has_mesh": world.mesh is not None,
            "base": list(astuple(world.base)),
            "bounds": list(astuple(world.bounds)) if world.bounds else None,
            "marker_count": len(world.markers),
            "target_ids": sorted(each for each in world.markers if settings.marker_type(each) == "target"),
        },
        "scoring": asdict(scoring),
        "notes": [],
    }
