"""Telling from a topic's or a frame's name whose it is."""

import re
from collections.abc import Collection
from string import digits

from icuas26_evaluation.settings.schema import topic_of

CRAZYFLIE = re.compile(r"cf_?\d{1,9}", re.ASCII)
NUMBERED = re.compile(r"[A-Za-z]\w{0,40}?\d{1,9}", re.ASCII)
"""What the settings accept as a UAV's name."""


def topic_pattern(template: str) -> re.Pattern[str]:
    """Matches the topics that a setting such as `/{uav}/pose` stands for, with the name in the group `uav`."""
    first, *others = map(re.escape, topic_of(template, "{uav}").split("{uav}"))
    return re.compile(first + (r"(?P<uav>\w{1,60})" + "(?P=uav)".join(others) if others else ""), re.ASCII)


def is_stranger(name: str, uavs: Collection[str]) -> bool:
    """Whether this is a UAV that `uavs` leaves out: a Crazyflie, or named like one of them."""
    if name in uavs or not NUMBERED.fullmatch(name):
        return False
    return bool(CRAZYFLIE.fullmatch(name)) or name.rstrip(digits) in {uav.rstrip(digits) for uav in uavs}
