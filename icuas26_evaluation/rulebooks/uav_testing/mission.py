"""QGroundControl's `.plan` missions, as points in the simulator's frame."""

import math
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.fields import Field, read_json

MAX_WAYPOINTS = 200
MAX_REACH = 100_000.0
EARTH_RADIUS = 6_371_000.0
PX4_HOME = (47.397742, 8.545594)
_SAME_SITE = 10.0
# MAVLink: waypoint, three loiters, land, take-off, loiter to altitude, spline waypoint,
# VTOL take-off and VTOL land.
_GO_TO = {16, 17, 18, 19, 21, 22, 31, 82, 84, 85}
_RETURN_TO_LAUNCH = 20
_GLOBAL_FRAMES = {0, 3, 5, 6, 10, 11}


def read_mission(path: Path, home: tuple[float, float] | None = None) -> Floats:
    """(n, 2): the launch point, then each place that the mission visits."""
    mission = read_json(path)["mission"]
    origin = home or _spawn_point(mission["plannedHomePosition"])
    points = [(0.0, 0.0)]
    for item in mission["items"].entries():
        point = _destination(item, origin)
        if point is not None and math.dist(point, points[-1]) > 0.05:
            points.append(point)
    if len(points) < 2:
        raise mission["items"].error("has no waypoint away from the launch point")
    if len(points) > MAX_WAYPOINTS + 1:
        raise mission["items"].error(
            f"has {len(points) - 1} waypoints, past the limit of {MAX_WAYPOINTS}"
        )
    return np.array(points)


def _spawn_point(planned_home: Field) -> tuple[float, float]:
    """At PX4's default site the drone spawns on the site itself, up to 1 m from the plan's home."""
    latitude, longitude = (entry.number() for entry in planned_home.vector(3)[:2])
    at_default_site = math.hypot(*_metres((latitude, longitude), PX4_HOME)) < _SAME_SITE
    return PX4_HOME if at_default_site else (latitude, longitude)


def _destination(item: Field, origin: tuple[float, float]) -> tuple[float, float] | None:
    if item["type"].given and item["type"].text().lower() != "simpleitem":
        raise item.error("is a survey or another pattern; only plain waypoints can be read")
    command = item["command"].number()
    if command == _RETURN_TO_LAUNCH:
        return 0.0, 0.0
    if command not in _GO_TO:
        return None
    latitude, longitude = (entry.number(0.0) for entry in item["params"].vector(7)[4:6])
    if latitude == longitude == 0:  # "here"
        return None
    if item["frame"].number(0.0) not in _GLOBAL_FRAMES:
        raise item["frame"].error("must be a frame of latitude and longitude")
    point = _metres((latitude, longitude), origin)
    if math.hypot(*point) > MAX_REACH:
        raise item.error(f"lies more than {MAX_REACH / 1000:g} km from the home position")
    return point


def _metres(place: tuple[float, float], origin: tuple[float, float]) -> tuple[float, float]:
    north = math.radians(place[0] - origin[0])
    east = math.radians((place[1] - origin[1] + 180) % 360 - 180)
    return EARTH_RADIUS * north, EARTH_RADIUS * east * math.cos(math.radians(origin[0]))
