"""UAVs, walls, batteries, cameras and the AGV, against the generator's account of an arena."""

import math
from collections import deque
from dataclasses import astuple

import numpy as np
import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice import Action, SwarmEnv
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.shaping import Shaper
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.world.generation.generator import generate_arena
from support.paths import REAL_DATA, REPO, needs_real_data

ARENA = generate_arena(0)
ABOVE_ALL = 5.6


class Flight:
    """One UAV, unless there are more, that no outage stops."""

    def __init__(self, world=0, control="position", **settings):
        self.env = SwarmEnv(
            world, control=control, **{"num_robots": 1, "disconnection_timeout": 1e4, **settings}
        )
        self.now, _ = self.env.reset(seed=0)
        self.over = False

    def hold(self, seconds, *commands, done=False):
        seen = []
        while len(seen) < round(seconds * 5) and not self.over:
            self.now, _, self.over, _, _ = self.env.step(Action(commands, done=done))
            seen.append(self.now)
        return seen

    def go_to(self, x, y, z, yaw=0.0):
        """Over the pillars."""
        self.hold(8, (*self.now.positions[0, :2], ABOVE_ALL, yaw))
        self.hold(16, (x, y, ABOVE_ALL, yaw))
        return self.hold(16, (x, y, z, yaw))

    @property
    def run(self):
        return self.env.finish().run


@pytest.mark.parametrize(("control", "top_speed"), [("velocity", 1.5), ("position", 1.0)])
def test_no_commands_flip_a_uav_or_land_it_in_the_air(control, top_speed):
    flight, random = Flight("empty", control), np.random.default_rng(0)
    flight.hold(60, (0, 0, 60))
    seen = []
    for row in random.normal(0, 4, (80, 4)):
        if control == "position":
            row[:3] += flight.now.positions[0]
        seen += flight.hold(random.choice([0.2, 1, 4]), row)
    velocities = np.array([now.velocities[0] for now in seen])
    assert top_speed < np.hypot(*velocities[:, :2].T).max() < top_speed + 0.35
    assert 0.9 < np.abs(velocities[:, 2]).max() < 1.25
    assert not any(now.resting[0] for now in seen)
    assert [event.code for event in flight.run.events if event.code[0] in "BX"] == ["B2"]


@pytest.mark.parametrize("control", ["position", "velocity"])
def test_late_and_noisy_poses_never_stop_the_motors_in_the_air(control):
    world, random = SimulatedWorld(Scenario.of("empty")), np.random.default_rng(0)
    simulator, heights = PracticeSimulator(world, random), np.full(5, 20.0)
    shaper = Shaper(5, control, world.scenario.simulator, simulator.setpoints)
    poses = deque([world.spawns], maxlen=5)
    climbs = random.normal(0, 1, (200, 5)) * random.choice([0.01, 0.1, 1], (200, 5))
    for climb in [*np.ones((15, 5)), *climbs]:
        heights += climb / 2
        if control == "position":
            shaper.command(np.column_stack([world.spawns[:, :2], heights]))
        else:
            shaper.command(np.outer(climb, (0, 0, 1)))
        for _ in range(15):
            assert shaper.shape(poses[0], np.zeros(5), 0.1)["mode"].all()
            simulator.advance(0.1)
            poses.append(simulator.poses[:, :3] + random.normal(0, 0.001, (5, 3)))


def test_limits_that_the_firmware_cannot_fly_end_in_a_crash():
    flight = Flight("empty", "velocity", uav_speed=2)
    flight.hold(2, (0, 0, 1))
    flight.hold(20, (2, 0, 0))
    assert flight.over
    assert "X2" in [reason.code for reason in flight.run.verdict.reasons]


@pytest.mark.parametrize("lag", [0.02, 0.08, 1.0])
def test_a_position_is_reached_with_little_overshoot(lag):
    flight = Flight("empty", uav_lag=lag)
    places = np.array([now.positions[0] for now in flight.hold(30, (6, 0, 3))])
    assert (places.max(axis=0) < (6.06, 0.1, 3.06)).all()
    assert flight.now.positions[0] == pytest.approx((6, 0, 3), abs=0.01)


@pytest.mark.parametrize(
    ("control", "up", "down"), [("position", 1, 0), ("position", 1, -5), ("velocity", 0.5, -0.1)]
)
def test_a_uav_lands_and_takes_off_again(control, up, down):
    flight = Flight("empty", control)
    for _ in range(2):
        assert flight.hold(2, (0, 0, up))[-1].positions[0, 2] > 0.7
        heights = [now.positions[0, 2] for now in flight.hold(14, (0, 0, down)) if now.resting[0]]
        assert (min(heights), max(heights)) == pytest.approx((0.015, 0.015))


def test_uavs_start_from_the_spawn_list_if_it_is_long_enough(tmp_path):
    path = tmp_path / "launch" / "drone_spawn_list" / "positions_empty.txt"
    path.parent.mkdir(parents=True)
    (tmp_path / "worlds").mkdir()
    path.write_bytes(b"\xef\xbb\xbf0.1,0.2\r\n\r\n-0.35, 0.5")

    def spawns(count):
        return Flight("empty", competition_dir=str(tmp_path), num_robots=count).now.positions

    assert spawns(2).tolist() == [[0.1, 0.2, 0.015], [-0.35, 0.5, 0.015]]
    assert spawns(3)[0].tolist() == [0, 0, 0.015]
    path.write_text("0,0\n0,35;0,5\n")
    with pytest.raises(InputError, match=r"positions_empty.txt:2: expected x,y"):
        spawns(2)


@pytest.mark.parametrize(("speed", "status", "touches"), [(1.0, "review", 1), (1.5, "void", 0)])
def test_a_wall_stops_a_slow_uav_and_wrecks_a_fast_one(speed, status, touches):
    pillar = min(ARENA.pillars, key=lambda pillar: math.hypot(pillar.x, pillar.y))
    flight, seen = Flight(control="velocity"), []
    flight.hold(1, (0, 0, 0.7))
    while math.dist(flight.now.positions[0, :2], (pillar.x, pillar.y)) > pillar.radius + 0.1:
        heading = ((pillar.x, pillar.y, 0) - flight.now.positions[0]) * (1, 1, 0)
        heading /= np.linalg.norm(heading)
        seen += flight.hold(0.2, heading * speed)
    seen += flight.hold(20, -heading * 0.1)
    nearest = min(math.dist(now.positions[0, :2], (pillar.x, pillar.y)) for now in seen)
    assert pillar.radius + 0.04 < nearest < pillar.radius + 0.1
    assert (flight.run.verdict.status, len(flight.run.verdict.touches)) == (status, touches)
    assert (
        flight.over == ("X2" in [event.code for event in flight.run.events]) == (status == "void")
    )


@pytest.mark.parametrize("seed", range(3))
def test_no_command_takes_a_uav_into_a_pillar_or_the_floor(seed):
    fast = {"uav_acceleration": 20, "wreck_speed": 100, "bump_speed": 100}
    flight, random = Flight(num_robots=6, **fast), np.random.default_rng(seed)
    goals = [
        [(pillar.x, pillar.y, random.uniform(-1, 3)) for pillar in random.choice(ARENA.pillars, 6)]
        for _ in range(8)
    ]
    places = np.concatenate([now.positions for rows in goals for now in flight.hold(5, *rows)])
    gaps = [
        np.hypot(*(places[places[:, 2] < p.height, :2] - (p.x, p.y)).T).min() - p.radius
        for p in ARENA.pillars
    ]
    assert 0.02 < min(gaps) < 0.08
    assert places[:, 2].min() >= 0.0149


@pytest.mark.parametrize(("closing", "codes"), [(0.15, {"X3"}), (1.0, {"X2"})])
def test_two_uavs_that_meet_touch_or_wreck_each_other(closing, codes):
    flight = Flight("empty", "velocity", num_robots=2)
    towards = (flight.now.positions[1] - flight.now.positions[0]) / 0.5 * closing / 2
    flight.hold(2, (0, 0, 0.5), (0, 0, 0.5))
    flight.hold(4, towards, -towards)
    flight.hold(4, -towards, towards)
    assert {event.code for event in flight.run.events} & {"X2", *codes} == codes


def test_a_team_that_is_done_with_a_wreck_in_the_field_ends_the_episode():
    flight = Flight("empty", num_robots=2, drain_time=10)
    home = flight.now.positions[1]
    flight.hold(30, (3, 0, 1), home)
    assert not flight.over
    flight.hold(10, (3, 0, 1), home, done=True)
    assert flight.over
    assert [reason.code for reason in flight.run.verdict.reasons][:2] == ["T1", "X2"]


@pytest.mark.slow
def test_a_battery_lasts_612_s_from_take_off_and_the_base_charges_it_to_90():
    flight = Flight("empty", eval_rate=5)
    assert flight.hold(20, (0, 0, 0))[-1].batteries[0] == 100
    flight.hold(615, (0, 0, 1))
    low = flight.hold(5, (0, 0, -1))[-1].batteries[0]
    assert flight.hold(155, (0, 0, -1))[-1].batteries[0] == pytest.approx(low + 20)
    assert flight.hold(420, (0, 0, -1))[-1].batteries[0] == pytest.approx(90, abs=0.03)
    assert [event.timestamp for event in flight.run.events if event.code == "T1"] == [
        pytest.approx(632, abs=0.3)
    ]
    assert flight.run.summary.uavs["cf_1"].recharges == 1


def test_a_battery_rests_on_a_pad_and_not_on_a_pillar():
    pad, pillar, flight = ARENA.pads[0], ARENA.pillars[0], Flight()
    x, y, z = pad.centre
    flight.go_to(x, y, z - 0.4)
    before, after = flight.now, flight.hold(10, (x, y, z - 0.4))[-1]
    assert (after.resting[0], after.batteries[0]) == (True, before.batteries[0])
    before = flight.go_to(pillar.x, pillar.y, pillar.height - 0.2)[-1]
    after = flight.hold(10, (pillar.x, pillar.y, 0))[-1]
    assert (after.resting[0], after.batteries[0]) == (
        True,
        pytest.approx(before.batteries[0] - 1000 / 765),
    )
    assert [event.code for event in flight.run.events if event.code[0] == "B"] == ["B2", "B4", "B3"]


def test_the_agv_drives_its_route_again_and_again():
    lap = sum(map(math.dist, ARENA.route, ARENA.route[1:]))
    places = np.array([now.agv for now in Flight(agv_speed=lap / 20).hold(40, (0, 0, 0))])
    assert places[:100] == pytest.approx(places[100:])
    passed = [np.linalg.norm(places[:100] - corner, axis=1) for corner in ARENA.route[1:]]
    assert max(map(min, passed)) <= lap / 200
    assert list(map(np.argmin, passed)) == sorted(map(np.argmin, passed))


def _sightings(marker_id, *, distance, slant=0.0, turned=0.0, **settings):
    """From `slant` degrees off the marker's axis, with the camera `turned` degrees away."""
    marker, flight = ARENA.markers[marker_id], Flight(**settings)
    bearing = math.atan2(marker.normal[1], marker.normal[0]) + math.radians(slant)
    place = np.add(
        marker.position, np.multiply((math.cos(bearing), math.sin(bearing), 0), distance)
    )
    command = (*place, bearing + math.pi + math.radians(turned))
    assert flight.go_to(*command)[-1].positions[0] == pytest.approx(place, abs=0.01)
    return [
        sighting
        for now in flight.hold(20, command)
        for sighting in now.sightings
        if sighting.marker_id == marker_id
    ]


@pytest.mark.parametrize(
    ("view", "count"),
    [
        ({"distance": 1.0, "camera_range": 1.1}, 100),
        ({"distance": 1.0, "camera_range": 0.9}, 0),
        ({"distance": 1.0, "turned": 42}, 100),
        ({"distance": 1.0, "turned": -45}, 0),
        ({"distance": 1.0, "slant": 58}, 100),
        ({"distance": 1.0, "slant": 62}, 0),
    ],
)
def test_a_camera_reads_a_marker_within_its_range_and_angles(view, count):
    assert len(_sightings(min(ARENA.markers), **view)) == count


def test_a_sighting_is_the_truth_with_noise_that_grows_with_distance():
    marker_id = min(ARENA.markers)
    for distance in (0.5, 1.5):
        errors = np.array(
            [sighting.position for sighting in _sightings(marker_id, distance=distance)]
        )
        errors -= ARENA.markers[marker_id].position
        assert errors.std() == pytest.approx(0.02 * distance, rel=0.15)
        assert np.abs(errors.mean(axis=0)).max() < 0.007 * distance


def test_a_pillar_hides_a_marker():
    flight, judged = Flight(camera_range=30, camera_fov=170, camera_slant=85), {True: 0, False: 0}
    for yaw in (0, 2, 4):
        now = flight.hold(4, (0, 0, 2, yaw))[-1]
        for marker_id, marker in ARENA.markers.items():
            ray = np.subtract(marker.position, now.positions[0])
            in_view = ray @ (math.cos(yaw), math.sin(yaw), 0) > 0.2 * np.linalg.norm(ray)
            faces = -ray @ marker.normal > 0.2 * np.linalg.norm(ray)
            path = np.linspace(0, 1, 400)[:, None] * ray[:2]
            others = [
                p for p in ARENA.pillars if math.dist(astuple(p)[:2], marker.position[:2]) > 0.6
            ]
            gap = min(np.hypot(*(path - (p.x, p.y)).T).min() - p.radius for p in others)
            if in_view and faces and not -0.02 < gap < 0.35:
                assert (marker_id in [sighting.marker_id for sighting in now.sightings]) == (
                    gap > 0
                )
                judged[gap > 0] += 1
    assert min(judged.values()) > 0


@needs_real_data
def test_the_model_flies_as_the_real_firmware_did(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "scripts" / "benchmarks")
    from practice_fit import Airframe, read_flights, replay

    flights = read_flights(REAL_DATA / "firmware_steps")
    flown = {name: replay(name, rows, Airframe()) for name, rows in flights.items()}
    flips = [flight for flight in flown.values() if flight.really_flipped_at < math.inf]
    assert len(flips) == 4
    assert all(flight.flipped_at < flight.really_flipped_at + 0.5 for flight in flips)
    steady = {name for name in flown if "flips" not in name} - {"hover_vx_2"}
    assert len(steady) == 17
    assert {flown[name].flipped_at for name in steady} == {math.inf}
    assert max(flown[name].error for name in steady) < 0.10
