"""A fast simulator of the competition, judged by the real referee, and baseline algorithms.

Each public name is imported when it is first used, so a command can refuse bad arguments at once.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from icuas26_evaluation.practice.arrays import RunArrays, load_arrays
    from icuas26_evaluation.practice.env import Episode, SwarmEnv
    from icuas26_evaluation.practice.interface import (
        Action,
        Algorithm,
        Briefing,
        Observation,
        Sighting,
        UavAction,
        UavAlgorithm,
        UavObservation,
    )
    from icuas26_evaluation.practice.learning.parallel import parallel_env as parallel_env
    from icuas26_evaluation.practice.learning.policy import Policy
    from icuas26_evaluation.practice.learning.vector import SwarmVectorEnv
    from icuas26_evaluation.practice.planning import DistanceField, Roadmap
    from icuas26_evaluation.practice.playing import play

__all__ = [
    "Action",
    "Algorithm",
    "Briefing",
    "DistanceField",
    "Episode",
    "Observation",
    "Policy",
    "Roadmap",
    "RunArrays",
    "Sighting",
    "SwarmEnv",
    "SwarmVectorEnv",
    "UavAction",
    "UavAlgorithm",
    "UavObservation",
    "load_arrays",
    "play",
]
_MODULES = {
    "SwarmEnv": "env",
    "Episode": "env",
    "play": "playing",
    "DistanceField": "planning",
    "Roadmap": "planning",
    "RunArrays": "arrays",
    "load_arrays": "arrays",
    "Policy": "learning.policy",
    "SwarmVectorEnv": "learning.vector",
    "parallel_env": "learning.parallel",  # not in __all__, since it needs an extra
}


def __getattr__(name: str) -> object:
    if name not in (*__all__, *_MODULES):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_MODULES.get(name, 'interface')}:{name}")
