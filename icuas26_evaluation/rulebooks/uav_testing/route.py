"""Whether a mission can still be flown around the obstacles, and how far that is."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, covered_area
from icuas26_evaluation.rulebooks.uav_testing.rules import SAFE_DISTANCE

_GRAZE = 1e-6


@dataclass(frozen=True)
class Route:
    """The mission's length without the obstacles and with them."""

    direct_length: float
    length: float | None
    """Of the shortest path that keeps the safe distance; None if there is none."""
    obstruction: str | None = None


def find_route(layout: Layout, waypoints: Floats) -> Route:
    """Searches a visibility graph, since shortest paths bend only at the grown footprints."""
    direct = float(np.linalg.norm(np.diff(waypoints, axis=0), axis=1).sum())
    if not layout:
        return Route(direct, direct)
    covered = covered_area(layout)
    for index, point in enumerate(waypoints):
        if covered.distance(shapely.Point(point)) < SAFE_DISTANCE:
            return Route(
                direct,
                None,
                f"{_name(waypoints, index)} is within {SAFE_DISTANCE} m of an obstacle",
            )
    unsafe = covered.buffer(SAFE_DISTANCE, quad_segs=8)
    nodes = np.vstack([waypoints, np.unique(shapely.get_coordinates(unsafe), axis=0)])
    legs = np.arange(len(waypoints) - 1)
    lengths = dijkstra(_visible_lengths(nodes, unsafe), directed=False, indices=legs).diagonal(1)
    if np.isinf(lengths).any():
        leg = int(np.isinf(lengths).argmax())
        ends = f"{_name(waypoints, leg)} to {_name(waypoints, leg + 1)}"
        return Route(
            direct, None, f"no path from {ends} keeps {SAFE_DISTANCE} m from the obstacles"
        )
    return Route(direct, float(lengths.sum()))


def _visible_lengths(nodes: Floats, unsafe: shapely.Geometry) -> Floats:
    """Zero where two nodes cannot see each other."""
    inside = unsafe.buffer(-_GRAZE, join_style="mitre")
    shapely.prepare(inside)
    lengths = np.zeros((len(nodes), len(nodes)))
    for index, node in enumerate(nodes[:-1]):
        others = nodes[index + 1 :]
        sights = shapely.linestrings(
            np.stack([np.broadcast_to(node, others.shape), others], axis=1)
        )
        lengths[index, index + 1 :] = np.linalg.norm(others - node, axis=1) * ~shapely.intersects(
            inside, sights
        )
    return lengths


def _name(waypoints: Floats, index: int) -> str:
    x, y = waypoints[index].round(1) + 0.0
    return f"{f'waypoint {index}' if index else 'the launch point'} ({x:g}, {y:g})"
