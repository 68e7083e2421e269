from dataclasses import replace

import numpy as np
import pytest

from icuas26_evaluation.edges.proximity import Approaches, Call, Proximity
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.model import Pad, Rectangle, World
from support.paths import needs_real_data
from support.real_geometry import real_world
from support.shapes import mesh_of, voxels_of, world_of

FLOOR = (-5, -5, -0.1, 5, 5, 0)
PILLAR = (1.08, -1, 0, 3, 1, 3)
"""Its voxels start at x = 1."""
SHELF = (0.8, -0.1501, 1.825, 1.1, 0.1501, 1.875)
PAD = Pad(Rectangle(0.78, -0.15, 1.08, 0.15), 2.0, 11)
ARENA = world_of([FLOOR, PILLAR])
WITH_PAD = replace(ARENA, pads=(PAD,), mesh=mesh_of([FLOOR, PILLAR, SHELF]))
BOTH_RULES = pytest.mark.parametrize("geometry", ["mesh", "octomap"])


def judge(world, start, end=None, **settings):
    rows = Proximity(world, Settings(**settings)).check([start], [end or start])
    return Approaches(*(column[0] for column in rows))


def test_a_crash_carries_its_evidence():
    found = judge(ARENA, (0, 0.2, 1), (0.95, 0.2, 1))
    assert found[:5] == pytest.approx((Call.COLLISION, 0.13, 0.05, 0.13, 0.15))
    assert [*found.position, *found.nearest] == pytest.approx([0.95, 0.2, 1, 1.08, 0.2, 1])


def test_the_mesh_clears_a_voxel_alarm():
    assert judge(ARENA, (0.9, 0, 1))[:4] == pytest.approx((Call.NEAR_MISS, 0.18, 0.1, 0.18))
    for voxels_alone in (
        judge(ARENA, (0.9, 0, 1), collision_geometry="octomap"),
        judge(replace(ARENA, mesh=None), (0.9, 0, 1)),
    ):
        assert voxels_alone[:4] == pytest.approx((Call.COLLISION, 0.1, 0.1, np.nan), nan_ok=True)


def test_a_surface_that_the_map_lacks_is_still_an_obstacle():
    world = replace(ARENA, mesh=mesh_of([FLOOR, PILLAR, (0, 0, 1, 1.1, 0.02, 1.02)]))
    assert judge(world, (0.2, 0.1, 1))[:3] == pytest.approx((Call.COLLISION, 0.08, 0.8))


@pytest.mark.parametrize(("geometry", "clearance"), [("mesh", 41.08), ("octomap", 41)])
def test_clearance_has_no_bound_and_ignores_the_floor(geometry, clearance):
    assert judge(ARENA, (-40, 0, 0.01), collision_geometry=geometry)[:2] == pytest.approx(
        (Call.CLEAR, clearance)
    )
    assert judge(world_of([FLOOR]), (0, 0, 0), collision_geometry=geometry)[:2] == (
        Call.CLEAR,
        np.inf,
    )


def test_a_world_with_no_map():
    assert judge(World("empty", ARENA.base, (PAD,)), (0.5, 0.5, 0.5), (1, 0, 2))[:2] == (
        Call.CLEAR,
        np.inf,
    )


@BOTH_RULES
def test_passing_through_between_two_clear_poses(geometry):
    world = world_of([FLOOR, (1, -1, 0, 1.01, 1, 3)])
    assert judge(world, (0.7, 0, 1), (1.4, 0, 1), collision_geometry=geometry)[:2] == (
        Call.COLLISION,
        0,
    )


@BOTH_RULES
@pytest.mark.parametrize("floor_top", [0, 0.3, 0.55, 1.2])
def test_any_floor_is_harmless_but_a_pillars_foot_is_not(geometry, floor_top):
    world = world_of([(*FLOOR[:5], floor_top), (1, -1, floor_top, 1.2, 1, 3)])
    assert judge(world, (0, 0, -0.03), (0, 0, 2), collision_geometry=geometry).call == Call.CLEAR
    found = judge(world, (0.7, 0, 0.02), (1.5, 0, 0.02), collision_geometry=geometry)
    assert (found.call, found.clearance, found.position[2]) == (Call.COLLISION, 0, 0.02)


@BOTH_RULES
def test_only_the_low_part_of_a_climb_is_lifted(geometry):
    world = world_of([FLOOR, (-0.1, -1, 0.5, 0, 1, 0.6), PILLAR])
    assert (
        judge(world, (-0.8, 0, -0.1), (0.8, 0, 0.6), collision_geometry=geometry).clearance > 0.19
    )


@BOTH_RULES
def test_what_is_below_min_obstacle_z_is_no_obstacle(geometry):
    world = world_of([FLOOR, (1, 1, 0, 2, 2, 0.3)])
    assert judge(world, (1.5, 1.5, 0.35), collision_geometry=geometry).call == Call.CLEAR
    assert (
        judge(world, (1.5, 1.5, 0.35), collision_geometry=geometry, min_obstacle_z=0.2).call
        == Call.COLLISION
    )


@pytest.mark.parametrize("mirrored", [False, True])
def test_deep_inside_a_solid_whose_voxels_are_a_shell(mirrored):
    shell = [
        (1, -1, 0, 1.1, 1, 3),
        (2.9, -1, 0, 3, 1, 3),
        (1, -1, 0, 3, -0.9, 3),
        (1, 0.9, 0, 3, 1, 3),
    ]
    world = replace(
        ARENA,
        voxels=voxels_of([FLOOR, *shell]),
        mesh=Mesh(ARENA.mesh.triangles[:, :: 1 - 2 * mirrored]),
    )
    # The second point lies under the edge that the two triangles of the top share.
    assert judge(world, (2, 0.3, 1))[:2] == judge(world, (2.04, 0, 1))[:2] == (Call.COLLISION, 0)
    assert judge(world, (2, 0.3, 4)).call == Call.CLEAR


def test_deep_inside_voxels_whose_mesh_has_a_hole():
    assert judge(replace(ARENA, mesh=Mesh(ARENA.mesh.triangles[:-2])), (2, 0, 1))[:2] == (
        Call.COLLISION,
        0,
    )


def test_a_cracked_building_that_hovers_in_the_maps_thick_floor_is_solid():
    building = mesh_of([(1, -2, 0.49, 4, 2, 9)]).triangles[np.r_[:8, 10:12]]
    building[0, 0, 1] += 0.005
    voxels = voxels_of([(*FLOOR[:5], 0.6), (1, -2, 0, 1.1, 2, 9)])
    world = replace(ARENA, voxels=voxels, mesh=Mesh(building))
    assert judge(world, (2, 0, 4)).call == Call.COLLISION
    assert (
        judge(world, (0.5, 0, 0.1), (2, 0, 0.1)).call
        == judge(world, (2, 0, 0.1), (0.5, 0, 0.1)).call
        == Call.COLLISION
    )


def test_a_roof_or_a_hall_overhead_is_no_solid():
    hall = mesh_of([(-5, -5, 0, 5, 5, 4)]).triangles
    shed_without_a_wall = mesh_of([(-4, -4, 0, -2, -2, 2)]).triangles[2:]
    world = replace(ARENA, mesh=Mesh(np.vstack([ARENA.mesh.triangles, hall, shed_without_a_wall])))
    assert judge(world, (0, 0, 1)).call == judge(world, (-3, -3.2, 1)).call == Call.CLEAR
    assert judge(world, (2, 0, 1)).call == Call.COLLISION


@pytest.mark.parametrize("settings", [{"collision_radius": 0}, {"collision_method": "glitch"}])
@BOTH_RULES
def test_switched_off(settings, geometry):
    assert (
        judge(WITH_PAD, (0, 0, 2), (2, 0, 2), collision_geometry=geometry, **settings).call
        == Call.CLEAR
    )


@pytest.mark.parametrize(
    ("start", "end", "call", "threshold"),
    [
        pytest.param((0.95, 0, 9), (0.95, 0, 1.875), Call.CLEAR, 0.06, id="straight down"),
        pytest.param((0.95, 0.15, 1.85), None, Call.CLEAR, 0.06, id="an estimate inside the shelf"),
        pytest.param(
            (0.85, 1, 1.87),
            (0.85, 0, 1.87),
            Call.CLEAR,
            0.15,
            id="from the side at the shelf's height",
        ),
        pytest.param(
            (0.95, 0, 2.5), (1.03, 0, 2.5), Call.COLLISION, 0.06, id="the hull meets the pillar"
        ),
        pytest.param(
            (0.95, 0, 2),
            (0.95, 0.31, 2),
            Call.COLLISION,
            0.15,
            id="leaving the zone along the pillar",
        ),
        pytest.param(
            (0.95, -0.31, 2),
            (0.95, 0.29, 2),
            Call.COLLISION,
            0.15,
            id="entering the zone along the pillar",
        ),
        pytest.param(
            (0.85, 0, 1), (0.85, 0, 1.9), Call.COLLISION, 0.15, id="into the shelf from below"
        ),
    ],
)
def test_pad_zone(start, end, call, threshold):
    found = judge(WITH_PAD, start, end)
    assert (found.call, found.threshold) == (call, threshold)


def test_without_a_mesh_a_zone_is_exempt():
    world = replace(WITH_PAD, mesh=None)
    found = judge(world, (0.9, 0, 3), (1.05, 0, 1.8))
    assert (found.call, found.threshold) == (Call.CLEAR, 0)
    assert judge(world, (0.9, 0, 3), (0.9, 0, 1.69)).call == Call.COLLISION


def test_a_pad_on_a_roof():
    world = replace(ARENA, pads=(Pad(Rectangle(1.85, -0.15, 2.15, 0.15), 3.0, None),))
    assert judge(world, (2, 0, 4), (2, 0, 2.99)).call == Call.CLEAR
    assert judge(world, (2, 0.7, 4), (2, 0.7, 3.1)).call == Call.COLLISION


@BOTH_RULES
def test_a_row_depends_on_nothing_but_its_stretch(geometry):
    random = np.random.RandomState(0)
    starts = random.uniform((0, -1.5, -0.1), (1.5, 1.5, 3.3), (300, 3))
    ends = starts + random.normal(0, 0.2, starts.shape)
    starts[::50], ends[1::50], ends[2::50, 0], starts[3::50] = np.nan, np.inf, 1e30, -1e300
    starts.flags.writeable = False
    proximity = Proximity(WITH_PAD, Settings(collision_geometry=geometry))
    together = proximity.check(starts, np.asfortranarray(ends))
    for row in random.permutation(300):
        alone = proximity.check(starts[row], ends[row])
        assert [field.tobytes() for field in alone] == [field[row].tobytes() for field in together]
    assert not together.call[::50].any()


@BOTH_RULES
def test_a_stretch_is_as_bad_as_its_worst_pose(geometry):
    random, proximity = (
        np.random.RandomState(1),
        Proximity(WITH_PAD, Settings(collision_geometry=geometry)),
    )
    starts = random.uniform((0.3, -1.3, 0), (1.1, 1.3, 3.3), (400, 3))
    ends = starts + random.normal(0, 0.2, starts.shape)
    poses = np.linspace(starts, ends, 500).reshape(-1, 3)
    whole, sampled = proximity.check(starts, ends), proximity.check(poses, poses)
    assert 50 < (whole.call == Call.COLLISION).sum() < 350
    assert (whole.call == sampled.call.reshape(500, -1).max(axis=0)).all()


@needs_real_data
@BOTH_RULES
def test_landing_on_each_real_pad(geometry):
    world = real_world("icuas26_1")
    proximity = Proximity(world, Settings(collision_geometry=geometry))
    assert len(world.pads) == 9
    for pad in world.pads:
        centre = np.array(pad.centre)
        x, y, _ = (centre - world.markers[pad.marker_id]) / np.linalg.norm(
            centre - world.markers[pad.marker_id]
        )
        sideways = [(y, -x, 0), (-y, x, 0)] if geometry == "mesh" else []
        for way in np.array([(0, 0, 5), (x, y, 0), (x, y, 1), *sideways]):
            for drop in (0, 0.1, 0.125, 0.14):
                path = np.linspace(centre + 0.6 * way, centre, 20) - (0, 0, drop)
                assert (proximity.check(path[:-1], path[1:]).call != Call.COLLISION).all(), (
                    pad,
                    way,
                    drop,
                )


@needs_real_data
@pytest.mark.slow
@pytest.mark.parametrize("name", ["city_1", "city_1_small"])
def test_the_inside_of_every_real_building_is_a_crash(name):
    world = real_world(name)
    points = np.random.RandomState(0).uniform(*world.voxels.extent, (4000, 3)) * (1, 1, 0.3) + (
        0,
        0,
        1,
    )
    ways = (
        np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (1, 1, 1), (-1, -1, 1)])
        * 300
    )
    walled_in = np.all(
        [world.mesh.nearest(points, points + way).distance == 0 for way in ways], axis=0
    )
    found = Proximity(world, Settings()).check(points, points)
    assert walled_in.sum() > 200
    assert (found.call[walled_in] == Call.COLLISION).all()
    assert not (found.clearance[~walled_in] == 0).any()
