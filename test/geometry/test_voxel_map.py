import numpy as np
import pytest

from icuas26_evaluation import VoxelMap
from support.paths import REAL_DATA, needs_real_data
from support.real_geometry import REAL_WORLDS, real_world
from support.shapes import voxels_of

FLOOR = (-5, -5, 0, 5, 5, 0.1)
WALL = (1, -2, 0, 1.5, 2, 3)


def scattered(seed, shape, count):
    """A map of single voxels and small blocks, and the low corners of its voxels."""
    random = np.random.RandomState(seed)
    occupied = np.zeros(shape, dtype=bool)
    for corner in random.randint(0, shape, (count, 3)):
        occupied[tuple(map(slice, corner, corner + random.randint(1, 4, 3)))] = True
    occupied[:, :, 0] |= seed % 2 == 1
    origin = np.array([-1.75, 0.5, -0.25])
    return VoxelMap(occupied, origin, 0.25), origin + 0.25 * np.argwhere(occupied)


def crosses(start, end, lows, side):
    at_faces = (np.stack([lows, lows + side]) - start) / (end - start)
    return (
        np.maximum(at_faces.min(axis=0).max(axis=1), 0)
        < np.minimum(at_faces.max(axis=0).min(axis=1), 1)
    ).any()


@needs_real_data
@pytest.mark.parametrize("name", REAL_WORLDS)
def test_matches_the_reference_answers(name):
    voxels = real_world(name).voxels
    segments, points = (
        np.loadtxt(REAL_DATA / "geometry" / f"{name}_{kind}.csv", delimiter=",", skiprows=1)
        for kind in ("segments", "points")
    )
    assert (voxels.blocked(segments[:, :3], segments[:, 3:6]) == segments[:, 6]).all()
    assert (voxels.blocked(segments[:, 3:6], segments[:, :3]) == segments[:, 6]).all()
    assert voxels.clearance(points[:, :3]) == pytest.approx(points[:, 3], abs=1e-5)


@needs_real_data
def test_real_floors():
    assert [real_world(name).voxels.floor_top for name in REAL_WORLDS] == [0.15, 0.625, 0.35, 0.0]


@pytest.mark.parametrize(
    ("seed", "shape", "count"),
    [(0, (9, 7, 5), 8), (1, (33, 18, 11), 40), (2, (150, 131, 45), 400), (4, (310, 270, 70), 900)],
)
def test_agrees_with_brute_force_inside_and_outside_the_map(seed, shape, count):
    voxels, lows = scattered(seed, shape, count)
    low, high = np.array(voxels.extent)
    starts, ends = np.random.RandomState(seed).uniform(low - 1, high + 1, (2, 200, 3))
    expected = [crosses(start, end, lows, 0.25) for start, end in zip(starts, ends, strict=True)]
    assert 10 < sum(expected) < 190
    assert voxels.blocked(starts, ends).tolist() == expected
    above = lows[lows[:, 2] + 0.125 > 0.3]
    nearest = [
        np.linalg.norm(np.clip(point, above, above + 0.25) - point, axis=1).min()
        for point in starts
    ]
    assert voxels.clearance(starts) == pytest.approx(nearest, abs=1e-12)


def test_direction_does_not_matter_even_along_faces_and_through_corners():
    voxels, _ = scattered(1, (12, 12, 8), 15)
    starts, ends = (
        np.random.RandomState(0).randint(-2, 14, (2, 20_000, 3)) * 0.25 + voxels.extent[0]
    )
    forward = voxels.blocked(starts, ends)
    assert 0.1 < forward.mean() < 0.9
    assert (forward == voxels.blocked(ends, starts)).all()


def test_no_line_slips_through_a_wall_of_voxels_that_share_only_edges():
    voxels = VoxelMap(np.eye(8, dtype=bool)[:, :, None].repeat(8, axis=2), (0, 0, 0), 1.0)
    assert voxels.blocked([(2, 6, 4.5), (1.5, 4.5, 1.5)], [(6, 2, 4.5), (4.5, 1.5, 4.5)]).all()


def test_ending_on_a_face_is_not_passing_through():
    voxels = voxels_of([WALL], 0.5)
    assert not voxels.blocked(
        [(0, 0.1, 1.1), (3, 0.1, 1.1)], [(1, 0.1, 1.2), (1.5, 0.1, 1.0)]
    ).any()


def test_wild_coordinates():
    voxels = voxels_of([FLOOR, WALL])
    here = (0, 0.05, 1.05)
    through = [
        (here, (1e30, 0.05, 1.05)),
        ((-1e30, 0.05, 1.05), (1e30, 0.05, 1.05)),
        ((1e30, 0, -1e20), here),
    ]
    clear = [
        (here, (-1e30, 0, 1)),
        (here, (0, 0, 1e300)),
        ((1e30,) * 3, (1e30,) * 3),
        ((-1e30, 0, 1), here),
    ]
    clear += [(here, (bad, 0, 1)) for bad in (np.nan, np.inf, -np.inf)]
    assert voxels.blocked(*zip(*through, strict=True)).all()
    assert not voxels.blocked(*zip(*clear, strict=True)).any()
    assert voxels.clearance([(1e30, 0, 0), (np.nan, 0, 0), (0, np.inf, 0)]) == pytest.approx(
        [1e30, np.nan, np.nan], nan_ok=True
    )


def test_clearance_counts_voxels_by_their_centre():
    voxels = voxels_of([FLOOR, (2, 2, 0, 3, 3, 0.4)], 0.2)
    assert voxels.clearance([(2.5, 2.5, 1)]) == [np.inf]
    assert voxels.clearance([(2.5, 2.5, 1)], above_z=0.29) == pytest.approx([0.6])
    assert voxels.clearance([(0, 0, 1), (0, 0, 0.1)], above_z=-np.inf) == pytest.approx([0.8, 0])


def test_shapes_are_checked():
    voxels = voxels_of([WALL])
    assert voxels.blocked([], []).shape == voxels.clearance([]).shape == (0,)
    with pytest.raises(ValueError, match="2 starts but 1 ends"):
        voxels.blocked(np.zeros((2, 3)), np.zeros((1, 3)))
    with pytest.raises(ValueError, match=r"\(n, 3\)"):
        voxels.clearance(np.zeros((3, 2)))


@pytest.mark.parametrize(
    ("boxes", "top"),
    [
        pytest.param([FLOOR], 0.1, id="floor alone"),
        pytest.param([(-5, -5, -2, 5, 5, 1.5), WALL], 1.5, id="thick"),
        pytest.param([FLOOR, (-5, -5, 0.5, 5, 5, 0.6), WALL], 0.6, id="hollow"),
        pytest.param([FLOOR, WALL, (-5, -5, 3, 5, 5, 3.1)], 0.1, id="under a ceiling"),
        pytest.param([FLOOR, (-5, -5, 0, 3, 5, 2)], 0.1, id="mostly built over"),
        pytest.param([(-5, -5, -0.3, 5, 5, -0.1), WALL], -0.1, id="below zero"),
        pytest.param([WALL], 0.0, id="a lone wall"),
        pytest.param([WALL, (-4, -4, 0, -3, -3, 0.5)], 0.0, id="no floor"),
        pytest.param([(-5, -5, 2, 5, 5, 2.2)], 0.0, id="a roof alone"),
    ],
)
def test_floor_top(boxes, top):
    assert voxels_of(boxes).floor_top == top


def test_boxes_are_the_obstacles_above_the_floor():
    assert voxels_of([FLOOR, WALL]).boxes().tolist() == [[1, -2, 0.1, 1.5, 2, 3]]
    assert voxels_of([FLOOR]).boxes().shape == (0, 6)


@pytest.mark.parametrize("most", [20, 1000])
def test_boxes_cover_every_obstacle_and_are_exact_when_enough(most):
    voxels, lows = scattered(1, (33, 18, 11), 60)
    centres, boxes = lows[lows[:, 2] >= voxels.floor_top] + 0.125, voxels.boxes(most)
    assert len(boxes) <= most
    assert (
        ((centres[:, None] > boxes[:, :3]) & (centres[:, None] < boxes[:, 3:]))
        .all(axis=2)
        .sum(axis=1)
        == 1
    ).all()
    assert ((boxes[:, 3:] - boxes[:, :3]).prod(axis=1).sum() == len(centres) * 0.25**3) == (
        most == 1000
    )
