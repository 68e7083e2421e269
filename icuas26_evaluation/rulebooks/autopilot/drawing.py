"""An episode's picture."""

import numpy as np
from scipy.spatial import ConvexHull

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.clearance import Track
from icuas26_evaluation.rulebooks.autopilot.episode import PAD_RADIUS, Episode
from icuas26_evaluation.rulebooks.autopilot.shapes import Obstacle, ring
from icuas26_evaluation.rulebooks.plotting import Drawing, Mark, draw

MAX_FACES = 15_000
_MESH_REACH = 3.0


def draw_episode(title: str, episode: Episode) -> str:
    flight, closest, flown = episode.flight, episode.closest, slice(episode.last_step + 1)
    caption = f"{episode.outcome} at {episode.time:.2f} s, score {episode.score.score:.3f}"
    mark = None
    if closest:
        label = "closest point" if closest.distance else "contact"
        mark = Mark(label, float(flight.times[closest.step]), flight.positions[closest.step], closest.point)
        caption += f"; {closest.distance:.3f} m from {closest.obstacle} at {mark.time:.2f} s"
    track = Track(flight.positions[flown], flight.angles[flown])
    shown = [obstacle for obstacle in flight.scene.obstacles if not _is_floor(obstacle, track)]
    solids = [_outline(obstacle) for obstacle in shown if obstacle.shape.solid]
    meshes = [obstacle for obstacle in shown if not obstacle.shape.solid]
    drawing = Drawing(
        title=title,
        caption=caption,
        axes=("x (m)", "y (m)"),
        times=flight.times[flown],
        path=track.positions,
        obstacles=solids + _faces(meshes, track, mark.drone if mark else track.positions[-1]),
        mark=mark,
        guide=("pad's track", flight.pads[flown, :2]) if flight.scene.moving_platform else None,
        pad=_closed(ring(48)) * PAD_RADIUS + flight.pads[episode.last_step, :2],
    )
    return draw(drawing, frame_obstacles=False)


def _is_floor(obstacle: Obstacle, track: Track) -> bool:
    """What lies under the whole flight would only fill the picture."""
    (low, high), flown = obstacle.bounds, track.positions
    return bool(((flown[:, :2] >= low[:2]) & (flown[:, :2] <= high[:2])).all() and flown[:, 2].min() >= high[2])


def _closed(outline: Floats) -> Floats:
    return np.array([*outline, outline[0]])


def _outline(obstacle: Obstacle) -> Floats:
    corners = obstacle.triangles().reshape(-1, 3)[:, :2]
    return _closed(corners[ConvexHull(corners, qhull_options="QJ").vertices])


def _faces(meshes: list[Obstacle], track: Track, focus: Floats) -> list[Floats]:
    """A whole map from above would hide the flight, so only the faces near it are drawn."""
    faces = np.empty((0, 3, 3))
    for mesh in meshes:
        faces = np.concatenate([faces, track.faces_near(mesh, _MESH_REACH)])
        if len(faces) > MAX_FACES:
            faces = faces[np.argsort(np.linalg.norm(faces.mean(axis=1) - focus, axis=1))[:MAX_FACES]]
    anticlockwise = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])[:, 2] >= 0
    return [_closed(face) for face in np.where(anticlockwise[:, None, None], faces, faces[:, ::-1])[:, :, :2]]
