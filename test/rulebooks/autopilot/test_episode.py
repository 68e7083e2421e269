import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from icuas26_evaluation.world.maps.mesh_file import stl_bytes

X, Y, Z, ROLL, PITCH, VX, VZ, PAD_X = 1, 2, 3, 4, 5, 7, 9, 10
WALL_OBJ = "o wall\nv 4 0 -1\nv 6 0 -1\nv 6 0 1\nv 4 0 1\nvn 0 1 0\nf 1//1 2//1 -2//1 -1//1\n"


def box(centre, size=(1, 1, 1), **more):
    return {"shape": "box", "centre": list(centre), "size": list(size), **more}


def ending(result):
    return result["outcome"], round(result["time"], 6)


def test_a_landing_takes_25_steps_and_they_count(judge, rows):
    assert ending(judge(rows)) == ("LANDED", 6.5)
    assert ending(judge(rows[:326])) == ("LANDED", 6.5)
    short = judge(rows[:325])
    assert (*ending(short), short["score"]) == ("unfinished", 6.48, 0.01)


@pytest.mark.parametrize(
    ("column", "value"), [(VZ, -0.51), (VX, 0.61), (ROLL, 0.27), (PITCH, -0.27), (Z, 1.03)]
)
def test_one_unsteady_step_restarts_the_dwell(judge, rows, column, value):
    rows[310, column] = value
    assert ending(judge(rows)) == ("LANDED", 6.7)


def test_resting_beside_the_pad_is_no_landing(judge, rows):
    rows[260:, Y] = 0.61
    assert judge(rows)["outcome"] == "unfinished"


def test_a_touch_that_has_not_yet_slowed_the_drone_is_felt_a_step_later(judge, rows):
    rows[251:302, VZ] = -0.4
    assert ending(judge(rows)) == ("LANDED", 6.52)


def test_any_contact_with_a_moving_pad_wins(judge, rows):
    rows[:, PAD_X] = 10 + (rows[:, 0] - 6)
    rows[301, VZ] = -2
    assert ending(judge(rows, moving_platform=True)) == ("LANDED", 6.02)
    rows[:, PAD_X:] = 10, 0, 2.1  # so the drone flies into its side
    assert ending(judge(rows, moving_platform=True)) == ("LANDED", 4.68)


def test_the_order_within_a_step_is_collision_landing_tilt_timeout(judge, rows):
    rows[301, ROLL] = 1.05
    under_pad = [box((10, 0, 0.9), (0.2, 0.2, 0.2))]
    assert ending(judge(rows, horizon=6.02, moving_platform=True, obstacles=under_pad)) == (
        "OBSTACLE_COLLISION",
        6.02,
    )
    assert ending(judge(rows, horizon=6.02, moving_platform=True)) == ("LANDED", 6.02)
    assert ending(judge(rows, horizon=6.02)) == ("TILT", 6.02)
    assert ending(judge(rows, horizon=6)) == ("TIMEOUT", 6)


def test_nothing_after_the_end_counts(judge, rows):
    rows[340:, Z] = 5
    rows[345:, ROLL] = 2
    result = judge(rows, obstacles=[box((10, 0, 5))])
    assert (*ending(result), result["min_clearance"]) == ("LANDED", 6.5, 1.0)


def test_the_ground_is_a_collision_but_no_clearance(judge, rows):
    rows[100:110, Z] = 0.02
    assert judge(rows)["min_clearance"] == 1.0
    rows[105, Z] = 0.013
    result = judge(rows)
    assert (*ending(result), result["closest"]["obstacle"]) == (
        "OBSTACLE_COLLISION",
        2.1,
        "the ground",
    )
    assert judge(rows, ground_half_width=3)["outcome"] == "LANDED"


def test_an_open_map_with_terrain_has_no_plane(judge, rows, tmp_path):
    (tmp_path / "wall.obj").write_text(WALL_OBJ)
    rows[100:110, Z] = -0.5
    terrain = [{"shape": "mesh", "file": "wall.obj", "centre": [0, 9, 0]}]
    assert judge(rows, environment="open", obstacles=terrain)["outcome"] == "LANDED"
    assert judge(rows, environment="open")["outcome"] == "OBSTACLE_COLLISION"


@pytest.mark.parametrize(
    ("obstacle", "clearance"),
    [
        (box((5, 1, 2)), 0.44),
        (box((5, 0, 3)), 0.4875),
        (box((5, 1, 2), yaw_rad=np.pi / 4), 0.94 - 0.5**0.5),
        ({"shape": "cylinder", "centre": [5, 1, 2], "radius": 0.3, "height": 4}, 0.64),
        ({"shape": "cylinder", "centre": [5, 0, 0.7], "radius": 2, "height": 1.4}, 0.5875),
        ({"shape": "mesh", "file": "wall.obj", "centre": [0, 0.5, 2]}, 0.44),
        ({"shape": "mesh", "file": "wall.obj", "centre": [0, 0, 1], "scale": 0.5}, 0.4875),
        ({"shape": "mesh", "file": "spike.stl"}, 0.2875),
    ],
)
def test_clearance_runs_from_the_hull(judge, rows, tmp_path, obstacle, clearance):
    (tmp_path / "wall.obj").write_text(WALL_OBJ)
    (tmp_path / "spike.stl").write_bytes(
        stl_bytes(np.array([[5.013, 0.007, 1.7], [5, 0.1, 0], [5, -0.1, 0]]))
    )
    result = judge(rows, obstacles=[obstacle])
    assert result["min_clearance"] == pytest.approx(clearance, abs=2e-4)
    assert result["safety_term"] == pytest.approx((clearance - 0.2) / 0.8, abs=3e-4)


def test_the_closest_point_says_when_and_where(judge, rows):
    closest = judge(
        rows, obstacles=[box((3, 1.4, 2)), box((5, 1, 2), yaw_rad=np.pi / 4, name="mast")]
    )["closest"]
    assert (closest["time"], closest["position"], closest["obstacle"]) == (2.5, [5, 0, 2], "mast")


@pytest.mark.parametrize("seed", range(8))
def test_a_tilted_hull_agrees_with_convex_optimisation(judge, rows, seed):
    random = np.random.RandomState(seed)
    angles, size, turn = (
        random.uniform(-1, 1, 3),
        random.uniform(0.05, 0.5, 3),
        Rotation.random(random_state=seed),
    )
    direction = random.normal(size=3)
    offset = direction / np.linalg.norm(direction) * 0.6
    rows[1:, X : Z + 1], rows[1:, ROLL : ROLL + 3] = (5, 0, 2), angles
    rows[0, X : Z + 1] = rows[1, X : Z + 1] - 4 * offset
    obstacle = box(rows[1, X : Z + 1] + offset, size, quaternion=list(turn.as_quat()))
    hull = Rotation.from_euler("ZYX", angles[::-1])
    best = minimize(
        lambda v: np.linalg.norm(hull.apply(v[:3]) - turn.apply(v[3:]) - offset),
        np.zeros(6),
        bounds=[(-1, 1), (-1, 1), (-0.0125, 0.0125), *((-side / 2, side / 2) for side in size)],
        constraints={"type": "ineq", "fun": lambda v: 0.06**2 - v[0] ** 2 - v[1] ** 2},
        tol=1e-12,
    )
    measured = judge(rows[:2], obstacles=[obstacle], ground_half_width=0)["min_clearance"]
    assert measured == pytest.approx(best.fun, abs=1e-4)


def test_contact_is_within_two_millimetres(judge, rows):
    assert judge(rows, obstacles=[box((5, 0.563, 2))])["outcome"] == "LANDED"
    result = judge(rows, obstacles=[box((5, 0.561, 2))])
    assert (result["outcome"], result["min_clearance"], result["score"]) == (
        "OBSTACLE_COLLISION",
        0,
        0.01,
    )


def test_passing_through_a_sheet_between_steps_is_a_collision(judge, rows):
    rows[100:, Z] -= 0.2
    assert ending(judge(rows, obstacles=[box((4, 0, 1.9), (1, 1, 0.001))])) == (
        "OBSTACLE_COLLISION",
        2.0,
    )


def test_starting_inside_a_box_is_a_collision(judge, rows):
    assert ending(judge(rows, obstacles=[box((0, 0, 0), (50, 50, 50))])) == (
        "OBSTACLE_COLLISION",
        0.02,
    )


@pytest.mark.parametrize(("environment", "clearance"), [("city", 0.94), ("forest", 0.54)])
def test_the_start_is_excused_until_the_safe_distance(judge, rows, environment, clearance):
    rows[:, X] += 1e-5 * (rows[:, 0] > 0)
    behind = [box((-0.6, 0, 2))]
    result = judge(rows, environment=environment, obstacles=behind)
    assert result["min_clearance"] == pytest.approx(min(clearance + 0.1, 1), abs=1e-4)
    rows[100, X] = 0.3  # and a return to it is not
    assert judge(rows, environment=environment, obstacles=behind)["min_clearance"] == pytest.approx(
        0.34, abs=1e-4
    )


@pytest.mark.parametrize(
    ("environment", "thickness", "clearance"),
    [("warehouse", 0.1, 1.0), ("warehouse", 0.2, 0.3), ("mountain", 0.1, 0.3)],
)
def test_the_thin_floor_under_a_low_pad_is_excused(judge, rows, environment, thickness, clearance):
    rows[:, Z] -= 0.5
    floor = box((10, 0, 0.2 - thickness / 2), (30, 30, thickness))
    result = judge(
        rows, environment=environment, start=[0, 0, 1.5], goal=[10, 0, 0.5], obstacles=[floor]
    )
    assert (result["outcome"], result["min_clearance"]) == ("LANDED", pytest.approx(clearance))


def test_a_sparse_recording_is_filled_in(judge, rows):
    result = judge(rows[::25], obstacles=[box((4.5, 0.5, 2), (0.1, 0.1, 0.1))])
    assert result["min_clearance"] == pytest.approx(0.39, abs=1e-4)
    assert "0.5 s apart" in result["notes"][0]


def test_a_flight_that_never_stepped_scores_nothing(judge, rows):
    result = judge(rows[:1])
    assert (result["outcome"], result["score"]) == ("unfinished", 0)


def test_a_crowd_of_obstacles_gives_the_nearest_one_by_name(judge, rows):
    random = np.random.RandomState(0)
    places = np.column_stack(
        [random.uniform(2, 8, 3000), random.uniform(0.6, 1.2, 3000), np.full(3000, 2)]
    )
    crowd = [box(place, (0.2, 0.2, 3)) for place in places]
    crowd.insert(1700, box((5, 0.66, 2), (0.5, 0.5, 0.5), name="culprit"))
    result = judge(rows, obstacles=crowd)
    assert (result["min_clearance"], result["closest"]["obstacle"]) == (
        pytest.approx(0.35, abs=1e-4),
        "culprit",
    )


def test_an_excused_floor_hides_no_other_obstacle(judge, rows):
    rows[:, Z] -= 0.5
    floor, post = (
        box((10, 0, 0.15), (30, 30, 0.1)),
        box((10, 0.76, 0.3), (0.2, 0.2, 0.6), name="post"),
    )
    result = judge(rows, start=[0, 0, 1.5], goal=[10, 0, 0.5], obstacles=[floor, post])
    assert (result["min_clearance"], result["closest"]["obstacle"]) == (
        pytest.approx(0.6, abs=1e-4),
        "post",
    )
