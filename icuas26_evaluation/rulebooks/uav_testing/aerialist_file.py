"""Aerialist's test descriptions, in the old and the new layout."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import read_text
from icuas26_evaluation.common.yaml_file import MAX_YAML_BYTES, read_yaml
from icuas26_evaluation.rulebooks.fields import Field
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, Obstacle

CaseStudy: TypeAlias = dict[str, Any]
"""The user's own YAML, which goes into every generated test unread."""

MAX_OBSTACLES = 32
_FLAT_VALUES = 7
# The PX4 parameters of the competition's case studies.
_PX4_PARAMETERS = {
    "MIS_TAKEOFF_ALT": 1.0,
    "MIS_YAW_ERR": 12.0,
    "MPC_YAW_MODE": 0,
    "NAV_ACC_RAD": 0.5,
    "NAV_DLL_ACT": 0,
    "NAV_MC_ALT_RAD": 0.5,
    "NAV_RCL_ACT": 3,
    "SDLOG_PROFILE": 7,
}
_ROS_PORT = 14541
_START_MISSION = {"timestamp": 1, "mode": 3, "x": 0, "y": 0, "z": 0.5, "r": 0}


@dataclass(frozen=True)
class Case:
    """One test, or a case study if it has no obstacles."""

    path: Path
    obstacles: Layout
    mission_file: str | None
    home: tuple[float, float] | None
    """Latitude and longitude."""

    def require_obstacles(self) -> Layout:
        """The obstacles, for a command that measures a distance to them."""
        if not self.obstacles:
            cause = "has no obstacles under simulation, so there is no distance to measure"
            raise InputError(f"{self.path}: {cause}")
        return self.obstacles

    def find_mission(self) -> Path | None:
        """Aerialist looks in its working folder, which is usually ours or one above the test."""
        if not self.mission_file or not self.mission_file.lower().endswith(".plan"):
            return None
        folders = (Path(), *self.path.resolve().parents)
        places = [
            *(folder / self.mission_file for folder in folders),
            self.path.parent / Path(self.mission_file).name,
        ]
        return next(filter(os.path.isfile, places), None)  # unlike Path.is_file, it never raises


def read_case(path: Path) -> Case:
    """A test or a case study. Its mission is named, not read."""
    root = Field(read_yaml(path), path)
    if not isinstance(root.value, dict) or not root["simulation"].given:
        raise InputError(f"{path}: not an Aerialist test: it has no simulation section")
    if root["obstacles"].given:
        raise root["obstacles"].error("belongs under simulation; indent it")
    simulation = root["simulation"]
    vehicle = root["robot"] if root["robot"].given else root["drone"]
    mission = (
        vehicle["mission_file"].text() if vehicle.given and vehicle["mission_file"].given else None
    )
    home = simulation["home_position"].numbers(3) if simulation["home_position"].given else None
    return Case(
        path, _obstacles(simulation["obstacles"]), mission, (home[0], home[1]) if home else None
    )


def _obstacles(field: Field) -> list[Obstacle]:
    entries = field.entries() if field.given else []
    if entries and not isinstance(entries[0].value, dict):
        if len(entries) % _FLAT_VALUES:
            raise field.error(
                f"a flat list needs l, w, h, x, y, z, r for each box, but has {len(entries)} values"
            )
        obstacles = [
            _from_flat_list(entries[start : start + _FLAT_VALUES])
            for start in range(0, len(entries), _FLAT_VALUES)
        ]
    else:
        obstacles = [_from_mapping(entry) for entry in entries]
    if len(obstacles) > MAX_OBSTACLES:
        raise field.error(f"has {len(obstacles)} obstacles, past the limit of {MAX_OBSTACLES}")
    return obstacles


def _from_flat_list(values: list[Field]) -> Obstacle:
    return Obstacle(
        *(value.positive() for value in values[:3]), *(value.number() for value in values[3:])
    )


def _from_mapping(entry: Field) -> Obstacle:
    entry.allow_only(("size", "position", "shape"))
    size, position = entry["size"], entry["position"]
    size.allow_only(("l", "w", "h", "r"))
    position.allow_only(("x", "y", "z", "r"))
    place = (
        position["x"].number(),
        position["y"].number(),
        position["z"].number(0.0),
        position["r"].number(0.0),
    )
    if entry["shape"].given and entry["shape"].choice(("box", "cylinder")) == "cylinder":
        radius = size["r"].positive()
        return Obstacle(2 * radius, 2 * radius, size["h"].positive(), *place, radius=radius)
    return Obstacle(size["l"].positive(), size["w"].positive(), size["h"].positive(), *place)


def default_study(mission: Path) -> CaseStudy:
    """What a test needs besides its obstacles, under keys that every Aerialist reads."""
    return {
        "drone": {"port": _ROS_PORT, "params": _PX4_PARAMETERS, "mission_file": str(mission)},
        "simulation": {"simulator": "ros", "speed": 1, "headless": True},
        "test": {"commands": [_START_MISSION]},
    }


def study_of(case: Case) -> CaseStudy:
    """A case study as Aerialist will see it, with its types and letter case."""
    try:
        study: CaseStudy = yaml.safe_load(read_text(case.path, MAX_YAML_BYTES))
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(
            f"{case.path}: Aerialist could not read it: {str(error).splitlines()[0]}"
        ) from error
    if "simulation" not in study:
        raise InputError(f"{case.path}: Aerialist could not read it: write its keys in lower case")
    return study


def format_case(study: CaseStudy, layout: Layout, comment: str) -> str:
    """The case study's YAML with these boxes."""
    obstacles = [
        {
            "size": {"l": box.length, "w": box.width, "h": box.height},
            "position": {"x": box.x, "y": box.y, "z": box.z, "r": box.rotation},
        }
        for box in layout
    ]
    document = study | {"simulation": study["simulation"] | {"obstacles": obstacles}}
    return f"# {comment}\n{yaml.safe_dump(document, sort_keys=False)}"
