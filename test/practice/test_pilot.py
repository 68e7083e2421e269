"""What `pilot_node` works out without ROS. test/ros/test_pilot_node.py flies the node."""

import math

import numpy as np
import pytest

from icuas26_evaluation.practice import Action, SwarmEnv
from icuas26_evaluation.practice.algorithms.relay import Relay
from icuas26_evaluation.practice.pilot.homing import Homing
from icuas26_evaluation.practice.pilot.telemetry import Telemetry, Timed
from icuas26_evaluation.settings import Settings


def recalled(arena, seconds):
    """The run of a `relay` that is called home after so long."""
    env = SwarmEnv(arena, control="velocity", comm_range=6)
    observation, _ = env.reset(seed=0)
    relay, homing = Relay(env.briefing), Homing(env.briefing, observation.positions)
    while observation.time < seconds:
        homing.record(observation.positions)
        commands = np.array(relay.act(observation).commands)
        steps = commands[:, :3] - observation.positions  # homing needs velocity control
        commands[:, :3] = steps / np.linalg.norm(steps, axis=1, keepdims=True).clip(min=1)
        observation, *_ = env.step(Action(commands))
    assert not homing.arrived(observation).all()
    deadline, ended = seconds + homing.time_allowed(), False
    while not ended:
        assert observation.time < deadline, observation.positions
        action = Action(homing.velocities(observation), done=homing.arrived(observation).all())
        observation, _, ended, _, _ = env.step(action)
    return env.finish().run


@pytest.mark.slow
@pytest.mark.parametrize(("arena", "seconds"), [(1, 40), (2, 90)])
def test_a_recalled_swarm_comes_home_untouched(arena, seconds):
    run = recalled(arena, seconds)
    assert (run.verdict.status, run.summary.ended_by) == ("valid", "M2")
    assert [event.message for event in run.events if event.code.startswith("X")] == []


@pytest.mark.parametrize("stamp", [5000.05, 12.0], ids=["the poses' clock", "Gazebo's clock"])
def test_a_marker_is_placed_by_the_pose_between_two_poses(stamp):
    telemetry = Telemetry(0, Settings())

    def add_pose(seconds, x, yaw, sign):
        turn = sign * np.array([0, 0, math.sin(yaw / 2), math.cos(yaw / 2)])
        telemetry.add_pose(Timed(5000 + seconds, 70 + seconds, np.r_[x, 0, 1, turn]), seconds)

    add_pose(0.0, 0.0, math.pi / 2 - 0.1, 1)
    right_down_ahead, facing_the_camera = (0.5, 0.25, 2.0), (1, 0, 0, 0)
    arrival = 70.05 if stamp < 5000 else 70.09
    telemetry.detections.append(
        (4, Timed(stamp, arrival, np.r_[right_down_ahead, facing_the_camera]))
    )
    assert list(telemetry.take_sightings()) == []
    add_pose(0.1, 0.2, math.pi / 2 + 0.1, -1)
    (seen,) = telemetry.take_sightings()
    assert seen.position == pytest.approx((0.6, 2.0, 0.75))
    assert seen.normal == pytest.approx((0, -1, 0), abs=1e-9)
    assert telemetry.motion() == pytest.approx((0.2, 0, 1, 2, 0, 0, math.pi / 2 + 0.1))


@pytest.mark.parametrize("pose", [np.zeros(7), np.r_[math.nan, 0, 1, 0, 0, 0, 1]])
def test_an_occluded_or_broken_pose_counts_as_silence(pose):
    telemetry = Telemetry(0, Settings())
    telemetry.add_pose(Timed(1.0, 1.0, np.r_[1.0, 2, 3, 0, 0, 0, 1]), now=1.0)
    telemetry.add_pose(Timed(2.0, 2.0, pose), now=2.0)
    assert (telemetry.heard_at, *telemetry.motion()[:3]) == (1, 1, 2, 3)


def test_volts_become_percent_with_the_critical_level_at_20():
    telemetry, levels = Telemetry(0, Settings(mode="hardware")), []
    for volts in (4.3, 3.1, 0.0):
        telemetry.add_battery(volts)
        levels.append(telemetry.battery)
    assert levels == pytest.approx([100, 20, 20])
