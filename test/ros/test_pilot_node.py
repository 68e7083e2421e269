"""`pilot_node` flies `practice_node`, over DDS."""

import math
import signal

import psutil
import pytest
from crazyflie_interfaces.msg import Status
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Bool

from support.carry_over import both_runs
from support.paths import REPO
from support.practice_run import PracticeRun

pytestmark = pytest.mark.slow

ALGORITHMS = """
import re
from icuas26_evaluation.practice import Action, Algorithm, Policy, UavAction, UavAlgorithm

class Cruise(Algorithm):
    control = "velocity"

    def act(self, observation):
        if observation.positions[0, 0] > 4:
            self.under_way()
        speed = 1.5 * (observation.time > 2)
        return Action([(speed, 0, 1.2 - z) for z in observation.positions[:, 2]])

    def under_way(self):
        pass

class Raises(Cruise):
    def under_way(self):
        raise KeyError("a team's mistake")

class Stalls(Cruise):
    def under_way(self):
        re.match("(a*)*b", "a" * 99)  # native code that never returns

class Onboard(UavAlgorithm):
    def act(self, observation):
        is_told = b"go" in observation.neighbours.messages
        return UavAction((3.5 * is_told, self.uav, 1.2), b"go")

class Learnt(Policy):
    def predict(self, observations):
        return [(0.7, 0, 1.2 - 3 * height, 0) for height in observations[:, 9]]

class Typo(Cruise):
    control = "Position"

class Tuned(Cruise):
    name = "none"

    def __init__(self, briefing):
        raise KeyError(f"my name is {self.name}")
"""
OPEN_SPACE = {"world": "empty", "num_robots": 2, "competition_dir": REPO}


def start_pilot(ros, algorithm, **settings):
    (ros.folder / "mine.py").write_text(ALGORITHMS)
    return ros.start("pilot_node", algorithm=algorithm, **settings)


def cruising(ros, algorithm, speed=10, **settings):
    """A run without a referee, and its pilot, once the UAVs are at full speed."""
    run = PracticeRun(ros, judged=False, **OPEN_SPACE, **({"speed": speed} if speed else {}))
    pilot = start_pilot(ros, algorithm, use_sim_time=bool(speed), **OPEN_SPACE, **settings)
    run.until(lambda: run.position("cf_1")[0] > 3)
    return run, pilot


def assert_lands(run, pilot, status, cause):
    run.until(lambda: not pilot.running)
    assert pilot.wait() == status, pilot.output
    assert f"{cause}: landing each UAV where it is." in pilot.output
    assert "not confirmed" not in pilot.output
    run.until(lambda: all(run.position(uav)[2] < 0.03 for uav in run.poses))
    run.wait(2.5)  # for the watchdog, if the firmware still expected setpoints
    for message in run.poses.values():
        assert math.hypot(message.pose.orientation.x, message.pose.orientation.y) < 0.05
    assert "cf_" not in run.simulator.output  # it names a UAV that falls or ignores a command


def test_an_algorithm_that_raises_is_landed(ros):
    run, pilot = cruising(ros, "mine:Raises")
    assert_lands(run, pilot, 1, "The algorithm has failed")
    assert "a team's mistake" in pilot.output


@pytest.mark.parametrize("algorithm", ["mine:Onboard", "mine:Learnt"])
def test_a_uav_algorithm_and_a_policy_fly(ros, algorithm):
    run, _ = cruising(ros, algorithm)
    run.until(lambda: run.position("cf_2")[2] == pytest.approx(1.2, abs=0.1))


def test_an_algorithm_that_stalls_is_landed_and_ended(ros):
    run, pilot = cruising(ros, "mine:Stalls", stall_timeout=2)
    (algorithm,) = psutil.Process(pilot.pid).children()
    assert_lands(run, pilot, 1, "The algorithm has not answered for 2 s")
    assert run.position("cf_1")[0] < 7.5  # it hovered in the meantime
    assert not algorithm.is_running() or algorithm.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("number", "speed"),
    [(signal.SIGTERM, 10), pytest.param(signal.SIGINT, None, marks=pytest.mark.realtime)],
)
def test_a_stop_signal_lands(ros, number, speed):
    run, pilot = cruising(ros, "mine:Cruise", speed)
    (algorithm,) = psutil.Process(pilot.pid).children()
    pilot.send(signal.SIGTSTP)
    algorithm.send_signal(number)  # a terminal signals both
    pilot.send(number)
    assert_lands(run, pilot, 0, "Told to stop")


def test_poses_that_stop_land_the_swarm(ros):
    run = PracticeRun(ros, judged=False, speed=5, **OPEN_SPACE)
    for uav in run.poses:
        publisher = ros.node.create_publisher(PoseStamped, f"/{uav}/relayed", 10)

        def relay(message, publisher=publisher, uav=uav):
            if uav == "cf_1" or message.pose.position.x < 3:
                publisher.publish(message)

        ros.node.create_subscription(PoseStamped, f"/{uav}/pose", relay, 10)
    pilot = start_pilot(
        ros, "mine:Cruise", use_sim_time=True, pose_topic="/{uav}/relayed", **OPEN_SPACE
    )
    assert_lands(run, pilot, 1, "No pose of cf_2 for 2 s")
    # Flying on until the timeout would end beyond 7 m. The relayed poses may be 1 s late.
    assert 3 < run.position("cf_2")[0] < 7


def test_the_recall_brings_the_swarm_home_between_the_pillars(ros):
    run = PracticeRun(ros, speed=10, comm_range=6)
    recall = ros.node.create_publisher(Bool, "/return_to_base", 1)
    pilot = start_pilot(ros, "relay", use_sim_time=True, **run.settings)
    run.until(lambda: max(math.hypot(*run.position(uav)[:2]) for uav in run.poses) > 6)
    recall.publish(Bool(data=True))
    log = run.log()
    assert (log["verdict"]["status"], log["summary"]["ended_by"]) == ("valid", "M2")
    assert [event for event in log["events"] if event["code"].startswith("X")] == []
    assert pilot.wait() == 0
    assert "Recalled by /return_to_base" in pilot.output


@pytest.mark.realtime
def test_real_uavs_take_off_only_once_they_can_be_recalled(ros):
    run = PracticeRun(ros, judged=False, **OPEN_SPACE)
    statuses = [ros.node.create_publisher(Status, f"/{uav}/status", 1) for uav in run.poses]
    timer = ros.node.create_timer(
        0.1, lambda: [status.publish(Status(battery_voltage=4.1)) for status in statuses]
    )
    pilot = start_pilot(ros, "mine:Cruise", mode="hardware", **OPEN_SPACE)
    run.until(lambda: "Waiting for False on /return_to_base" in pilot.output)
    assert run.position("cf_1")[2] < 0.03
    ros.start("hardware_safety_node", mode="hardware", **OPEN_SPACE)
    run.until(lambda: run.position("cf_1")[2] > 0.3)
    timer.cancel()


@pytest.mark.parametrize(
    ("algorithm", "cause"),
    [("mine:Missing", "has no class Missing"), ("mine:Typo", "position or velocity")],
)
def test_a_wrong_algorithm_is_refused_before_any_simulator_runs(ros, algorithm, cause):
    pilot = start_pilot(ros, algorithm, use_sim_time=True, **OPEN_SPACE)
    assert pilot.wait() == 2
    assert cause in pilot.output


@pytest.mark.parametrize(
    ("name", "said"), [("param.name", "my name is 007"), ("param.nme", "the parameters are name")]
)
def test_a_parameter_reaches_the_algorithm_as_typed(ros, name, said):
    pilot = start_pilot(ros, "mine:Tuned", **OPEN_SPACE, **{name: "007"})
    assert (pilot.wait() != 0, said in pilot.output) == (True, True), pilot.output


@pytest.mark.parametrize("algorithm", ["follow", "relay"])
def test_a_baseline_scores_as_it_does_in_process(ros, algorithm):
    # Which far markers a short mission finds is luck, so the one target is in sight of the base.
    mission = {"mission_timeout": 100, "target_id_min": 29, "target_id_max": 29}
    in_process, over_ros = both_runs(ros, algorithm, camera_noise=0.002, **mission)
    assert over_ros.verdict.status == in_process.verdict.status == "valid"
    assert over_ros.summary.markers.mean_target_error < 0.05
    assert over_ros.summary.score.total == pytest.approx(in_process.summary.score.total, abs=5)
