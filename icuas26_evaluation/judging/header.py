"""The header of a new run."""

import hashlib
from dataclasses import astuple
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.common.codec import encode, rounded
from icuas26_evaluation.record.header import Arena, FileHash, Header, Origin
from icuas26_evaluation.record.jury import time_now
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.model import World


def run_header(
    settings: Settings, files: WorldFiles, world: World, scoring: Scoring, origin: Origin
) -> Header:
    hashes = files.hashes()
    targets = (marker for marker in world.markers if settings.marker_type(marker) == "target")
    arena = Arena(
        has_map=world.voxels is not None,
        has_mesh=world.mesh is not None,
        base=astuple(world.base),
        bounds=astuple(world.bounds) if world.bounds else None,
        marker_count=len(world.markers),
        target_ids=tuple(sorted(targets)),
        notes=world.notes,
    )
    return Header(
        version=__version__,
        team=settings.team_name,
        world=world.name,
        mode=settings.mode,
        uavs=settings.uavs,
        source=origin.source,
        flight=origin.flight,
        started_at=origin.started_at,
        settings=settings.effective(),
        world_files={
            role: FileHash(Path(file.path).name, hashes[role]) for role, file in files.files.items()
        },
        arena=arena,
        scoring=scoring,
        what_if=origin.what_if,
        practice=origin.practice,
        choices=origin.choices,
        flight_file=origin.flight_file,
        judged_at=time_now(),
        layout=_layout(world),
    )


def _layout(world: World) -> dict[str, str]:
    """Comments, order and spelling in the world's files make no difference to it."""
    parts = {
        "obstacles": world.voxels.digest() if world.voxels else None,
        "markers": sorted(world.markers.items()),
        "base": world.base,
        "pads": sorted(world.pads, key=lambda pad: pad.centre),
        "route": world.agv_route,
    }
    return {
        name: hashlib.sha256(repr(encode(rounded(part))).encode()).hexdigest()[:12]
        for name, part in parts.items()
    }
