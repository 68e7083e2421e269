"""OpenCV's detector reads the images as the competition's does, with its default parameters."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from icuas26_evaluation.practice.simulation.images import OPTICAL_AXES, Renderer, marker_axes
from icuas26_evaluation.world.markers import Marker
from support.detector import detect

pytestmark = pytest.mark.slow

PLACE = np.array([0.0, 0.0, 1.5])
WALL = [[(0, -3, 0), (0, 3, 0), (0, 0, 9)]]
LEVEL = np.eye(3)


def renderer(triangles=WALL, place=PLACE, normal=(-1, 0, 0)):
    return Renderer(np.array(triangles, dtype=float), {11: Marker(place, normal)}, 0.03, 87)


def test_markers_at_two_metres_are_placed_within_five_centimetres():
    random, scene, errors = np.random.default_rng(0), renderer(), []
    for _ in range(100):
        bearing = Rotation.from_euler("ZY", random.uniform([-0.6, -0.2], [0.6, 0.2]))
        body = (bearing * Rotation.from_euler("ZYX", random.uniform(-0.4, 0.4, 3))).as_matrix()
        position = PLACE - bearing.apply([2.0, 0.0, 0.0])
        seen, _ = detect(scene.image(position, body)).get(11, (np.zeros(3), None))
        errors.append(np.linalg.norm(position + body @ OPTICAL_AXES @ seen - PLACE))
    # The detector's corners are whole pixels, and one pixel of the marker's side is 9 cm.
    assert np.median(errors) < 0.02
    assert np.mean(np.less(errors, 0.05)) >= 0.93


def test_the_detector_finds_the_axes_that_we_publish():
    _, axes = detect(renderer().image(PLACE - (0.6, 0.3, 0.1), LEVEL))[11]
    assert OPTICAL_AXES @ axes == pytest.approx(marker_axes(np.array([-1.0, 0, 0])), abs=0.05)


@pytest.mark.parametrize(
    ("scene", "is_seen"),
    [
        ({}, True),
        ({"place": (0.02, 0, 1.5)}, True),
        ({"normal": (0, 0, 0)}, True),
        ({"place": (0.1, 0, 1.5)}, False),
        ({"normal": (1, 0, 0)}, False),
        ({"triangles": [[(-1, 0, 0), (-1, 0, 9), (-1, 3, 0)]]}, False),  # hides half of it
        ({"triangles": [[(-9, -9, 0), (-9, 9, 0), (-1, 0, 1.0)]]}, True),  # ends behind the camera
        ({"triangles": [[(-9, -9, 0), (-9, 9, 0), (0, 0, 1.8)]]}, False),
    ],
)
def test_obstacles_hide_a_marker(scene, is_seen):
    assert (11 in detect(renderer(**scene).image(PLACE - (2, 0, 0), LEVEL))) == is_seen
