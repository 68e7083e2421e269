"""Flying one UAV by position commands, for `relay` and `fiedler`.

A goal is always in a straight, clear line from the UAV, so one that hears nothing more is safe.
Each UAV cruises in a lane of its own height. It crosses the other lanes only at a landing site,
once nobody is about to pass there, and meanwhile the others keep away.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.algorithms.markers import MarkerEstimate
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.planning.roadmap import WALL_MARGIN, Roadmap

PERIOD = 1.0
"""Seconds from one goal to the next. A UAV that is steered more often swings wide."""
STEPS_TO_LOCATE_HOME = 5
NEAR_BASE = 3.0
"""Once all are so near, the UAVs that have recharged already may land."""
RESERVE = 30.0
"""Seconds of battery for landing and for surprises, on top of the way home."""
_LANE_GAP, _LANES_SPAN, _LOWEST_LANE = 0.15, 1.5, 0.8
_BRAKING_TIME, _COMMITTED = 0.6, 1.2
_ARRIVED, _STILL = 0.2, 0.1
_KEEP_AWAY = 0.2
"""From a UAV that crosses the lanes. One that is on the move keeps twice as far."""
_SHELF_BELOW_MARKER, _BELOW_SURFACE = 0.125, 0.25
_UP = np.array([0.0, 0.0, 1.0])


class Phase(Enum):
    """What a UAV is doing."""

    RESTING = auto()
    LEAVING = auto()
    CRUISING = auto()
    LANDING = auto()


class Traffic(NamedTuple):
    """The other UAVs in the air, in the plane."""

    positions: Floats
    goals: Floats
    cruising: Bools


@dataclass(frozen=True)
class LandingSite:
    """A place to rest."""

    route: Floats
    """A UAV leaves its lane at the first point. The last is under the surface."""
    yaw: float | None = None
    pad: int | None = None
    """The id of its marker; None in the base."""

    @property
    def resting_place(self) -> Floats:
        place: Floats = self.route[-1] + _BELOW_SURFACE * _UP
        return place

    @classmethod
    def on_pad(cls, marker_id: int, marker: MarkerEstimate) -> "LandingSite":
        """The shelf under a landing marker. The UAV faces the marker, and so keeps measuring it."""
        heading = math.atan2(marker.facing[1], marker.facing[0])
        out = np.array([math.cos(heading), math.sin(heading), 0.0])
        centre = marker.position + 0.17 * out
        above, below = centre + 0.1 * _UP, centre - (_SHELF_BELOW_MARKER + _BELOW_SURFACE) * _UP
        return cls(np.array([above + 0.6 * out, above, below]), heading + math.pi, marker_id)


def lanes(briefing: Briefing, roadmap: Roadmap) -> Floats:
    """A height for each UAV, as near to the roadmap's as there is room."""
    lowest = min(roadmap.field.floor + _LOWEST_LANE, roadmap.top / 2)
    span = min(_LANE_GAP * (briefing.uav_count - 1), _LANES_SPAN, roadmap.top - lowest)
    lowest = min(max(roadmap.height - span / 2, lowest), roadmap.top - span)
    return np.linspace(lowest, lowest + span, briefing.uav_count)


def base_anchor(briefing: Briefing, roadmap: Roadmap) -> Floats:
    """The point from which the referee links the base."""
    return np.array([*briefing.base.centre, roadmap.field.floor + 0.25])


def seconds_of_battery(briefing: Briefing, levels: Floats) -> Floats:
    """Until batteries at these levels would void the run."""
    return (levels - briefing.min_battery) / 100 * briefing.simulator.drain_time


def seconds_home(briefing: Briefing, metres: Floats) -> Floats:
    """The time to allow for a flight of so many metres, with the reserve."""
    return 1.3 * metres / min(briefing.simulator.uav_speed, 1.0) + RESERVE


class UavController:
    """It cruises along `path`. If it is `inbound`, it lands at `site` once it is near."""

    def __init__(self, briefing: Briefing, roadmap: Roadmap, uav: int) -> None:
        self.goal = np.zeros(3)
        self.home = self.site = LandingSite(self.goal[None])
        self._start_positions: list[Floats] = []
        self.phase = Phase.RESTING
        self.inbound = False
        self.holding = False
        """Whether it must wait in its lane above the site."""
        self.path = np.empty((0, 3))
        self.yaw = 0.0
        self._field, self._lane = roadmap.field, lanes(briefing, roadmap)[uav]
        self._lookahead = max(2.5, 2 * roadmap.spacing)
        self._leg = 1
        """The point of the landing route that it makes for, where 0 is that in its lane."""

    @property
    def flying(self) -> bool:
        return self.phase is not Phase.RESTING

    def locate_home(self, position: Floats) -> None:
        """Call it before the first take-off. Positions may be noisy, so home is their mean."""
        self._start_positions.append(position)
        self.goal = np.mean(self._start_positions, axis=0) - _BELOW_SURFACE * _UP
        self.home = self.site = LandingSite(self.goal[None])

    def take_off(self) -> None:
        """Leave the landing site, or abort a landing."""
        self.inbound, self.path = False, self.path[:0]
        if self.phase is Phase.LANDING and self._leg:
            self._leg -= 1
        if self.phase is not Phase.CRUISING:
            self.phase = Phase.LEAVING

    def ahead(self, position: Floats, age: float = 0.0) -> Floats:
        """How far it will get towards its goal before it can turn, if `position` is `age` old."""
        share = (_COMMITTED + 2 * age) / max(math.dist(position, self.goal), 1e-9)
        point: Floats = position + min(share, 1.0) * (self.goal - position)
        return point

    def waypoints(self, start: Floats) -> Floats:
        """The next points of the path, the farthest first."""
        distances = np.hypot(*(self.path - start)[:, :2].T)
        near: Floats = self.path[np.flatnonzero(distances < self._lookahead).max(initial=0) :: -1]
        if self.inbound and math.dist(start[:2], self.site.route[0, :2]) < self._lookahead:
            return np.vstack([self.site.route[0], near])
        return near

    def cruise(
        self, position: Floats, velocity: Floats, age: float, choices: Floats, traffic: Traffic
    ) -> None:
        """Make for the first of `choices` that is clear from wherever it may turn."""
        turns = np.array([position, position + _BRAKING_TIME * velocity, self.ahead(position, age)])
        starts = np.vstack([turns.repeat(len(choices), axis=0), turns])
        margins = self._field.sight(starts, np.vstack([*[choices] * 3, turns]), WALL_MARGIN).margins
        # A UAV that has come too near a wall may take any way that is no nearer.
        clear = (margins[:-3].reshape(3, -1) >= margins[-3:, None] - 0.02).all(axis=0)
        for crossing in traffic.positions[~traffic.cruising]:
            if math.dist(crossing, position[:2]) > 1.5 * _KEEP_AWAY:
                gaps = _gaps(crossing, position[:2], choices[:, :2])
                clear &= gaps > min(2 * _KEEP_AWAY, 0.9 * math.dist(crossing, position[:2]))
        if clear.any():
            self.goal = np.array([*choices[clear.argmax(), :2], self._lane])

    def take_off_or_land(
        self, position: Floats, velocity: Floats, resting: bool, traffic: Traffic
    ) -> None:
        """Advance the phase and, unless it cruises, the goal."""
        if self.phase is Phase.RESTING or (self.phase is Phase.CRUISING and not self.inbound):
            return
        route = [np.array([*self.site.route[0, :2], self._lane]), *self.site.route]
        is_down = self._leg == len(route) - 1
        has_arrived = math.dist(position, route[self._leg]) < _ARRIVED
        has_arrived &= math.hypot(*velocity) < _STILL
        if self.phase is Phase.CRUISING:
            if self.holding or not has_arrived:
                return
            self.phase = Phase.LANDING
        elif self.phase is Phase.LEAVING:
            if has_arrived and not self._leg:
                self.phase = Phase.CRUISING
            elif _is_free(route[0], traffic) if is_down else has_arrived:
                self._leg -= 1
        elif is_down and resting:
            self.phase, self.inbound = Phase.RESTING, False
        elif not is_down and has_arrived and _is_free(route[0], traffic):
            self._leg += 1
        self.goal = route[self._leg]
        self.yaw = self.yaw if self.site.yaw is None else self.site.yaw


def _is_free(place: Floats, traffic: Traffic) -> bool:
    lengths = np.hypot(*(traffic.goals - traffic.positions).T)
    gaps = _gaps(place[:2], traffic.positions, traffic.goals)
    return bool((gaps > _KEEP_AWAY + lengths.clip(max=_KEEP_AWAY)).all())


def _gaps(point: Floats, starts: Floats, ends: Floats) -> Floats:
    """The distances from a point to segments."""
    steps, offsets = ends - starts, point - starts
    shares = (steps * offsets).sum(axis=1) / ((steps**2).sum(axis=1) + 1e-12)
    gaps: Floats = np.hypot(*(offsets - shares.clip(0, 1)[:, None] * steps).T)
    return gaps
