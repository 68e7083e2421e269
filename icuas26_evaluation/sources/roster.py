"""Which names are UAVs, which of them are judged, and which agent each one is.

The live nodes, `check`, bags and tables all ask here. The judged UAVs are the agents from 0, in
the order of the settings. A stranger is a UAV that flies although the settings leave it out:
something that is named like a drone or like a judged UAV, or that has a pose topic as they do.
So is a body of any other name that takes off as a drone does, unless the name rules that out.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import inf
from string import digits
from typing import NamedTuple

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.edges.samples import ANY_BODY, POSE, STRANGER, SampleKind
from icuas26_evaluation.settings.schema import MAX_UAVS, UAV_NAME, uav_number

CRAZYFLIE = re.compile(r"(cf|crazyflie)_?\d{1,9}", re.ASCII | re.IGNORECASE)
DRONE = re.compile(r"(cf|crazyflie|uav|drone|quad)[a-z_]{0,20}\d{0,9}", re.ASCII | re.IGNORECASE)
_FIXED_FRAME = re.compile(r"world|map|odom", re.IGNORECASE)
_NO_VEHICLE = re.compile(r"[au]gv|aruco|marker|target|goal|setpoint", re.IGNORECASE)
_NO_DRONE = re.compile(
    r"[au]gv|aruco|marker|tag|goal|setpoint|waypoint|cent(er|re|roid)|cam|optical"
    r"|base|link|frame|world|map|odom",
    re.IGNORECASE,
)


class PoseOwner(NamedTuple):
    """The kind and the agent of the samples that a body's poses become."""

    kind: SampleKind
    agent: int


class Roster:
    """The judged UAVs."""

    def __init__(self, uavs: Sequence[str]) -> None:
        self._agents = {uav: agent for agent, uav in enumerate(uavs)}
        self._prefixes = {uav.rstrip(digits) for uav in uavs}
        self._second_views = tuple(f"{uav}_" for uav in uavs)  # as cf_1_estimate
        self._numbers = set(map(uav_number, uavs))

    def identify(self, name: str, *, own_topic: bool = False) -> PoseOwner | None:
        """Whose poses those of this name are. None if they are no UAV's.

        A stranger's agent is its number, or else a negative one that stands for its name.
        """
        if name in self._agents:
            return PoseOwner(POSE, self._agents[name])
        if self.is_stranger(name) and isinstance(number := uav_number(name), int):
            return PoseOwner(STRANGER, number)
        if self.is_stranger(name) or (own_topic and may_be_uav(name)):
            return PoseOwner(STRANGER, ~zlib.crc32(name.encode()))
        return None

    def owner(self, name: str, *, own_topic: bool = False) -> PoseOwner | None:
        """As `identify`, and also for a body whose flight alone can show that it is a drone."""
        if owner := self.identify(name):
            return owner
        is_other = may_be_drone(name) and not name.startswith(self._second_views)
        if is_other or (own_topic and may_be_uav(name)):
            return PoseOwner(STRANGER, ANY_BODY + ~zlib.crc32(name.encode()))
        return None

    def is_stranger(self, name: str) -> bool:
        """Whether its name shows that this is a UAV that is not judged."""
        is_named_so = DRONE.fullmatch(name) or name.rstrip(digits) in self._prefixes
        return bool(is_named_so) and name not in self._agents

    def has_number_of(self, name: str) -> bool:
        """One UAV may be cf_1 in topics and cf1 in motion capture."""
        return uav_number(name) in self._numbers


def may_be_uav(name: str) -> bool:
    """Whether the name is well formed, and not that of a marker, a goal or a ground vehicle."""
    return bool(UAV_NAME.fullmatch(name)) and not _NO_VEHICLE.match(name)


@lru_cache(maxsize=4096)
def may_be_drone(name: str) -> bool:
    """Whether no part of the name is that of a sensor, a marker, a goal or a mere frame."""
    return bool(UAV_NAME.fullmatch(name)) and not _NO_DRONE.search(name)


def ordered_uavs(names: Sequence[str], source: object) -> tuple[str, ...]:
    """The UAVs that were found in a file, in the order of their numbers."""
    if len(names) > MAX_UAVS:
        raise InputError(f"{source}: has {len(names)} UAVs, over the limit of {MAX_UAVS}")
    return tuple(sorted(names, key=_sort_key))


def _sort_key(name: str) -> tuple[float, str]:
    number = uav_number(name)
    return number if isinstance(number, int) else inf, name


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
def body_name(frame: str, known: tuple[str, ...] = ()) -> str:
    """`cf7` for the frames `cf7`, `vicon/cf7` and `cf7/base_link`; empty for `cf7/odom`.

    Most frames are no bodies, so a name must be `known`, a drone's, or end in a number.
    """
    name = frame.removesuffix("/base_link").removesuffix("_base_link").rpartition("/")[2]
    is_numbered = UAV_NAME.fullmatch(name) and name[-1].isdigit() and not _FIXED_FRAME.match(name)
    return name if is_numbered or name in known or DRONE.fullmatch(name) else ""


def owner_of_topic(topic: str) -> str:
    """`cf7` for `/cf7/odom` and `/lab2/cf7/odometry`, `tello` for `/tello/odom`, else `robot`."""
    parts = topic.split("/")[1:]
    likeliest_first = [*filter(DRONE.fullmatch, parts), *filter(body_name, parts), *parts[:-1]]
    return next(iter(likeliest_first), "robot")
