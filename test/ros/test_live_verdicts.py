"""The verdict of a live run, and what the jury is shown on the way to it."""

import json
import signal

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Quaternion
from visualization_msgs.msg import MarkerArray

from support.live import Jury, LiveFlight


def hovering(ros, uavs=1, **settings):
    flight = LiveFlight(ros, uavs, **settings)
    flight.begin()
    flight.climb(1.5, speed=1.5)
    flight.until_said("[B2]")
    return flight


def test_a_paused_simulator_gives_no_c4_and_the_countdown_waits(ros):
    flight = hovering(ros, speed=1, comm_range=3, disconnection_timeout=4)
    jury = Jury(flight)
    assert jury.until("network", "message", "Connected")["level"] == DiagnosticStatus.OK
    flight.at["AGV"] = (0.0, 9.0, 0.5)
    flight.until_said("[C2]")
    flight.paused, flight.silent = True, {"cf_1"}
    paused_at = jury.until("run", "alerts", "The simulator is paused")["run time"]
    flight.wait(3.5)  # with the second above, longer than the outage may last
    network = jury.until("network", "message", "Cut off: AGV. C4 in")
    assert (network["level"], float(network["seconds until C4"]) > 0) == (
        DiagnosticStatus.WARN,
        True,
    )
    assert jury.until("run", "message", "VALID so far")["mission time"] == paused_at
    assert flight.codes == ["B2", "C2"]

    flight.paused, flight.silent = False, set()
    flight.until_ended()
    assert flight.codes == ["B2", "C2", "C4"]
    assert 3.9 < flight.log["summary"]["connectivity"]["longest_outage"] < 5
    assert flight.log["verdict"]["status"] == "valid"
    flight.assert_replays_exactly()


def test_neither_half_of_a_flight_is_valid_after_the_referee_is_restarted(ros):
    flight = hovering(ros)
    flight.wait(1.2 * flight.speed)  # a new referee is given the last real second
    flight.referee.stop(signal.SIGKILL)
    flight.referee = ros.start("eval_node", **flight.settings)
    flight.begin()
    assert (
        "cf_1 was already in the air"
        in Jury(flight).until("run", "message", "REVIEW so far")["reason"]
    )
    flight.land()
    ros.until(lambda: not flight.referee.running, lambda: (flight.mission_done(), flight.emit()))
    assert "[M2]" in flight.referee.output
    logs = sorted(ros.results.glob("*.json"))
    assert [json.loads(path.read_text())["verdict"]["status"] for path in logs] == ["review"] * 2
    for path in logs:
        assert ros.judged(path.with_suffix(".mcap"))["verdict"]["status"] == "review"


def test_a_fall_while_the_edge_evaluator_restarts_calls_for_a_review(ros):
    flight = hovering(ros, speed=1)  # discovery takes real seconds
    jury = Jury(flight)
    flight.evaluator.stop(signal.SIGKILL)
    assert jury.until("network", "message", "does not answer")["level"] == DiagnosticStatus.ERROR
    assert jury.until("cf_1 pose", "message", "does not answer")["level"] == DiagnosticStatus.STALE
    flight.at["cf_1"] = (*flight.at["cf_1"][:2], 0.02)
    flight.start_evaluator()
    flight.until_said("[B1]")
    flight.mission_done()
    flight.until_ended()
    assert flight.codes == ["B2", "B1", "M2"]
    assert flight.log["verdict"]["status"] == "review"
    assert "cf_1 went unseen in flight" in flight.log["verdict"]["unseen"][0]["message"]
    flight.assert_replays_exactly()


def test_the_jury_sees_a_touch_and_then_a_crash(ros):
    flight = hovering(ros, 2, team_name="Aeras")
    jury, labels = Jury(flight), set()
    for topic in ("/visualization/contacts", "/visualization/agents"):
        ros.node.create_subscription(
            MarkerArray,
            topic,
            lambda array: labels.update(marker.text for marker in array.markers),
            1,
        )

    def battery_rate():
        return float(jury.until("cf_2 battery", "message", "heard")["rate (Hz)"])

    # One report's rate is 0 if this process stalled since the report before.
    ros.until(battery_rate, flight.emit)
    assert 0 < battery_rate() < 30 * flight.speed
    apart = flight.at["cf_2"]
    flight.fly(0.5, cf_2=(flight.at["cf_1"][0] + 0.08, *apart[1:]))
    flight.fly(0.5, cf_2=apart)
    run = jury.until("run", "alerts", "Touches: 1")
    assert (run["team"], run["status"], run["level"]) == ("Aeras", "valid", DiagnosticStatus.OK)
    assert "X3 UAVs ['cf_1', 'cf_2'] have touched each other." in run["last events"]
    ros.until(lambda: "touch" in labels, flight.emit)

    flight.turn["cf_2"] = Quaternion(x=1.0, w=0.0)
    run = jury.until("run", "alerts", "Crashed: cf_2")
    assert (run["message"], run["reason"], run["level"]) == (
        "VOID",
        "X2: crash",
        DiagnosticStatus.ERROR,
    )
    ros.until(lambda: {"crash", "cf_2 CRASHED"} <= labels, flight.emit)
    assert flight.referee.stop() == 0
    flight.assert_replays_exactly()
