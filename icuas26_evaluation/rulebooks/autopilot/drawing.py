"""An episode's picture."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.clearance import HullPath
from icuas26_evaluation.rulebooks.autopilot.episode import JudgedEpisode
from icuas26_evaluation.rulebooks.autopilot.scoring import PAD_RADIUS
from icuas26_evaluation.rulebooks.autopilot.shapes import (
    UNIT_CYLINDER,
    SceneObstacle,
    ring,
    unit_cylinder_corners,
)
from icuas26_evaluation.rulebooks.autopilot.summary import ScoredFlight
from icuas26_evaluation.rulebooks.plotting import Drawing, Highlight, Series, draw

MAX_FACES = 15_000
_MESH_REACH = 3.0
_CYLINDER_SKETCH = unit_cylinder_corners(32)


def draw_episode(scored: ScoredFlight, episode: JudgedEpisode) -> str:
    """The SVG of a recorded flight, with the obstacles of its scene."""
    flight, flown = episode.flight, slice(episode.last_step + 1)
    path = HullPath(flight.positions[flown], flight.angles[flown])
    extent = np.array([path.positions.min(axis=0), path.positions.max(axis=0)])
    shown = [obstacle for obstacle in flight.scene.obstacles if not _is_floor(obstacle, extent)]
    solids = [_outline(obstacle) for obstacle in shown if obstacle.shape.solid]
    meshes = path.obstacles_near(
        [obstacle for obstacle in shown if not obstacle.shape.solid], _MESH_REACH
    )
    faces = _faces(meshes, path, path.positions[episode.closest.step if episode.closest else -1])
    drawing = flight_drawing(scored, flight.times[flown], path.positions, flight.pads[flown])
    return draw(replace(drawing, obstacles=solids + faces), frame_obstacles=False)


def flight_drawing(scored: ScoredFlight, times: Floats, path: Floats, pads: Floats) -> Drawing:
    """What the picture of any flight shows, without its surroundings."""
    caption = f"{scored.outcome} at {scored.time:.2f} s, score {scored.terms.score:.3f}"
    mark = None
    if closest := scored.closest:
        label = "closest point" if scored.min_clearance else "contact"
        mark = Highlight(
            label, closest.time, np.array(closest.position), np.array(closest.obstacle_point)
        )
        caption += f"; {scored.min_clearance:.3f} m from {closest.obstacle} at {closest.time:.2f} s"
    return Drawing(
        title=Path(scored.flight).name,
        caption=caption,
        axes=("x (m)", "y (m)"),
        times=times,
        path=path,
        obstacles=(),
        mark=mark,
        guide=Series("pad's track", pads[:, :2]) if np.ptp(pads, axis=0).any() else None,
        pad=_closed(ring(48)) * PAD_RADIUS + pads[-1, :2],
        heights=[Series("pad", pads[:, 2])],
    )


def _closed(outline: Floats) -> Floats:
    """With its first corner again at the end."""
    return np.asarray(np.concatenate([outline, outline[:1]]))


def _is_floor(obstacle: SceneObstacle, extent: Floats) -> bool:
    """What lies under the whole flight would only fill the picture."""
    low, high = obstacle.bounds
    return bool(
        ((extent[0, :2] >= low[:2]) & (extent[1, :2] <= high[:2])).all() and extent[0, 2] >= high[2]
    )


def _outline(obstacle: SceneObstacle) -> Floats:
    corners = _CYLINDER_SKETCH if obstacle.shape is UNIT_CYLINDER else obstacle.shape.corners
    corners = (corners @ obstacle.matrix.T + obstacle.centre)[:, :2]
    return _closed(corners[ConvexHull(corners, qhull_options="QJ").vertices])


def _faces(meshes: list[SceneObstacle], path: HullPath, focus: Floats) -> list[Floats]:
    """A whole map from above would hide the flight, so only the faces near it are drawn."""
    faces = np.empty((0, 3, 3))
    for near, _ in path.faces_near(meshes, _MESH_REACH):
        faces = np.concatenate([faces, near])
        if len(faces) > MAX_FACES:
            faces = faces[
                np.argsort(np.linalg.norm(faces.mean(axis=1) - focus, axis=1))[:MAX_FACES]
            ]
    anticlockwise = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])[:, 2] >= 0
    faces = np.where(anticlockwise[:, None, None], faces, faces[:, ::-1])
    return [_closed(face) for face in faces[:, :, :2]]
