"""Flying one UAV: along a path, to and from a landing site, and clear of walls and the others."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.algorithms.relay.roadmap import WALL_MARGIN, Roadmap
from icuas26_evaluation.practice.algorithms.relay.search import MarkerEstimate
from icuas26_evaluation.practice.interface import Briefing

_CRUISE_SPEED = 1.2
FIRMWARE_LAG = 0.5
"""Seconds that a UAV takes to reach a velocity. It is steered from where it will be by then."""
_LANDING_SPEED = 0.5
_WAYPOINT_RADIUS = 0.65
_GOAL_RADIUS = 0.04
_SEPARATION = 0.3
_AVOIDANCE_RANGE = 2.5
_LANES = (0.0, 0.15, -0.15, 0.3, -0.3)
"""Off the roadmap's height, so that two UAVs that cannot brake in time pass over each other."""
_SHELF_BELOW_MARKER = 0.125


class UavPhase(Enum):
    """What a UAV is doing. The phases follow each other in this order."""

    RESTING = auto()
    RISING = auto()
    BACKING_OUT = auto()
    CRUISING = auto()
    APPROACHING = auto()
    MOVING_IN = auto()
    DESCENDING = auto()


@dataclass(frozen=True)
class LandingSite:
    """A place to rest, reached from `approach` in straight lines by way of `above`."""

    approach: Floats
    above: Floats
    below: Floats
    """Under the surface, so that a UAV that makes for it touches down."""
    yaw: float | None = None
    pad: int | None = None
    """The id of its marker; None in the base."""

    @classmethod
    def in_base(cls, spot: Floats) -> "LandingSite":
        """Where a UAV stood at the start."""
        above = np.add(spot, (0, 0, 0.6))
        return cls(above, above, np.add(spot, (0, 0, -0.2)))

    @classmethod
    def on_pad(cls, marker_id: int, marker: MarkerEstimate) -> "LandingSite":
        """The shelf under a landing marker. The UAV faces the marker, and so keeps measuring it."""
        heading = math.atan2(marker.facing[1], marker.facing[0])
        out, up = np.array([math.cos(heading), math.sin(heading), 0.0]), np.array([0.0, 0.0, 1.0])
        centre = marker.position + 0.17 * out
        above, below = centre + 0.1 * up, centre - (_SHELF_BELOW_MARKER + 0.1) * up
        return cls(above + 0.6 * out, above, below, heading + math.pi, marker_id)

    def waypoint(self, phase: UavPhase) -> Floats:
        if phase in (UavPhase.RISING, UavPhase.MOVING_IN):
            return self.above
        return self.below if phase is UavPhase.DESCENDING else self.approach


class UavController:
    """It cruises along `path`. If it is `inbound`, it lands at `site` once it is near."""

    def __init__(self, briefing: Briefing, roadmap: Roadmap, uav: int, spot: Floats) -> None:
        self.home = self.site = LandingSite.in_base(spot)
        self.phase = UavPhase.RESTING
        self.inbound = False
        self.holding = False
        """Whether it must wait at the approach point."""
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
        self.speed = min(
            _CRUISE_SPEED, simulator.uav_speed, 0.8 * simulator.uav_acceleration, 2 * self.gain
        )

    @property
    def flying(self) -> bool:
        return self.phase is not UavPhase.RESTING

    def take_off(self) -> None:
        """Leave the landing site, or abort a landing."""
        self.inbound, self.path = False, []
        if self.phase is not UavPhase.CRUISING:
            self.phase = (
                UavPhase.CRUISING if self.phase is UavPhase.APPROACHING else UavPhase.RISING
            )

    def velocity(self, position: Floats, resting: bool) -> Floats:
        """The wanted velocity, before collision avoidance. It also advances the phase."""
        site = self.site
        if self.phase is UavPhase.DESCENDING and resting:
            self.phase, self.inbound = UavPhase.RESTING, False
        if self.phase is UavPhase.RESTING:
            return np.zeros(3)
        if self.phase is UavPhase.CRUISING:
            is_near = math.dist(position[:2], site.approach[:2]) < 0.4 + self._roadmap.spacing
            if not (self.inbound and is_near):
                return self._cruise(position)
            self.phase = UavPhase.APPROACHING
        goal = site.waypoint(self.phase)
        if site.yaw is not None:
            self.yaw = site.yaw
        is_exact = self.phase in (UavPhase.MOVING_IN, UavPhase.DESCENDING)
        if math.dist(position, goal) < (_GOAL_RADIUS if is_exact else 3 * _GOAL_RADIUS):
            if self.phase is UavPhase.DESCENDING:
                self.missed = True
                self.take_off()
            elif not (self.holding and self.phase is UavPhase.APPROACHING):
                self.phase = UavPhase(self.phase.value + 1)
        wanted: Floats = (goal - position) * self.gain * 1.3
        top_speed = _LANDING_SPEED if is_exact else self.speed * 2 / 3
        return wanted / max(math.hypot(*wanted) / top_speed, 1.0)

    def _cruise(self, position: Floats) -> Floats:
        while len(self.path) > 1 and _has_passed(position, self.path[-1], self.path[-2]):
            self.path.pop()
        if not self.path:
            return np.array([0.0, 0.0, (self._height - position[2]) * self.gain])
        step = self.path[-1] - position
        to_waypoint = math.hypot(step[0], step[1])
        to_end = to_waypoint + (len(self.path) - 1) * self._roadmap.spacing
        step[:2] *= min(self.speed, 1.3 * self.gain * to_end) / max(to_waypoint, 1e-9)
        step[2] = (self._height - position[2]) * self.gain
        return step


def _has_passed(position: Floats, waypoint: Floats, following: Floats) -> bool:
    """On a coarse roadmap a path may start at a node that lies well behind."""
    here, there, onwards = position[:2], waypoint[:2], following[:2]
    return math.dist(here, there) < _WAYPOINT_RADIUS or math.dist(here, onwards) < math.dist(
        there, onwards
    )


def avoid_collisions(
    controllers: list[UavController], roadmap: Roadmap, positions: Floats, velocities: Floats
) -> None:
    """Change `velocities` so that no UAV nears another, a wall or a boundary too fast to stop."""
    flying = [uav for uav, controller in enumerate(controllers) if controller.flying]
    points = positions.tolist()
    for index, one in enumerate(flying):
        for other in flying[:index]:
            if (distance := math.dist(points[one], points[other])) < _AVOIDANCE_RANGE:
                away = (positions[one] - positions[other]) / max(distance, 1e-9)
                _separate(controllers, velocities, one, other, away, distance)
    cruising = [uav for uav in flying if controllers[uav].phase is UavPhase.CRUISING]
    if not cruising:
        return
    area, inset = roadmap.area, roadmap.inset
    lowest = area.x_min + inset, area.y_min + inset, min(roadmap.floor + 0.45, roadmap.top)
    highest = area.x_max - inset, area.y_max - inset, roadmap.top
    for uav, distance, wall in zip(
        cruising, *roadmap.nearest_walls(positions[cruising]), strict=True
    ):
        gain, velocity, point = 1.5 * controllers[uav].gain, velocities[uav], points[uav]
        if 0 < distance < WALL_MARGIN + _CRUISE_SPEED:
            away = np.array([point[0] - wall[0], point[1] - wall[1], 0.0]) / distance
            velocity += away * max(-gain * (distance - WALL_MARGIN) - velocity @ away, 0.0)
        for axis, (low, here, high) in enumerate(zip(lowest, point, highest, strict=True)):
            velocity[axis] = min(max(velocity[axis], gain * (low - here)), gain * (high - here))


def _separate(
    controllers: list[UavController],
    velocities: Floats,
    one: int,
    other: int,
    away: Floats,
    distance: float,
) -> None:
    """A cruising UAV steps aside for one that lands or takes off. Two of those can only stop.

    `away` is the unit vector from `other` to `one`.
    """
    closing = float((velocities[other] - velocities[one]) @ away)
    excess = closing - controllers[one].gain * (distance - _SEPARATION)
    if excess <= 0:
        return
    free = [
        controllers[uav].phase in (UavPhase.CRUISING, UavPhase.APPROACHING) for uav in (one, other)
    ]
    # Passing on one agreed side, and at different heights, avoids a head-on deadlock.
    aside = np.array([-away[1] + away[2], away[0], math.copysign(1.0, away[2])]) * 0.5
    aside -= away * (aside @ away)
    for uav, sign, is_free in zip((one, other), (1, -1), free, strict=True):
        if is_free:
            velocities[uav] += sign * excess * (away + aside) / sum(free)
        elif not any(free) and distance < 0.2 and sign * velocities[uav] @ away < 0:
            velocities[uav] = 0.0
