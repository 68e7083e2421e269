# SHIM
from collections.abc import Collection

from icuas26_evaluation.sources.ros.topics import topic_pattern
from icuas26_evaluation.sources.roster import CRAZYFLIE, DRONE, Roster, body_name, owner_of_topic

__all__ = ["CRAZYFLIE", "DRONE", "body_name", "is_stranger", "owner_of_topic", "topic_pattern"]


def is_stranger(name: str, uavs: Collection[str]) -> bool:
    return Roster(list(uavs)).is_stranger(name)
