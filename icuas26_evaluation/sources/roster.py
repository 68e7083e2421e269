"""Which names are UAVs, which of them are judged, and which agent each one is.

The live nodes, `check`, bags and tables all ask here. The judged UAVs are the agents from 0, in
the order of the settings. A stranger is a UAV that flies although the settings leave it out: a
Crazyflie, or something named like a judged UAV. Anything else with a pose is ignored.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from string import digits
from typing import NamedTuple

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.edges.samples import POSE, STRANGER, SampleKind
from icuas26_evaluation.settings.schema import MAX_UAVS, UAV_NAME, uav_number

CRAZYFLIE = re.compile(r"(cf|crazyflie)_?\d{1,9}", re.ASCII | re.IGNORECASE)
DRONE = re.compile(r"(cf|crazyflie|uav|drone|quad)[a-z_]{0,20}\d{1,9}", re.ASCII | re.IGNORECASE)
_FIXED_FRAME = re.compile(r"world|map|odom", re.IGNORECASE)


class PoseOwner(NamedTuple):
    """The kind and the agent of the samples that a body's poses become."""

    kind: SampleKind
    agent: int


class Roster:
    """The judged UAVs."""

    def __init__(self, uavs: Sequence[str]) -> None:
        self._agents = {uav: agent for agent, uav in enumerate(uavs)}
        self._prefixes = {uav.rstrip(digits) for uav in uavs}
        self._numbers = set(map(uav_number, uavs))

    def identify(self, name: str) -> PoseOwner | None:
        """Whose poses those of this name are. None if they are no UAV's."""
        if name in self._agents:
            return PoseOwner(POSE, self._agents[name])
        return PoseOwner(STRANGER, uav_number(name)) if self.is_stranger(name) else None

    def is_stranger(self, name: str) -> bool:
        """Whether this is a UAV that is not judged."""
        if name in self._agents or not UAV_NAME.fullmatch(name):
            return False
        return bool(CRAZYFLIE.fullmatch(name)) or name.rstrip(digits) in self._prefixes

    def is_further_uav(self, name: str) -> bool:
        """A stranger with a new number. One UAV may be cf_1 in topics and cf1 in motion capture."""
        return self.is_stranger(name) and uav_number(name) not in self._numbers


def ordered_uavs(names: Sequence[str], source: object) -> tuple[str, ...]:
    """The UAVs that were found in a file, in the order of their numbers."""
    if len(names) > MAX_UAVS:
        raise InputError(f"{source}: has {len(names)} UAVs, over the limit of {MAX_UAVS}")
    return tuple(sorted(names, key=lambda name: (uav_number(name), name)))


def fit_to_request(
    found: tuple[str, ...], requested: tuple[str, ...], source: object
) -> tuple[str, ...]:
    """The UAVs to judge when the user gives `num_robots` for a file.

    As in a live run, a UAV that the file lacks is unheard, and one too many is a stranger.
    """
    if set(found) <= set(requested) or set(found) >= set(requested):
        return requested
    if len(found) > len(requested):
        advice = "choose among them with uav_names"
        raise InputError(f"{source}: has {', '.join(found)}, more than num_robots; {advice}")
    return found


def not_judged_notes(names: Iterable[str]) -> list[str]:
    """A note on what has poses in a file and is not judged, if there is any."""
    listed = shortlist(list(names))
    note = f"Not judged as UAVs: {listed}. The setting uav_names chooses the UAVs."
    return [note] if listed else []


@lru_cache(maxsize=4096)
def body_name(frame: str) -> str:
    """`cf7` for the frames `cf7`, `vicon/cf7` and `cf7/base_link`; empty for `cf7/odom`."""
    name = frame.removesuffix("/base_link").removesuffix("_base_link").rpartition("/")[2]
    return name if UAV_NAME.fullmatch(name) and not _FIXED_FRAME.match(name) else ""


def owner_of_topic(topic: str) -> str:
    """`cf7` for `/cf7/odom` and `/lab2/cf7/odometry`. Empty if no part could be a UAV's name."""
    parts = [part for part in topic.split("/") if body_name(part)]
    return next(filter(DRONE.fullmatch, parts), parts[0] if parts else "")
