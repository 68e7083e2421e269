"""The firmware's commander, with the traps that a team meets in the competition."""

import math

import numpy as np
import pytest

from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.batteries import BatteryStatus, battery_status
from icuas26_evaluation.practice.simulation.commander import Firmware, Problem
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

STILL = [0.0] * 8
RAMP = [[[5, 0.5, 0, 0, 0, 0, 0, 0], STILL, [1, *STILL[1:]], STILL]]


class Uav:
    def __init__(self):
        world = SimulatedWorld(Scenario.of("empty"))
        self.simulator = PracticeSimulator(world, np.random.default_rng(0))
        self.firmware = Firmware(self.simulator)
        self.commander, self.state = self.firmware.commanders[0], self.simulator.uavs[0]
        self.position = self.state["position"]

    def wait(self, seconds):
        return [problem for _, problem in self.firmware.advance(seconds)]

    def hover(self, seconds, vx=0.0, yaw_rate=0.0):
        problems = []
        for _ in range(round(seconds * 10)):
            self.commander.cmd_hover(vx, 0, yaw_rate, 1)
            problems += self.wait(0.1)
        return problems

    @property
    def setpoint(self):
        return self.simulator.setpoints["values"][0]


@pytest.fixture
def uav():
    """Hovering at (0, 0, 1)."""
    uav = Uav()
    assert uav.commander.takeoff(1, 2) is None
    uav.wait(20)
    assert uav.position == pytest.approx((0, 0, 1), abs=0.01)
    return uav


def test_go_to_follows_the_seventh_order_curve_and_turns_the_shorter_way(uav):
    uav.commander.go_to((2, 0, 0), 1.5 * math.pi, 4, relative=True)
    uav.wait(1.2)
    s = 1.175 / 4
    share = 35 * s**4 - 84 * s**5 + 70 * s**6 - 20 * s**7
    assert uav.setpoint == pytest.approx((2 * share, 0, 1, -math.pi / 2 * share))
    uav.wait(10)
    assert (*uav.position, uav.state["yaw"]) == pytest.approx((2, 0, 1, -math.pi / 2), abs=0.02)


def test_an_interrupting_go_to_keeps_the_plans_velocity_and_land_does_not(uav):
    for interrupt, speed in (
        (lambda: uav.commander.go_to((0, 0, 1), 0, 4, relative=False), 35 / 16 * 2 / 4),
        (lambda: uav.commander.land(0, 4), 0),
    ):
        uav.commander.go_to((2, 0, 1), 0, 4, relative=False)
        uav.wait(2)
        interrupt()
        uav.wait(0.02)
        assert (uav.setpoint[0] - 1) / 0.01 == pytest.approx(speed, abs=1e-3)
        uav.wait(4)


@pytest.mark.parametrize(("duration", "problems"), [(3, []), (0.2, [Problem.DROPPED])])
def test_motors_stop_when_a_landings_time_is_up(uav, duration, problems):
    assert uav.commander.land(0, duration) is None
    assert uav.commander.land(0, 9) is Problem.LANDING
    assert uav.wait(4) == problems
    assert uav.commander.takeoff(1, 2) is (Problem.LOCKED if problems else None)


@pytest.mark.parametrize(
    ("timescale", "reverse", "relative", "halfway", "end"),
    [(1, False, False, 5.5, 6), (2, False, True, 0.5, 1), (1, True, True, -0.5, -1)],
)
def test_a_trajectory_is_flown_and_its_end_held(uav, timescale, reverse, relative, halfway, end):
    assert uav.commander.upload_trajectory(3, 0, [2], RAMP) is None
    assert uav.commander.start_trajectory(3, timescale, reverse, relative) is None
    uav.wait(timescale)
    assert uav.setpoint[0] == pytest.approx(halfway, abs=0.02)
    uav.wait(15)
    assert uav.position == pytest.approx((end, 0, 1), abs=0.02)


def test_a_second_trajectory_overwrites_the_first(uav):
    uav.commander.upload_trajectory(0, 0, [2], RAMP)
    assert uav.commander.upload_trajectory(1, 0, [1], RAMP) is Problem.OVERWRITES
    uav.commander.start_trajectory(0, 1, reverse=False, relative=True)
    uav.wait(3)
    assert uav.setpoint[0] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("command", "arguments", "problem"),
    [
        ("takeoff", (2, 1), Problem.NOT_IDLE),
        ("land", (0, -1), Problem.BAD_DURATION),
        ("land", (0, 2, 1), Problem.GROUP_MASK),
        ("go_to", ((math.nan, 0, 1), 0, 1, False), Problem.BAD_NUMBER),
        ("start_trajectory", (0, 1, False, False), Problem.UNKNOWN_TRAJECTORY),
        ("start_trajectory", (0, 0, False, False), Problem.BAD_DURATION),
        ("upload_trajectory", (10, 0, [1], RAMP), Problem.BAD_TRAJECTORY_ID),
        ("upload_trajectory", (0, 1, [1], RAMP), Problem.PIECE_OFFSET),
        ("upload_trajectory", (0, 0, [], []), Problem.BAD_PIECES),
        ("upload_trajectory", (0, 0, [1] * 32, RAMP * 32), Problem.BAD_PIECES),
        ("upload_trajectory", (0, 0, [1], [[[0]] * 4]), Problem.BAD_PIECES),
        ("cmd_position", ((0, 0, 1), math.inf), Problem.BAD_NUMBER),
        ("cmd_full_state", ((33, 0, 1), (0, 0, 0, 1), STILL, STILL), Problem.TOO_LARGE_TO_PACK),
    ],
)
def test_a_refused_command_says_why_and_changes_nothing(uav, command, arguments, problem):
    assert getattr(uav.commander, command)(*arguments) is problem
    assert uav.wait(3) == []
    assert uav.position == pytest.approx((0, 0, 1), abs=0.01)


def test_a_streamed_yaw_is_in_degrees_or_a_quaternion(uav):
    uav.commander.cmd_position((0, 0, 1), 90)
    assert uav.setpoint[3] == pytest.approx(math.pi / 2)
    uav.commander.cmd_full_state((0, 0, 1), (0, 0, math.sin(0.5), math.cos(0.5)), STILL, STILL)
    assert uav.setpoint[3] == pytest.approx(1)


def test_the_watchdog_levels_a_uav_and_then_drops_it(uav):
    uav.hover(3, vx=0.5)
    assert uav.wait(1.8) == [Problem.WATCHDOG_LEVELS]
    assert (uav.state["velocity"][0], uav.position[2]) == pytest.approx((0.5, 1), abs=0.06)
    assert uav.wait(1) == [Problem.WATCHDOG_LOCKS, Problem.DROPPED]


def test_a_stream_outranks_the_planner_until_it_is_stopped(uav):
    uav.hover(1)
    uav.commander.land(0, 3)
    assert uav.commander.cmd_hover(0, 0, 0, 1) is Problem.OUTRANKED
    uav.commander.land(0, 3)
    uav.commander.notify_setpoints_stop()
    assert (uav.wait(5), uav.state["grounded"]) == ([], True)


@pytest.mark.parametrize("stop", ["notify_setpoints_stop", "emergency", "disarm"])
def test_what_stops_the_motors_in_the_air(uav, stop):
    uav.hover(1)
    uav.commander.arm(False) if stop == "disarm" else getattr(uav.commander, stop)()
    assert uav.wait(1) == [Problem.DROPPED]


@pytest.mark.parametrize(
    ("vx", "yaw_rate", "flips"), [(1.5, 0, False), (0.8, 2, False), (1.5, 1.5, True), (2, 0, True)]
)
def test_speed_and_turning_flip_a_uav(uav, vx, yaw_rate, flips):
    assert uav.hover(8, vx, yaw_rate) == [Problem.FLIPPED] * flips


def test_the_length_of_a_step_hardly_matters():
    paths = []
    for steps in (1, 7):
        uav = Uav()
        uav.commander.go_to((2, 1, 1), 1, 1, relative=False)
        waits = ([uav.wait(0.2 / steps) for _ in range(steps)] for _ in range(25))
        paths.append([uav.position.copy() for _ in waits])
    assert np.abs(np.subtract(*paths)).max() < 0.05


def test_the_charging_node_finds_a_landed_uav_within_two_seconds(uav):
    assert battery_status(uav.simulator.uavs[1]) is BatteryStatus.FULL
    assert battery_status(uav.state) is BatteryStatus.DISCHARGING
    uav.state["battery"] = 50
    uav.commander.land(0, 3)
    uav.wait(5)
    before = uav.state["battery"]
    uav.wait(7.75)
    assert battery_status(uav.state) is BatteryStatus.CHARGING
    assert uav.state["battery"] == pytest.approx(before + 1)
