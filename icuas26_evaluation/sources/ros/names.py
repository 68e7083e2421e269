"""Telling from a topic's or a frame's name whose it is."""

import re
from collections.abc import Collection
from functools import lru_cache
from string import digits

from icuas26_evaluation.settings.schema import UAV_NAME, topic_of

CRAZYFLIE = re.compile(r"(cf|crazyflie)_?\d{1,9}", re.ASCII | re.IGNORECASE)
DRONE = re.compile(r"(cf|crazyflie|uav|drone|quad)[a-z_]{0,20}\d{1,9}", re.ASCII | re.IGNORECASE)
_FIXED_FRAME = re.compile(r"world|map|odom", re.IGNORECASE)


def topic_pattern(template: str) -> re.Pattern[str]:
    """Matches the topics that a setting such as `/{uav}/pose` stands for, with the name in the group `uav`."""
    first, *others = map(re.escape, topic_of(template, "{uav}").split("{uav}"))
    return re.compile(first + (r"(?P<uav>\w{1,60})" + "(?P=uav)".join(others) if others else ""), re.ASCII)


@lru_cache(maxsize=4096)
def body_name(frame: str) -> str:
    """`cf7` for the frames `cf7`, `vicon/cf7` and `cf7/base_link`. Empty for one such as `cf7/odom` or `map2`."""
    name = frame.removesuffix("/base_link").removesuffix("_base_link").rpartition("/")[2]
    return name if UAV_NAME.fullmatch(name) and not _FIXED_FRAME.match(name) else ""


def owner_of_topic(topic: str) -> str:
    """`cf7` for `/cf7/odom` and for `/lab2/cf7/odometry`. Empty if no part of the name could be a UAV's."""
    parts = [part for part in topic.split("/") if body_name(part)]
    return next(filter(DRONE.fullmatch, parts), parts[0] if parts else "")


def is_stranger(name: str, uavs: Collection[str]) -> bool:
    """Whether this is a UAV that `uavs` leaves out: a Crazyflie, or named like one of them."""
    if name in uavs or not UAV_NAME.fullmatch(name):
        return False
    return bool(CRAZYFLIE.fullmatch(name)) or name.rstrip(digits) in {uav.rstrip(digits) for uav in uavs}
