"""One UAV's flying: along a path, into a berth and out of it, and clear of walls and of the others."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.algorithms.relay.roadmap import WALL_MARGIN, Roadmap
from icuas26_evaluation.practice.algorithms.relay.search import MarkerEstimate
from icuas26_evaluation.practice.interface import Briefing

_CRUISE = 1.5
_CREEP = 0.5
_PASSED = 0.65
_ARRIVED = 0.04
_SPACING = 0.3
_NOTICED = 2.5
_LANES = (0.0, 0.15, -0.15, 0.3, -0.3)
"""Off the roadmap's height, so that two UAVs that cannot brake in time pass over each other."""
_SHELF_BELOW_MARKER = 0.125


@dataclass(frozen=True)
class Berth:
    """A place to rest, reached from `gate` in straight lines by way of `above`."""

    gate: Floats
    above: Floats
    below: Floats
    """Under the surface, so that a UAV that makes for it touches down."""
    yaw: float | None = None
    pad: int | None = None
    """The id of its marker; None in the base."""

    @classmethod
    def in_base(cls, spot: Floats) -> "Berth":
        """Where a UAV stood at the start."""
        above = np.add(spot, (0, 0, 0.6))
        return cls(above, above, np.add(spot, (0, 0, -0.2)))

    @classmethod
    def on_pad(cls, marker_id: int, find: MarkerEstimate) -> "Berth":
        """The shelf under a landing marker. The UAV faces the marker, and so sees it ever better as it nears."""
        heading = math.atan2(find.facing[1], find.facing[0])
        out, up = np.array([math.cos(heading), math.sin(heading), 0.0]), np.array([0.0, 0.0, 1.0])
        centre = find.position + 0.17 * out
        above, below = centre + 0.1 * up, centre - (_SHELF_BELOW_MARKER + 0.1) * up
        return cls(above + 0.6 * out, above, below, heading + math.pi, marker_id)


class Leg(Enum):
    """What a UAV is doing, in the order in which it does them."""

    RESTING = auto()
    RISING = auto()
    BACKING_OUT = auto()
    CRUISING = auto()
    TO_GATE = auto()
    MOVING_IN = auto()
    SETTLING = auto()


class Pilot:
    """It cruises along `path`, and lands at `berth` once it is `inbound` and has got there."""

    def __init__(self, briefing: Briefing, roadmap: Roadmap, uav: int, spot: Floats) -> None:
        self.home = self.berth = Berth.in_base(spot)
        self.leg = Leg.RESTING
        self.inbound = False
        self.holding = False
        """Whether it must wait at the gate."""
        self.missed = False
        """Whether it found nothing to rest on."""
        self.path: list[Floats] = []
        """The next waypoint is the last."""
        self.yaw = 0.0
        self._roadmap = roadmap
        self._height = min(roadmap.height, roadmap.top - max(_LANES)) + _LANES[uav % len(_LANES)]
        simulator = briefing.simulator
        self.gain = min(0.3 / (simulator.uav_lag + briefing.step_time / 2), 1.0)
        """How fast a distance may shrink, per second, with no overshoot."""
        self.speed = min(_CRUISE, simulator.uav_speed, simulator.uav_acceleration / 2, 2 * self.gain)

    def take_off(self) -> None:
        """Leave the berth, or break a landing off."""
        self.inbound, self.path = False, []
        if self.leg is not Leg.CRUISING:
            self.leg = Leg.CRUISING if self.leg is Leg.TO_GATE else Leg.RISING

    def velocity(self, position: Floats, resting: bool) -> Floats:
        """What it wants, before giving way to anything."""
        berth = self.berth
        if self.leg is Leg.SETTLING and resting:
            self.leg, self.inbound = Leg.RESTING, False
        if self.leg is Leg.RESTING:
            return np.zeros(3)
        if self.leg is Leg.CRUISING:
            if not (self.inbound and math.dist(position[:2], berth.gate[:2]) < 0.4 + self._roadmap.spacing):
                return self._cruise(position)
            self.leg = Leg.TO_GATE
        goal = {Leg.RISING: berth.above, Leg.MOVING_IN: berth.above, Leg.SETTLING: berth.below}.get(
            self.leg, berth.gate
        )
        if berth.yaw is not None:
            self.yaw = berth.yaw
        is_exact = self.leg in (Leg.MOVING_IN, Leg.SETTLING)
        if math.dist(position, goal) < (_ARRIVED if is_exact else 3 * _ARRIVED):
            if self.leg is Leg.SETTLING:
                self.missed = True
                self.take_off()
            elif not (self.holding and self.leg is Leg.TO_GATE):
                self.leg = Leg(self.leg.value + 1)
        return _capped((goal - position) * self.gain * 1.3, _CREEP if is_exact else self.speed * 2 / 3)

    def _cruise(self, position: Floats) -> Floats:
        while len(self.path) > 1 and _has_passed(position, self.path[-1], self.path[-2]):
            self.path.pop()
        if not self.path:
            return np.array([0.0, 0.0, (self._height - position[2]) * self.gain])
        step = self.path[-1] - position
        left = math.hypot(step[0], step[1])
        speed = min(self.speed, 1.3 * self.gain * (left + (len(self.path) - 1) * self._roadmap.spacing))
        step[:2] *= speed / max(left, 1e-9)
        step[2] = (self._height - position[2]) * self.gain
        return step


def _has_passed(position: Floats, waypoint: Floats, following: Floats) -> bool:
    """On a coarse roadmap a path may start at a node that lies well behind."""
    here, there, onwards = position[:2], waypoint[:2], following[:2]
    return math.dist(here, there) < _PASSED or math.dist(here, onwards) < math.dist(there, onwards)


def give_way(pilots: list[Pilot], roadmap: Roadmap, positions: Floats, velocities: Floats) -> None:
    """Change the velocities so that nobody closes on a UAV, a wall or a boundary faster than it could stop."""
    flying = [uav for uav, pilot in enumerate(pilots) if pilot.leg is not Leg.RESTING]
    places = positions.tolist()
    for index, one in enumerate(flying):
        for other in flying[:index]:
            if (distance := math.dist(places[one], places[other])) < _NOTICED:
                _part((pilots[one], pilots[other]), positions[one] - positions[other], distance, velocities, one, other)
    cruising = [uav for uav in flying if pilots[uav].leg is Leg.CRUISING]
    if not cruising:
        return
    area = roadmap.area
    low = area.x_min + 0.25, area.y_min + 0.25, min(roadmap.floor + 0.45, roadmap.top)
    high = area.x_max - 0.25, area.y_max - 0.25, roadmap.top
    for uav, distance, wall in zip(cruising, *roadmap.walls(positions[cruising]), strict=True):
        gain, velocity, place = 1.5 * pilots[uav].gain, velocities[uav], places[uav]
        if 0 < distance < WALL_MARGIN + _CRUISE:
            away = np.array([place[0] - wall[0], place[1] - wall[1], 0.0]) / distance
            velocity += away * max(-gain * (distance - WALL_MARGIN) - velocity @ away, 0.0)
        for axis in range(3):
            velocity[axis] = min(
                max(velocity[axis], gain * (low[axis] - place[axis])), gain * (high[axis] - place[axis])
            )


def _part(pair: tuple[Pilot, Pilot], apart: Floats, distance: float, velocities: Floats, one: int, other: int) -> None:
    """A cruising UAV steps aside for one at its berth. Two at their berths keep to their lines, and only slow down."""
    away = apart / max(distance, 1e-9)
    excess = float((velocities[other] - velocities[one]) @ away) - pair[0].gain * (distance - _SPACING)
    if excess <= 0:
        return
    free = [pilot.leg in (Leg.CRUISING, Leg.TO_GATE) for pilot in pair]
    # Passing on one agreed side, and on different heights, keeps a head-on meeting from becoming a stand-off.
    aside = np.array([-away[1] + away[2], away[0], math.copysign(1.0, away[2])]) * 0.5
    aside -= away * (aside @ away)
    for uav, sign, is_free in zip((one, other), (1, -1), free, strict=True):
        if is_free:
            velocities[uav] += sign * excess * (away + aside) / sum(free)
        elif not any(free) and distance < 0.2 and sign * velocities[uav] @ away < 0:
            velocities[uav] = 0.0


def _capped(velocity: Floats, most: float) -> Floats:
    capped: Floats = velocity / max(math.hypot(*velocity) / most, 1.0)
    return capped
