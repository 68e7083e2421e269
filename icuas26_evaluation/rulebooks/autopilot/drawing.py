"""An episode's picture."""

from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.clearance import HullPath
from icuas26_evaluation.rulebooks.autopilot.episode import Episode
from icuas26_evaluation.rulebooks.autopilot.flight_drawing import closed, flight_drawing
from icuas26_evaluation.rulebooks.autopilot.shapes import UNIT_CYLINDER, SceneObstacle, ring
from icuas26_evaluation.rulebooks.autopilot.summary import ScoredFlight
from icuas26_evaluation.rulebooks.plotting import draw

MAX_FACES = 15_000
_MESH_REACH = 3.0
_CYLINDER_SKETCH = np.array([(x, y, z) for x, y in ring(32) for z in (-0.5, 0.5)])


def draw_episode(scored: ScoredFlight, episode: Episode) -> str:
    """The SVG of a recorded flight, with the obstacles of its scene."""
    flight, flown = episode.flight, slice(episode.last_step + 1)
    path = HullPath(flight.positions[flown], flight.angles[flown])
    extent = np.array([path.positions.min(axis=0), path.positions.max(axis=0)])
    shown = [obstacle for obstacle in flight.scene.obstacles if not _is_floor(obstacle, extent)]
    solids = [_outline(obstacle) for obstacle in shown if obstacle.shape.solid]
    meshes = path.obstacles_near([obstacle for obstacle in shown if not obstacle.shape.solid], _MESH_REACH)
    faces = _faces(meshes, path, path.positions[episode.closest.step if episode.closest else -1])
    drawing = flight_drawing(scored, flight.times[flown], path.positions, flight.pads[flown])
    return draw(replace(drawing, obstacles=solids + faces), frame_obstacles=False)


def _is_floor(obstacle: SceneObstacle, extent: Floats) -> bool:
    """What lies under the whole flight would only fill the picture."""
    low, high = obstacle.bounds
    return bool(((extent[0, :2] >= low[:2]) & (extent[1, :2] <= high[:2])).all() and extent[0, 2] >= high[2])


def _outline(obstacle: SceneObstacle) -> Floats:
    corners = _CYLINDER_SKETCH if obstacle.shape is UNIT_CYLINDER else obstacle.shape.corners
    corners = (corners @ obstacle.matrix.T + obstacle.centre)[:, :2]
    return closed(corners[ConvexHull(corners, qhull_options="QJ").vertices])


def _faces(meshes: list[SceneObstacle], path: HullPath, focus: Floats) -> list[Floats]:
    """A whole map from above would hide the flight, so only the faces near it are drawn."""
    faces = np.empty((0, 3, 3))
    for near, _ in path.faces_near(meshes, _MESH_REACH):
        faces = np.concatenate([faces, near])
        if len(faces) > MAX_FACES:
            faces = faces[np.argsort(np.linalg.norm(faces.mean(axis=1) - focus, axis=1))[:MAX_FACES]]
    anticlockwise = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])[:, 2] >= 0
    return [closed(face) for face in np.where(anticlockwise[:, None, None], faces, faces[:, ::-1])[:, :, :2]]
