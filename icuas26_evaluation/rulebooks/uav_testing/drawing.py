"""A run's picture, with north up."""

import numpy as np
import shapely

from icuas26_evaluation.rulebooks.plotting import Drawing, Highlight, Series, draw
from icuas26_evaluation.rulebooks.uav_testing.judging import ClosestApproach
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout
from icuas26_evaluation.rulebooks.uav_testing.rules import AREA_X, AREA_Y

_EAST_NORTH_UP = [1, 0, 2]


def draw_run(title: str, layout: Layout, run: ClosestApproach) -> str:
    """An SVG of the boxes, the path and its closest point."""
    area = shapely.get_coordinates(shapely.box(AREA_Y[0], AREA_X[0], AREA_Y[1], AREA_X[1]))
    outlines = [shapely.geometry.polygon.orient(obstacle.footprint) for obstacle in layout]
    closest = f"{run.min_distance:.3f} m from obstacle {run.obstacle} at {run.time:.1f} s"
    drawing = Drawing(
        title=title,
        caption=f"{run.verdict}, {closest}",
        axes=("y, east (m)", "x, north (m)"),
        times=run.trajectory.times,
        path=run.trajectory.points[:, _EAST_NORTH_UP],
        obstacles=[np.flip(shapely.get_coordinates(outline), axis=1) for outline in outlines],
        mark=Highlight(
            "closest point", run.time, run.position[_EAST_NORTH_UP], run.obstacle_point[::-1]
        ),
        guide=Series("allowed area", area),
    )
    return draw(drawing, frame_obstacles=True)
