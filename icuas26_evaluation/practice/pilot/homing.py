"""The way home from wherever an algorithm has taken the UAVs."""

import math
from itertools import pairwise

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.interface import Briefing, Observation

_HEIGHT = 0.6
"""Above its starting place, where a UAV's route ends."""
_SPACING = 0.2
_WALL_MARGIN = 0.45
"""Enough to pass a pad, which the map may lack."""
_WAYPOINT_RADIUS = 0.12
_HOME_RADIUS = 0.1
_SEPARATION = 0.3
_DOWNWASH_HEIGHT = 0.5
_SPEED, _VERTICAL_SPEED = 0.7, 0.4
_GAIN = 1.0
"""The share of a distance that is closed per second."""
_SPARE_SECONDS = 30.0


class Homing:
    """Each UAV flies back the way it came, with every shortcut that the map shows to be clear.

    That needs no planner, and works wherever a UAV got to: over a roof, or on a pad. Two UAVs that
    meet slow down and pass each other on the right.
    """

    def __init__(self, briefing: Briefing, starts: Floats) -> None:
        self._map, self._base = briefing.map, briefing.base
        self._routes = [[start + np.array([0.0, 0.0, _HEIGHT])] for start in starts]
        """For each UAV, the waypoints from above its starting place to where it is."""
        self._map.blocked(starts, starts)  # compiling these in flight would stop the setpoints
        self._is_clear(starts)

    def record(self, positions: Floats) -> None:
        """Call all along the way out."""
        for route, position in zip(self._routes, positions, strict=True):
            if math.dist(position, route[-1]) >= _SPACING:
                self._take_shortcut(route, position)
                route.append(position)

    def time_allowed(self) -> float:
        """Seconds after which a swarm that is not home must be stuck."""
        longest = max(sum(math.dist(*leg) for leg in pairwise(route)) for route in self._routes)
        return _SPARE_SECONDS + longest / (_GAIN * _WAYPOINT_RADIUS * 2)

    def arrived(self, observation: Observation) -> Bools:
        """Which UAVs rest in the base, or where they started."""
        is_home = [
            self._base.holds(*place) or math.dist(place, route[0][:2]) < 2 * _HOME_RADIUS
            for place, route in zip(observation.positions[:, :2], self._routes, strict=True)
        ]
        return observation.resting & is_home

    def velocities(self, observation: Observation) -> Floats:
        """The commands that make every UAV arrive."""
        positions = observation.positions
        velocities = np.zeros_like(positions)
        velocities[~self.arrived(observation), 2] = _VERTICAL_SPEED  # for those that rest on a pad
        for uav in np.flatnonzero(~observation.resting):
            velocity = self._along_route(self._routes[uav], positions[uav])
            velocities[uav] = _give_way(velocity, np.delete(positions, uav, 0) - positions[uav])
        return velocities

    def _along_route(self, route: list[Floats], position: Floats) -> Floats:
        self._take_shortcut(route, position)
        if len(route) > 1 and math.dist(position, route[-1]) < _WAYPOINT_RADIUS:
            route.pop()
        velocity = _GAIN * (route[-1] - position)
        if len(route) == 1 and math.dist(position[:2], route[0][:2]) < _HOME_RADIUS:
            velocity[2] = -_VERTICAL_SPEED
        excess = max(math.hypot(*velocity) / _SPEED, abs(velocity[2]) / _VERTICAL_SPEED, 1.0)
        return np.divide(velocity, excess)

    def _take_shortcut(self, route: list[Floats], position: Floats) -> None:
        """Drop what follows the first waypoint to which the straight line is clear."""
        if self._is_clear(position[None]):
            in_sight = ~self._map.blocked(route, [position] * len(route))
            for index in np.flatnonzero(in_sight[:-1]):
                samples = 2 + int(math.dist(route[index], position) / _SPACING)
                if self._is_clear(np.linspace(route[index], position, samples)):
                    del route[index + 1 :]
                    return

    def _is_clear(self, points: Floats) -> bool:
        return bool(self._map.clearance(points, self._map.floor_top).min() >= _WALL_MARGIN)


def _give_way(velocity: Floats, offsets: Floats) -> Floats:
    """`velocity`, turned aside as far as it closes too fast on the UAVs at `offsets`."""
    for x, y, _ in offsets[np.abs(offsets[:, 2]) < _DOWNWASH_HEIGHT]:
        distance = max(math.hypot(x, y), 1e-9)
        towards, right = np.array([[x, y, 0.0], [y, -x, 0.0]]) / distance
        excess = velocity @ towards - _GAIN / 2 * (distance - _SEPARATION)
        velocity = velocity + max(excess, 0.0) * (right / 2 - towards)
    return velocity
