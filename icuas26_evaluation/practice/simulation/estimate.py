"""What the referee would score if the run ended now, from the simulator's truth.

It follows `record/score.py`, and a test holds the two together. A run is void at a wreck, out of
bounds, below the lowest battery, and after standing outside the base and the pads. Each pass along
an obstacle, the floor or another UAV, and each recharge after the first, is an infraction. A target
has the precision that is expected of the weighted mean of the last reporter's sightings.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.track import EDGE_NOISE, REST_RADIUS, ROUNDING
from icuas26_evaluation.geometry.kernels import subroutine
from icuas26_evaluation.geometry.kernels.primitives import minus
from icuas26_evaluation.practice.simulation.batteries import is_at
from icuas26_evaluation.practice.simulation.features import Surroundings
from icuas26_evaluation.practice.simulation.motion import HULL_RADIUS, STRETCH
from icuas26_evaluation.practice.simulation.state import (
    Damage,
    Record,
    Records,
    as_point,
    inlined,
)
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.referee.uav.battery import RECHARGE_GAIN
from icuas26_evaluation.referee.uav.obstacles import BETWEEN_PASSES
from icuas26_evaluation.world.generation.arena import TARGET_IDS

_MEAN_LENGTH = math.sqrt(8 / math.pi)
"""Of a vector whose three axes each have a standard deviation of 1."""
_HULLS_MEET = 2.2 * HULL_RADIUS
_TARGETS = len(TARGET_IDS)


class Ending(IntEnum):
    """Why an episode has ended. From `NO_TAKE_OFF` on, the run is not valid."""

    NONE = 0
    TIME_LIMIT = 1
    OUTAGE = 2
    NO_TAKE_OFF = 3
    CRASH = 4
    OUT_OF_BOUNDS = 5
    LOW_BATTERY = 6
    LANDED_OUTSIDE = 7


TALLY = np.dtype(
    [
        ("ending", "i8"),
        ("score", "f8"),
        ("infractions", "i8"),
        ("outage", "f8"),  # how long the present one has lasted
        ("time_out", "f8"),  # this and the next four are as in `MissionFigures`
        ("connected_time", "f8"),
        ("mission_time", "f8"),
        ("span", "f8"),
        ("connected_in_span", "f8"),
        ("since_take_off", "f8"),
        ("connected_since_take_off", "f8"),
        ("precision", "f8", _TARGETS),
    ],
    align=True,
)
"""Of one episode. It starts as zeros, as `CONDUCT` does."""

CONDUCT = np.dtype(
    [
        ("is_out", "?"),  # of the base
        ("leaving_for", "f8"),
        ("standing_for", "f8"),  # outside the base and the pads
        ("touching_until", "f8"),
        ("deepest_discharge", "f8"),  # percent, since its last recharge
        ("recharging", "?"),
        ("recharges", "i8"),
        ("weights", "f8", _TARGETS),  # the sum of 1 / distance^2 over its sightings
        ("variances", "f8", _TARGETS),  # of those sightings, each times its weight squared
        ("reported_at", "i8", _TARGETS),  # the step of a report that is under way, or 0
    ],
    align=True,
)
"""Of one UAV."""


class Rules(NamedTuple):
    """The referee's settings and the scoring."""

    base_height: float
    min_battery: float
    landing_dwell: float
    disconnection_timeout: float
    start_timeout: float
    connectivity_points: float
    mission_time_points: float
    points_per_target: float
    error_decay: float
    infraction_factor: float
    reference_time: float
    share_time: float


def rules_of(world: SimulatedWorld) -> Rules:
    settings, scoring = world.scenario.settings, world.scenario.scoring
    targets = sum(settings.marker_type(marker_id) == "target" for marker_id in world.markers)
    rules = Rules(
        base_height=settings.height_sensitivity,
        min_battery=settings.critical_battery,
        landing_dwell=settings.landing_dwell,
        disconnection_timeout=settings.disconnection_timeout,
        start_timeout=settings.start_timeout,
        connectivity_points=scoring.connectivity_points,
        mission_time_points=scoring.mission_time_points,
        points_per_target=scoring.target_points / max(targets, 1),
        error_decay=scoring.error_decay,
        infraction_factor=scoring.infraction_factor,
        reference_time=scoring.reference_time or settings.mission_timeout,
        share_time=scoring.share_time,
    )
    return Rules(*map(float, rules))


@subroutine
def _watch_base(rules: Rules, sites: Floats, conduct: Record, uav: Record, seconds: float) -> bool:
    """Whether it is in the base. It has left once it is far beyond the edge, or stays beyond it."""
    x, y, z = as_point(uav.position)
    beside = max(sites[0, 0] - x, x - sites[0, 3], sites[0, 1] - y, y - sites[0, 4])
    excess = max(beside, z - rules.base_height)
    conduct.leaving_for = (conduct.leaving_for + seconds) * (excess > EDGE_NOISE)
    has_left = excess > REST_RADIUS or conduct.leaving_for > rules.landing_dwell
    conduct.is_out = excess > 0 and (conduct.is_out or has_left)
    return bool(excess <= 0)


@subroutine
def _count_recharge(tally: Record, conduct: Record, discharge: float, in_base: bool) -> None:
    conduct.recharging &= in_base
    if conduct.recharging or discharge > conduct.deepest_discharge:
        conduct.deepest_discharge = discharge
    elif in_base and conduct.deepest_discharge - discharge >= RECHARGE_GAIN:
        tally.infractions += conduct.recharges > 0
        conduct.recharging, conduct.recharges = True, conduct.recharges + 1


@subroutine
def _meets_earlier_uav(uavs: Records, index: int) -> bool:
    for other in range(index):
        x, y, z = minus(as_point(uavs[index].position), as_point(uavs[other].position))
        is_near = x**2 + y**2 + (z * STRETCH) ** 2 < _HULLS_MEET**2
        if is_near and uavs[other].damage != Damage.FAILED:
            return True
    return False


@inlined
def watch_uavs(
    rules: Rules,
    around: Surroundings,
    sites: Floats,
    tally: Record,
    conducts: Records,
    uavs: Records,
    time: float,
    seconds: float,
) -> None:
    """Call after each round of motion. `sites` are those of `Power`."""
    x_min, y_min, x_max, y_max = around.bounds
    for index in range(len(uavs)):
        uav, conduct = uavs[index], conducts[index]
        if uav.damage == Damage.FAILED:
            conduct.is_out = False
            continue
        may_land = in_base = _watch_base(rules, sites, conduct, uav, seconds)
        for pad in range(1, len(sites) if uav.grounded else 0):
            may_land |= is_at(sites, pad, uav)
        conduct.standing_for = (conduct.standing_for + seconds) * (uav.grounded and not may_land)
        scrapes = uav.clearance <= 0.0 and not uav.grounded and not in_base
        if scrapes or conduct.standing_for or _meets_earlier_uav(uavs, index):
            tally.infractions += time > conduct.touching_until
            conduct.touching_until = time + BETWEEN_PASSES
        _count_recharge(tally, conduct, 100 - uav.battery, in_base)
        x, y, z = as_point(uav.position)
        if uav.damage != Damage.NONE:
            tally.ending = Ending.CRASH.value
        elif not (x_min <= x <= x_max and y_min <= y <= y_max and z <= around.ceiling):
            tally.ending = Ending.OUT_OF_BOUNDS.value
        elif uav.battery < rules.min_battery:
            tally.ending = Ending.LOW_BATTERY.value
        elif conduct.standing_for > rules.landing_dwell:
            tally.ending = Ending.LANDED_OUTSIDE.value


@inlined
def take_reports(rules: Rules, tally: Record, conduct: Record, heard: int) -> None:
    """Those of one UAV, of which the base has news from the step `heard`."""
    for target in range(_TARGETS):
        if 0 < conduct.reported_at[target] <= heard:
            error = _MEAN_LENGTH * math.sqrt(conduct.variances[target]) / conduct.weights[target]
            tally.precision[target] = math.exp(-rules.error_decay * error)
            conduct.reported_at[target] = 0


@inlined
def count_time(
    tally: Record, conducts: Records, is_whole: bool, has_agv: bool, seconds: float
) -> None:
    """Add a step, in which the network was whole or not, and joined the AGV to the base or not."""
    is_out = False
    for conduct in conducts:
        is_out |= conduct.is_out
    tally.outage = (tally.outage + seconds) * (not is_whole)
    if is_out or tally.time_out:
        tally.since_take_off += seconds
        tally.connected_since_take_off += seconds * is_whole
    if is_out:
        tally.time_out += seconds
        tally.connected_time += seconds * is_whole
        tally.mission_time += seconds * has_agv
        tally.span, tally.connected_in_span = tally.since_take_off, tally.connected_since_take_off


@subroutine
def conclude(rules: Rules, tally: Record, time: float, is_time_up: bool) -> None:
    """Bring the ending and the score up to date. A run that is not valid scores nothing."""
    if tally.ending == Ending.NONE:
        if tally.outage > rules.disconnection_timeout + ROUNDING:
            tally.ending = Ending.OUTAGE.value
        elif is_time_up:
            tally.ending = Ending.TIME_LIMIT.value
        if not tally.time_out and (tally.ending or time >= rules.start_timeout - ROUNDING):
            tally.ending = Ending.NO_TAKE_OFF.value
    of_span = tally.connected_in_span / max(tally.span, rules.share_time)
    connected = min(of_span, tally.connected_time / max(tally.time_out, rules.share_time))
    points = rules.connectivity_points * connected
    points += rules.mission_time_points * min(tally.mission_time / rules.reference_time, 1.0)
    for target in range(_TARGETS):
        points += rules.points_per_target * tally.precision[target]
    is_valid = tally.ending < Ending.NO_TAKE_OFF
    tally.score = points * rules.infraction_factor**tally.infractions * is_valid
