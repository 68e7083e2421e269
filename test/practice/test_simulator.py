"""UAVs, walls, batteries, cameras and the AGV, against the generator's account of an arena."""

import math
from dataclasses import astuple

import numpy as np
import pytest

from icuas26_evaluation.practice import Action, SwarmEnv
from icuas26_evaluation.practice.settings import SimulatorSettings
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
        self.hold(6, (*self.now.positions[0, :2], ABOVE_ALL, yaw))
        self.hold(10, (x, y, ABOVE_ALL, yaw))
        return self.hold(7, (x, y, z, yaw))

    @property
    def run(self):
        return self.env.finish().run


def test_a_uav_keeps_to_its_limits_under_any_commands():
    flight, random = Flight("empty", "velocity"), np.random.default_rng(0)
    flight.hold(30, (0, 0, 5))
    commands = random.normal(0, 4, (20, 3))
    velocities = np.array([now.velocities[0] for row in commands for now in flight.hold(1, row)])
    assert 1.9 < np.hypot(*velocities[:, :2].T).max() <= 2 + 1e-9
    assert 1.1 < np.abs(velocities[:, 2]).max() <= 1.2 + 1e-9
    assert 3.3 < np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / 0.2 <= 3.4 + 1e-9


@pytest.mark.parametrize("lag", [0.02, 0.08, 1.0])
def test_a_position_is_reached_without_overshoot(lag):
    flight = Flight("empty", uav_lag=lag)
    xs = [now.positions[0, 0] for now in flight.hold(30, (6, 0, 1))]
    assert max(xs) < 6.02
    assert flight.now.positions[0] == pytest.approx((6, 0, 1), abs=0.01)


@pytest.mark.parametrize(("speed", "status", "touches"), [(1.0, "review", 1), (1.8, "void", 0)])
def test_a_wall_stops_a_slow_uav_and_wrecks_a_fast_one(speed, status, touches):
    pillar = min(ARENA.pillars, key=lambda pillar: math.hypot(pillar.x, pillar.y))
    heading = np.array([pillar.x, pillar.y, 0]) / math.hypot(pillar.x, pillar.y)
    flight = Flight(control="velocity")
    flight.hold(1, (0, 0, 0.7))
    seen = flight.hold(math.hypot(pillar.x, pillar.y) / speed, heading * speed) + flight.hold(
        20, -heading * 0.1
    )
    nearest = min(math.dist(now.positions[0, :2], (pillar.x, pillar.y)) for now in seen)
    assert pillar.radius + 0.04 < nearest < pillar.radius + 0.1
    assert (flight.run.verdict.status, len(flight.run.verdict.touches)) == (status, touches)
    assert (
        flight.over == ("X2" in [event.code for event in flight.run.events]) == (status == "void")
    )


@pytest.mark.parametrize("seed", range(3))
def test_no_speed_takes_a_uav_into_a_pillar_or_the_floor(seed):
    fast = {
        "uav_speed": 10,
        "uav_climb_speed": 10,
        "uav_acceleration": 20,
        "wreck_speed": 100,
        "bump_speed": 100,
    }
    flight, random = Flight(num_robots=6, **fast), np.random.default_rng(seed)
    goals = [
        [(pillar.x, pillar.y, random.uniform(-1, 3)) for pillar in random.choice(ARENA.pillars, 6)]
        for _ in range(8)
    ]
    places = np.concatenate([now.positions for rows in goals for now in flight.hold(2, *rows)])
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
def test_the_defaults_fit_the_gazebo_flights(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "scripts" / "benchmarks")
    from practice_fit import fit, read_flights

    found, defaults = fit(read_flights(REAL_DATA / "gazebo")), SimulatorSettings()
    assert found.error_of_defaults < 1.02 * found.error < 0.07
    assert (defaults.uav_speed, defaults.uav_climb_speed) == pytest.approx(
        (found.speed, found.climb_speed), rel=0.1
    )
    assert found.survived[-2] < defaults.wreck_speed < found.flipped[0]
