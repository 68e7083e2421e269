"""Gymnasium's description of observations and actions, and the check of an action."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.samples import Report
from icuas26_evaluation.practice.interface import Action, Control, Observation
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.settings.parameter import MAX_COORDINATE
from icuas26_evaluation.settings.schema import MAX_MARKER_ID

_FARTHEST = 100 * MAX_COORDINATE
"""No UAV gets this far in the longest run."""
_FASTEST = 1e4


def _box(limit: Any, *shape: int, low: Any = None) -> spaces.Box:
    high = np.full(shape, limit, dtype=np.float64)
    low = -high if low is None else np.full(shape, low, dtype=np.float64)
    return spaces.Box(low, high, shape, np.float64)


def observation_space(scenario: Scenario) -> spaces.Tuple:
    uavs = scenario.settings.num_robots
    position, normal = _box(_FARTHEST, 3), _box(1, 3)
    sighting = [spaces.Discrete(uavs), spaces.Discrete(MAX_MARKER_ID + 1), position, normal]
    fields: dict[str, spaces.Space[Any]] = {
        "time": _box(2 * scenario.settings.mission_timeout + 2, low=0),
        "positions": _box(_FARTHEST, uavs, 3),
        "velocities": _box(_FASTEST, uavs, 3),
        "yaws": _box(math.pi, uavs),
        "batteries": _box(100, uavs, low=0),
        "resting": spaces.MultiBinary(uavs),
        "agv": _box(_FARTHEST, 3),
        "sightings": spaces.Sequence(spaces.Tuple(sighting)),
    }
    return spaces.Tuple([fields[name] for name in Observation._fields])


def action_space(
    scenario: Scenario, control: Control, low: Sequence[float], high: Sequence[float]
) -> spaces.Tuple:
    """The fields of `Action`, in order. `low` and `high` are the corners of the arena."""
    uavs, speed = scenario.settings.num_robots, scenario.simulator.uav_speed
    if control == "position":
        commands = _box([*high, math.pi], uavs, 4, low=[*low, -math.pi])
    else:
        commands = _box([speed, speed, scenario.simulator.uav_climb_speed, math.pi], uavs, 4)
    report = spaces.Tuple([spaces.Discrete(MAX_MARKER_ID + 1), _box(high, 3, low=low)])
    return spaces.Tuple([commands, spaces.Sequence(report), spaces.Discrete(2)])


def checked_action(action: Sequence[Any], uavs: int) -> tuple[Floats, tuple[Report, ...], bool]:
    """Its commands, reports and `done`. Raises TypeError or ValueError, saying what is wrong."""
    if not isinstance(action, tuple) or not 1 <= len(action) <= len(Action._fields):
        raise TypeError(f"expected Action(commands, reports, done), not {type(action).__name__}")
    rows, reports, done = Action(*action)
    commands = np.asarray(rows, dtype=np.float64)
    if commands.shape not in ((uavs, 3), (uavs, 4)):
        shapes = f"({uavs}, 3) or ({uavs}, 4), not {commands.shape}"
        raise ValueError(f"the commands of {uavs} UAVs need the shape {shapes}")
    if not np.abs(commands).max() <= _FARTHEST:
        row = int(np.argmin((np.abs(commands) <= _FARTHEST).all(axis=1)))
        raise ValueError(
            f"the command in row {row} is not finite, or is beyond {_FARTHEST:g}: {commands[row]}"
        )
    return commands, tuple(map(checked_report, reports)), bool(done)


def checked_report(report: Any) -> Report:
    try:
        marker_id, (x, y, z) = report
        return Report(int(np.int64(operator.index(marker_id))), (float(x), float(y), float(z)))
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"a report is a whole number and a position, like (4, (1.0, 2.0, 1.5)): {report}"
        ) from error
