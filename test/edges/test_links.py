import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from icuas26_evaluation.edges.links import LinkFinder, LinkState, pairs
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.model import Pad, Rectangle, World
from support.paths import REPO, needs_real_data
from support.real_geometry import real_world
from support.shapes import world_of

FLOOR = (-5, -5, 0, 5, 5, 0.1)
WALL = (1, -2, 0, 1.5, 2, 3)
PAD = Pad(Rectangle(0.8, -0.15, 1.1, 0.15), 2.0, 11)


def find(world, *positions, **settings):
    return LinkFinder(world, Settings(**settings)).find(np.array(positions, dtype=float))


def test_obstruction_outranks_range_and_unheard_is_unknown():
    links = find(
        world_of([FLOOR, WALL]),
        (0, 0, 1),
        (-3, 0, 1),
        (-3.01, 0, 1),
        (4, 0, 1),
        (np.nan,) * 3,
        comm_range=3,
    )
    by_pair = dict(zip(zip(*pairs(5), strict=True), links.status, strict=True))
    assert [by_pair[0, other] for other in range(1, 5)] == [
        LinkState.VALID,
        LinkState.OUT_OF_RANGE,
        LinkState.OBSTRUCTED,
        LinkState.UNKNOWN,
    ]
    assert by_pair[1, 2] == LinkState.VALID
    assert links.length[:4] == pytest.approx([3, 3.01, 4, np.nan], nan_ok=True)
    assert (np.isnan(links.blocked_at) == (links.status != LinkState.OBSTRUCTED)).all()


def test_without_a_map_only_range_counts():
    world = World("empty", Rectangle(-1, -1, 1, 1))
    links = find(world, (0, 0, 0), (70, 0, 0), (1e30, 0, 0), (np.inf, 0, 0))
    assert links.status.tolist() == [
        LinkState.VALID,
        LinkState.OUT_OF_RANGE,
        LinkState.UNKNOWN,
        LinkState.OUT_OF_RANGE,
        LinkState.UNKNOWN,
        LinkState.UNKNOWN,
    ]
    assert links.anchors[0].tolist() == [0, 0, 0.25]
    assert find(world, (0, 0, 0)).status.shape == (0,)


@pytest.mark.parametrize(("floor_top", "lifted"), [(0.1, 0.25), (0.6, 0.601)])
def test_nodes_are_lifted_off_the_floor(floor_top, lifted):
    positions = np.array([(0, 0, -0.026), (4, 4, 0), (2, 0, 1)])
    links = LinkFinder(world_of([(*FLOOR[:5], floor_top)]), Settings()).find(positions)
    assert links.anchors[:, 2] == pytest.approx([lifted, lifted, 1])
    assert (links.status == LinkState.VALID).all()
    assert positions[0, 2] == -0.026


def test_links_are_symmetric_and_blocked_on_a_voxel():
    world = world_of([FLOOR, WALL, (-3, -3, 0, -2, -2, 2)])
    positions = np.random.RandomState(0).uniform((-8, -8, 0), (8, 8, 4), (60, 3)).round(1)
    forward, backward = find(world, *positions), find(world, *positions[::-1])
    sources, targets = pairs(60)
    table = np.zeros((60, 60), dtype=int)
    table[59 - targets, 59 - sources] = backward.status
    assert (table[sources, targets] == forward.status).all()
    cut = forward.status == LinkState.OBSTRUCTED
    starts, ends = forward.anchors[sources[cut]], forward.anchors[targets[cut]]
    assert cut.sum() > 100
    assert (
        world.voxels.clearance(starts + forward.blocked_at[cut, None] * (ends - starts), 0).max()
        < 1e-9
    )


def test_only_a_uav_in_a_zone_and_in_a_voxel_links_from_the_pad():
    world = world_of([FLOOR, WALL], [PAD])
    positions = [
        (1.05, 0.1, 1.9),
        (0.85, 0.1, 1.9),
        (1.05, 0.1, 1.6),
        (1.05, 0.5, 1.9),
        (1.05, 0.1, 1.9),
    ]
    assert find(world, *positions, num_robots=4).anchors == pytest.approx(
        np.array([PAD.centre, *positions[1:]])
    )


def test_a_pad_whose_centre_is_in_a_voxel_still_links():
    world = world_of(
        [FLOOR, WALL], [replace(PAD, square=Rectangle(0.9, -0.15, 1.2, 0.15))], resolution=0.5
    )
    assert find(world, (1.05, 0, 1.9), (-3, 0, 1)).status == [LinkState.VALID]


@needs_real_data
def test_no_real_pad_cuts_off_a_uav_that_rests_on_it():
    world = real_world("icuas26_1")
    finder = LinkFinder(world, Settings(num_robots=1))
    assert len(world.pads) == 9
    for pad in world.pads:
        centre = np.array(pad.centre)
        outward = (centre - world.markers[pad.marker_id]) * (1, 1, 0)
        partner = centre + 0.6 * outward / np.linalg.norm(outward)
        for offset in np.mgrid[-0.15:0.15:16j, -0.15:0.15:16j, -0.125:0.2:3j].reshape(3, -1).T:
            assert finder.find(np.array([centre + offset, partner])).status == [LinkState.VALID], (
                pad,
                offset,
            )


def test_the_constants_load_without_the_compiler():
    modules = "icuas26_evaluation.edges.links, icuas26_evaluation.edges.proximity"
    code = (
        f"import sys, {modules}; print(sorted({{'numba', 'scipy', 'octomap'}} & set(sys.modules)))"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", code], cwd=REPO, capture_output=True, check=True
        ).stdout
        == b"[]\n"
    )


def test_a_uav_in_a_nook_of_its_pad_links_from_the_centre():
    world = world_of([FLOOR, (1.1, -2, 0, 1.5, 2, 3), (1, -0.1, 1.9, 1.1, 0.1, 2.1)], [PAD])
    assert find(world, (1.09, 0.12, 2)).anchors[0] == pytest.approx(PAD.centre)
