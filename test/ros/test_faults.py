"""Faults around real nodes: no false event, no silent gap, no lost log."""

import json
import math
import random
import resource
import signal
import statistics
import struct
import sys
import time
from contextlib import suppress

import pytest
from mcap.exceptions import EndOfFile
from mcap.records import Chunk
from mcap.stream_reader import StreamReader
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icuas26_evaluation.nodes.launch_plan import LAUNCH_PID
from icuas26_evaluation.ranking.standings import rank_folder
from icuas26_evaluation.sources.recording.reader import Recording
from support.commands import sync_script
from support.live import LiveFlight
from support.logs import line_of


def relay_flight(ros, **settings):
    """The AGV reaches the base only through the hovering cf_1 and the parked cf_2."""
    flight = LiveFlight(ros, 2, comm_range=4, **settings)
    flight.at = {"cf_1": (0.0, 3.0, 1.0), "cf_2": (0.0, 6.0, 0.02), "AGV": (0.0, 9.0, 0.5)}
    flight.begin()
    return flight


def gaps(flight):
    return [end - start for start, end in flight.log["summary"]["gaps"]]


@pytest.mark.parametrize("seed", range(3))
def test_killed_at_a_random_moment_the_logs_hold_every_event_so_far(ros, seed):
    flight = LiveFlight(ros)
    flight.begin()
    for marker_id in range(100, 125 + random.Random(seed).randrange(10)):
        flight.report(marker_id, (1, 1, 1))
        flight.emit()
    flight.until_said("[A4]")
    time.sleep(random.Random(seed).uniform(0, 0.2))
    flight.referee.stop(signal.SIGKILL)
    printed = [line[5:-1] for line in flight.referee.lines if line.startswith("[")]
    assert flight.path(".txt").read_text().splitlines()[: len(printed)] == printed
    assert [line_of(event) for event in flight.log["events"]][: len(printed)] == printed
    assert (flight.log["verdict"]["status"], flight.log["verdict"]["finished"]) == (
        "no_start",
        False,
    )
    again = ros.judged(flight.path(".mcap"))
    assert again["events"][: len(flight.log["events"])] == flight.log["events"]
    assert sync_script(flight.path(".txt")).returncode == 0


def test_with_no_event_to_prompt_it_the_recording_still_lacks_at_most_a_second(ros):
    flight = LiveFlight(ros)
    flight.begin()
    flight.until_recorded(saves=6)
    flight.referee.stop(signal.SIGKILL)
    # Each save is one chunk, so a kill can lose the time from a chunk's first tick to its last.
    spans = []
    with flight.path(".mcap").open("rb") as file, suppress(EndOfFile, struct.error):
        records = StreamReader(file, emit_chunks=True).records
        chunks = (record for record in records if isinstance(record, Chunk))
        spans.extend(chunk.message_end_time - chunk.message_start_time for chunk in chunks)
    assert len(spans) > 6
    assert statistics.median(spans) < 0.8e9


def test_the_evaluator_killed_and_restarted(ros):
    flight = relay_flight(ros, speed=1)  # discovery takes real seconds
    flight.silent = {"cf_2"}
    flight.until_said("cf_2: Pose timeout")
    flight.evaluator.stop(signal.SIGKILL)
    flight.until_said("Edge evaluator not answering")
    flight.report(1, (1, 1, 1))
    flight.until_said("[A4]")
    earlier_gaps = flight.referee.output.count("Gap in judging")
    flight.start_evaluator()
    flight.until_said("Gap in judging", earlier_gaps + 1)
    flight.wait(3)
    flight.at["AGV"] = (0.0, 12.0, 0.5)
    flight.until_said("[C2]")
    assert flight.referee.stop() == 0
    assert (flight.codes, flight.calls[-1]["agents"]) == (["W1", "A4", "C2"], ["AGV"])
    assert max(gaps(flight)) > 1
    flight.assert_replays_exactly()


def test_a_uav_silent_and_back(ros):
    flight = relay_flight(ros)
    flight.silent = {"cf_1"}
    flight.until_said("[C2]")
    flight.silent = set()
    flight.until_said("[C3]")
    assert flight.referee.stop() == 0
    assert flight.codes == ["W1", "C2", "C3"]
    flight.assert_replays_exactly()


@pytest.mark.realtime
def test_a_stall_of_the_evaluator_or_of_everything_is_a_gap_and_nothing_else(ros):
    """Each lasts longer than a pose timeout and an outage together."""
    flight = relay_flight(ros, speed=None, disconnection_timeout=1)
    referee, evaluator = flight.referee, flight.evaluator
    for nodes, wait in [
        ([referee, evaluator], time.sleep),
        ([evaluator], flight.wait),
    ]:
        earlier_gaps = referee.output.count("Gap in judging")
        for node in nodes:
            node.send(signal.SIGSTOP)
        wait(3.5)
        for node in nodes:
            node.send(signal.SIGCONT)
        flight.until_said("Gap in judging", earlier_gaps + 1)
        flight.wait(1.5)
    assert referee.stop() == 0
    assert flight.codes == []
    assert sum(gap >= 3.3 for gap in gaps(flight)) >= 2
    flight.assert_replays_exactly()


@pytest.mark.realtime
def test_a_step_of_the_wall_clock_changes_nothing(ros, faketime):
    offset = ros.folder / "offset"
    offset.write_text("+0")
    ros.environment |= {"FAKETIME_TIMESTAMP_FILE": str(offset), "FAKETIME_CACHE_DURATION": "1"}
    launch = ros.run(sys.executable, "-c", "import signal; signal.pause()")
    ros.environment[LAUNCH_PID] = str(launch.pid)
    began = time.monotonic()
    flight = relay_flight(ros, speed=None, mission_timeout=600)
    for step in ("+2h", "-2h"):
        (ros.folder / "next").write_text(step)
        (ros.folder / "next").replace(offset)
        clock = ros.run("date", "+%s")
        assert clock.wait() == 0
        assert abs(int(clock.output) - time.time()) > 7000
        flight.wait(2.5)
    flight.at["AGV"] = (0.0, 12.0, 0.5)
    flight.until_said("[C2]")
    assert flight.codes == ["C2"]
    assert 5 < flight.calls[0]["timestamp"] < time.monotonic() - began
    launch.stop(signal.SIGKILL)
    flight.until_ended()
    assert flight.evaluator.wait() == 0
    del ros.environment["LD_PRELOAD"]
    flight.assert_replays_exactly()


@pytest.mark.parametrize("space_returns", [True, False])
def test_a_full_disk_loses_nothing(ros, space_returns):
    """A limit on file size fails the same writes as a full disk, and needs no privilege."""
    ros.environment["TMPDIR"] = str(ros.folder)
    flight = relay_flight(ros)
    unlimited = resource.prlimit(flight.referee.pid, resource.RLIMIT_FSIZE)
    flight.referee.send(signal.SIGSTOP)
    # A full disk lets a file's bytes be written over, which a limit below its size does not.
    limit = 30 if space_returns else flight.path(".json").stat().st_size + 100
    resource.prlimit(flight.referee.pid, resource.RLIMIT_FSIZE, (limit, unlimited[1]))
    flight.referee.send(signal.SIGCONT)
    flight.report(99, (1, 1, 1))
    flight.until_said("Holding the logs in memory")
    flight.at["AGV"] = (0.0, 12.0, 0.5)
    flight.until_said("[C2]")
    if not space_returns:
        assert flight.referee.stop() == 2
        assert (flight.codes, flight.log["verdict"]["status"]) == ([], "review")
        assert any(
            "could not be written" in spot["message"] for spot in flight.log["verdict"]["unseen"]
        )
        assert "the logs there are incomplete: File too large" in flight.referee.output
        return
    assert "disconnected" not in flight.path(".txt").read_text()
    resource.prlimit(flight.referee.pid, resource.RLIMIT_FSIZE, unlimited)
    flight.until_said("The logs are on disk again")
    assert flight.referee.stop() == 0
    assert flight.codes == ["A4", "C2"]
    assert flight.path(".txt").read_text().splitlines() == [
        line_of(event) for event in flight.log["events"]
    ]
    flight.assert_replays_exactly()


def test_the_start_is_announced_only_after_the_first_save(ros):
    flight = LiveFlight(ros)
    flight.ros.until(lambda: "Judging team" in flight.referee.output)
    _, highest = resource.prlimit(flight.referee.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(flight.referee.pid, resource.RLIMIT_FSIZE, (30, highest))
    flight.begin()
    assert "Holding the logs in memory" in flight.referee.output.partition("since time zero")[0]


def test_logs_deleted_or_replaced_in_mid_run_come_back_whole(ros):
    flight = relay_flight(ros)
    flight.report(99, (1, 1, 1))
    flight.until_said("[A4]")
    flight.path(".mcap").unlink()
    (ros.folder / "saved").write_text("an editor's copy")
    (ros.folder / "saved").replace(flight.path(".txt"))
    flight.report(98, (1, 1, 1))
    flight.until_said("[A4]", 2)
    flight.referee.stop(signal.SIGKILL)
    assert flight.codes == ["A4", "A4"]
    assert flight.path(".txt").read_text().splitlines() == [
        line_of(event) for event in flight.log["events"]
    ]
    assert flight.path(".txt.edited1").read_text() == "an editor's copy"
    assert ros.judged(flight.path(".mcap"))["events"] == flight.log["events"]


def test_logs_that_cannot_be_finished_in_their_folder_are_rescued(ros):
    ros.environment["TMPDIR"] = str(ros.folder)
    flight = relay_flight(ros)
    flight.referee.send(signal.SIGSTOP)
    ros.results.rename(ros.folder / "moved")
    ros.results.touch()
    flight.referee.send(signal.SIGCONT)
    flight.report(99, (1, 1, 1))
    flight.until_said("[A4]")
    assert flight.referee.stop() == 2
    (ros.results,) = ros.folder.glob("icuas26_logs_*")
    assert str(ros.results) in flight.referee.output
    assert flight.codes == ["A4"]
    flight.assert_replays_exactly()


@pytest.mark.parametrize("reliability", ["RELIABLE", "BEST_EFFORT"])
@pytest.mark.parametrize("durability", ["VOLATILE", "TRANSIENT_LOCAL"])
def test_every_publisher_qos_is_heard_and_each_report_counts_once(ros, reliability, durability):
    qos = QoSProfile(
        depth=50,
        reliability=ReliabilityPolicy[reliability],
        durability=DurabilityPolicy[durability],
    )
    flight = LiveFlight(ros, qos=qos)
    flight.at["AGV"], flight.battery["cf_1"] = (0.0, 99.0, 0.5), 10.0
    flight.begin()
    flight.until_said("AGV disconnected")
    for marker_id in range(28):
        flight.report(marker_id + 100, (1, 1, 1))
    flight.until_said("[A4]", 28)
    flight.mission_done()
    flight.until_ended()
    assert sorted(flight.codes) == ["A4"] * 28 + ["C2", "M2", "T1"]
    assert sum(len(tick.reports) for tick in Recording(flight.path(".mcap")).ticks()) == 28
    flight.assert_replays_exactly()


def test_a_thousand_reports_a_second_and_absurd_values(ros):
    flight = LiveFlight(ros, qos=QoSProfile(depth=5000))
    flight.begin()
    home = flight.at["cf_1"]
    for value in (math.nan, math.inf, 1e30):
        flight.at, flight.battery["cf_1"] = {"cf_1": (value, 0, 0), "AGV": (0, -value, 0)}, value
        flight.report(5, (value, 0, 0))
        flight.emit()
    flight.at, flight.battery["cf_1"] = {"cf_1": home}, 90.0
    for marker_id in (-(2**63), 2**63 - 1):
        flight.report(marker_id, (1, 1, 1))
    for number in range(5000):
        flight.report(99, (number / 1000, 0, 0))
        if number % 100 == 0:
            flight.emit()
    flight.until_said("at [4.", 1)
    ros.until(lambda: flight.reports.wait_for_all_acked(Duration(nanoseconds=1000)), flight.emit)
    flight.mission_done()
    flight.until_ended()
    assert sum(len(tick.reports) for tick in Recording(flight.path(".mcap")).ticks()) == 5005
    assert (flight.codes.count("W1"), set(flight.codes)) == (4, {"W1", "A4", "M2"})
    assert flight.codes.count("A4") <= 4 + flight.log["summary"]["duration"]
    assert (
        "at [4.999, 0.0, 0.0]"
        in [call for call in flight.calls if call["code"] == "A4"][-1]["message"]
    )
    flight.assert_replays_exactly()


def test_two_referees_started_at_once_into_one_folder(ros):
    flight = LiveFlight(ros)
    first = flight.referee
    second = ros.start("eval_node", **flight.settings)
    flight.start_evaluator()
    flight.begin()
    flight.referee = second
    flight.until_said("Judging since time zero")
    ros.until(lambda: flight.done.get_subscription_count() >= 4, flight.emit)
    flight.wait(2)
    flight.climb(1.0)
    flight.mission_done()
    flight.until_said("[M3]")
    flight.land()
    flight.until_ended()
    assert first.wait() == 0
    logs = sorted(ros.results.glob("*.json"))
    assert [path.stem for path in logs] == ["log_team_empty_1_70.0", "log_team_empty_1_70.0_run2"]
    for path in logs:
        events = json.loads(path.read_text())["events"]
        assert sorted(event["code"] for event in events if event["code"] != "W1") == [
            "B1",
            "B2",
            "M2",
            "M3",
        ]
        assert ros.judged(path.with_suffix(".mcap"))["events"] == events
    assert len(rank_folder(ros.folder).scenarios[0].entries) == 1
