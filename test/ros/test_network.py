"""Real nodes on a network that misbehaves: nothing unseen is valid, and no team drives the time."""

import signal
import sys
import time
from contextlib import closing

import pytest
from geometry_msgs.msg import PoseStamped
from icuas25_msgs.msg import TargetInfo
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Bool

from icuas26_evaluation.sources.recording.reader import Recording
from support.live import LiveFlight, Ros, matched, point, ros_arguments

START = 3.2
"""Real seconds after which a publisher was not there at the start."""


@pytest.fixture
def team(domain, tmp_path):
    """A node with a DDS participant of its own, as another process has."""
    with closing(Ros(domain, tmp_path, "team")) as other:
        yield other.node


def pose_at(*place):
    pose = PoseStamped()
    pose.pose.position = point(place)
    return pose


def fly_for(flight, real_seconds, meanwhile=lambda: None):
    end = time.monotonic() + real_seconds
    while time.monotonic() < end:
        meanwhile()
        flight.emit()


def finish(flight):
    flight.land()
    flight.mission_done()
    flight.until_ended()
    flight.assert_replays_exactly()
    return flight.log["verdict"]


def warnings(flight):
    return sorted(call["message"] for call in flight.calls if call["code"] == "W1")


class PatchedEvaluator(LiveFlight):
    """Starts the real edge evaluator through a subclass's PROGRAM."""

    def start_evaluator(self):
        return self.ros.run(sys.executable, "-c", self.PROGRAM, *ros_arguments(self.settings))


class SlowFirstAnswer(PatchedEvaluator):
    """The real edge evaluator, held up as a busy machine does while the kernels load."""

    PROGRAM = """
import sys, time
from icuas26_evaluation.nodes.evaluator import node

def fill_slowly(response, snapshot, fill=node.fill_response, delays=[1.0] * 3):
    if snapshot.batch.fresh and delays:  # more than one, since a first call may time out
        time.sleep(delays.pop())
    fill(response, snapshot)

node.fill_response = fill_slowly
sys.exit(node.main())
"""


class StallInFreshAnswer(PatchedEvaluator):
    """The stall begins while the referee is without answers, just as they come back."""

    PROGRAM = """
import os, pathlib, signal, sys
from icuas26_evaluation.nodes.evaluator import node

def fill_anew(evaluator, request, response, fill=node.EdgeEvaluatorNode._fill):
    fill(evaluator, request, response)
    for order in pathlib.Path().glob("stop.*"):
        if response.fresh:
            os.kill(int(order.suffix[1:]), signal.SIGSTOP)
            order.unlink()
        else:
            response.fingerprint = "{}"  # the referee drops this answer, so the next is fresh

node.EdgeEvaluatorNode._fill = fill_anew
sys.exit(node.main())
"""

    def begin(self):
        super().begin()
        order = self.ros.folder / f"stop.{self.referee.pid}"
        order.touch()
        self.ros.until(lambda: not order.exists(), self.emit)
        self.wait(2)  # for the gap that a new session opens


@pytest.mark.parametrize("kind", [LiveFlight, SlowFirstAnswer, StallInFreshAnswer])
def test_a_stalled_referee_judges_what_it_missed_and_dates_the_teams_messages(ros, kind):
    """The UAV is home when the stall begins, so an early `mission_done` would hide the sortie."""
    flight = kind(ros, comm_range=3)
    flight.at["AGV"] = (0.0, 2.0, 0.5)
    flight.begin()
    flight.referee.send(signal.SIGSTOP)
    flight.climb(1.0)
    flight.wait(2)
    flight.at["AGV"] = (0.0, 9.0, 0.5)
    flight.wait(2)
    flight.report(99, (1, 1, 1))
    flight.wait(2)
    flight.at["AGV"] = (0.0, 2.0, 0.5)
    flight.wait(2)
    flight.land()
    flight.mission_done()
    flight.wait(1)
    flight.referee.send(signal.SIGCONT)
    flight.until_ended()
    summary = flight.log["summary"]
    assert flight.codes == ["B2", "C2", "A4", "C3", "B1", "M2"]
    assert summary["connectivity"]["longest_outage"] == pytest.approx(4, abs=1.2)
    assert summary["mission"]["mission_time"] == pytest.approx(5.6, abs=1.6)
    assert flight.log["verdict"]["status"] == "valid"
    flight.assert_replays_exactly()


def test_a_slow_first_answer_is_dated_when_its_batch_was_closed(ros):
    flight = SlowFirstAnswer(ros)
    flight.begin()
    flight.until_recorded()
    assert flight.referee.stop() == 0
    ticks = Recording(flight.path(".mcap")).ticks()
    first, *later = (tick.time - tick.batch.time for tick in ticks if tick.batch)
    assert first <= max(later) + 0.01


class SlowAnswer(PatchedEvaluator):
    """The edge evaluator is held up once, after it has closed a batch."""

    PROGRAM = """
import pathlib, sys, time
from icuas26_evaluation.nodes.evaluator import node

def fill_slowly(response, snapshot, fill=node.fill_response, order=pathlib.Path("stall")):
    if order.exists():
        order.unlink()
        time.sleep(1.5)
    fill(response, snapshot)

node.fill_response = fill_slowly
sys.exit(node.main())
"""


def test_a_report_sent_during_a_slow_answer_is_not_dated_before_it(ros):
    flight = SlowAnswer(ros)
    flight.begin()
    (order := ros.folder / "stall").touch()
    ros.until(lambda: not order.exists(), flight.emit)
    fly_for(flight, 0.8)
    sent_at = time.monotonic()
    flight.report(99, (1, 1, 1))
    flight.until_said("[A4]")
    assert flight.referee.stop() == 0
    ticks = Recording(flight.path(".mcap")).ticks()
    batches = [tick.batch for tick in ticks if tick.reports and tick.batch]
    assert [batch.time for batch in batches if batch.time < sent_at - 0.3] == []


@pytest.mark.parametrize(
    ("number", "referee_exit", "status"),
    [
        (signal.SIGKILL, "killed", "review"),
        (signal.SIGHUP, "killed", "review"),
        (signal.SIGTERM, "stopped", "valid"),
    ],
)
def test_only_a_stop_on_purpose_between_two_sorties_is_valid(ros, number, referee_exit, status):
    flight = LiveFlight(ros)
    flight.begin()
    flight.climb(1.0)
    flight.land()
    flight.until_said("[B1]")
    flight.referee.stop(number)
    for log in flight.log, ros.judged(flight.path(".mcap")):
        assert (log["verdict"]["status"], log["summary"]["referee_exit"]) == (status, referee_exit)


def test_what_the_referee_would_miss_is_named(ros, team):
    """A plan that the run is outside of, misplaced topics, a nameless UAV and a dead simulator."""
    ros.results.mkdir()
    (ros.results / "contest.yaml").write_text(
        "teams: [Aeras]\nscenarios:\n  - {world: empty, num_robots: 1, comm_range: 4}\n"
    )
    team.create_publisher(TargetInfo, "/cf_1/target_found", 10)
    team.create_publisher(Bool, "/cf_1/mission_done", 10)
    team.create_subscription(TargetInfo, "/only_heard", lambda _: None, 10)
    leader = ros.node.create_publisher(PoseStamped, "/cf_leader/pose", 10)
    flight = LiveFlight(ros, team_name="Borea")
    flight.begin()
    before_the_flight = flight.referee.output.partition("Judging since time zero")[0]
    outside = [line for line in before_the_flight.splitlines() if "contest.yaml" in line]
    assert ["Borea" in outside[0], "comm_range" in outside[1]] == [True, True]
    ros.until(lambda: matched(leader), flight.emit)
    flight.climb(1.0)
    flight.paused = True
    flight.until_said("it is paused or has died")
    flight.paused = False
    for height in (1.0, 0.02):
        fly_for(flight, 0.3, lambda z=height: leader.publish(pose_at(3, 0, z)))
    flight.until_said("A UAV with another name is flying")
    verdict = finish(flight)
    assert (verdict["status"], "not in uav_names" in verdict["unseen"][0]["message"]) == (
        "review",
        True,
    )
    ignored = [note for note in verdict["unchecked"] if "are ignored" in note]
    assert sorted(note.split()[2] for note in ignored) == [
        "/cf_1/mission_done",
        "/cf_1/target_found",
    ]
    assert all(note in flight.referee.output for note in ignored)


def test_later_publishers_are_logged_and_change_nothing_even_in_a_pause(ros, team):
    flight = LiveFlight(ros)
    flight.begin()
    fly_for(flight, START)
    battery = team.create_publisher(BatteryState, "/cf_1/battery_status", 10)
    pose = team.create_publisher(PoseStamped, "/cf_1/pose", 10)
    clock = team.create_publisher(Clock, "/clock", 10)
    ros.until(lambda: matched(battery, pose, clock), flight.emit)
    began = time.monotonic()

    def forge():
        level = BatteryState(percentage=5.0)
        level.header.stamp = Time(seconds=1 + 10 * (time.monotonic() - began)).to_msg()
        battery.publish(level)
        clock.publish(Clock(clock=level.header.stamp))
        pose.publish(pose_at(5, 5, 0.02))

    flight.climb(1.0)
    for flight.paused, seconds in (False, 0.5), (True, 2.5), (False, 0.5):
        fly_for(flight, seconds, forge)
    assert finish(flight)["status"] == "valid"
    assert [code for code in flight.codes if code != "W1"] == ["B2", "B1", "M2"]
    assert warnings(flight) == [
        "Referee: Another publisher on /cf_1/battery_status is ignored",
        "Referee: Another publisher on /cf_1/pose is ignored",
        "Referee: The publisher on /clock came after the start, and is ignored",
    ]
    assert flight.log["summary"]["mission"]["time_out"] < 9


def test_two_publishers_from_the_start_make_even_a_void_run_one_for_review(ros, team):
    battery = team.create_publisher(BatteryState, "/cf_1/battery_status", 10)
    flight = LiveFlight(ros)
    ros.until(lambda: matched(battery, flight.levels["cf_1"]))
    for _ in range(10):
        battery.publish(BatteryState(percentage=5.0))
        time.sleep(0.02)
    flight.begin()
    ros.until(
        lambda: "cannot be told apart" in flight.referee.output,
        lambda: (battery.publish(BatteryState(percentage=5.0)), flight.emit()),
    )
    assert flight.referee.stop() == 0
    flight.assert_replays_exactly()
    verdict = flight.log["verdict"]
    assert (verdict["status"], verdict["reasons"][0]["code"]) == ("review", "T1")


def test_a_publisher_that_has_left_may_be_replaced_only_by_its_own_node(ros, team):
    flight = LiveFlight(ros)
    flight.begin()
    fly_for(flight, 1.2)  # the graph is read once a second
    for publishers, node in (flight.poses, ros.node), (flight.levels, team):
        old = publishers["cf_1"]
        message_type, topic = old.msg_type, old.topic_name
        ros.node.destroy_publisher(old)
        publishers["cf_1"] = node.create_publisher(message_type, topic, 10)
    flight.until_said("cannot be told apart")
    flight.climb(1.0)
    flight.until_said("[B2]")
    assert flight.referee.stop() == 0
    assert [text for text in warnings(flight) if "publisher" in text] == [
        "Referee: The publishers on /cf_1/battery_status cannot be told apart"
    ]


@pytest.mark.realtime
def test_a_teams_clock_from_the_start_makes_no_valid_time(ros, team):
    clock, began = team.create_publisher(Clock, "/clock", 10), time.monotonic()
    flight = LiveFlight(ros, speed=None)
    emit = flight.emit

    def emit_with_clock():
        clock.publish(Clock(clock=Time(seconds=1 + 3 * (time.monotonic() - began)).to_msg()))
        emit()

    flight.emit = emit_with_clock
    ros.until(lambda: matched(clock))
    flight.begin()
    flight.climb(0.6)
    verdict = finish(flight)
    assert verdict["status"] == "review"
    assert "may not be the simulator" in verdict["unseen"][0]["message"]
