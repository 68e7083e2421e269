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
    from icuas26_evaluation.practice.playing import play

__all__ = [
    "Action",
    "Algorithm",
    "Briefing",
    "Episode",
    "Observation",
    "RunArrays",
    "Sighting",
    "SwarmEnv",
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
    "RunArrays": "arrays",
    "load_arrays": "arrays",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_MODULES.get(name, 'interface')}:{name}")
