import pytest

from icuas26_evaluation.referee.swarm.markers import MOST_UNKNOWN_IDS
from support.flights import Flight, airborne


def without_evidence(event):
    return {key: value for key, value in event.items() if key not in ("evidence", "timestamp")}


@pytest.mark.parametrize(
    ("marker_id", "position", "code", "message", "marker_type", "distance"),
    [
        (
            3,
            (1.0, 4.0, 1.0),
            "A1",
            "Target marker ID 3 found at [1.0, 4.0, 1.0]. Distance from GT: 5.000.",
            "target",
            5,
        ),
        (
            15,
            (-5.15, 0.12, 1.5),
            "A2",
            "Landing platform marker ID 15 found at [-5.15, 0.12, 1.5]. Distance from GT: 0.120.",
            "landing",
            0.12,
        ),
        (
            25,
            (4.0, -1.0, 1.045),
            "A3",
            "Decoy marker ID 25 found at [4.0, -1.0, 1.045]. Distance from GT: 0.045.",
            "decoy",
            0.045,
        ),
    ],
)
def test_each_kind_of_marker_has_the_manuals_message_and_keys(
    marker_id, position, code, message, marker_type, distance
):
    flight = airborne()
    flight.report(marker_id, position)
    flight.wait(0.2)
    expected = {"type": "aruco", "code": code, "message": message}
    expected |= {"aruco_id": marker_id, "marker_type": marker_type, "distance": distance}
    assert [without_evidence(event) for event in flight.events] == [expected]


@pytest.mark.parametrize("marker_id", [99, 4, -1, 2**63 - 1])
def test_an_id_that_is_not_in_the_world(marker_id):
    flight = airborne()
    flight.report(marker_id, (1.0, 1.0, 1.0))
    flight.wait(0.2)
    name = f"Aruco ID {marker_id}"
    message = f"{name} found at [1.0, 1.0, 1.0]. There is no {name} in this world."
    assert without_evidence(flight.only("A4")) == {
        "type": "aruco",
        "code": "A4",
        "message": message,
        "aruco_id": marker_id,
    }


def test_repeated_reports_are_logged_only_when_moved_and_at_most_once_a_second():
    flight = airborne()
    for step in range(50):
        flight.report(3, (4.0, 0.001 * (step % 2), 1.0))
        flight.report(7, (4.5, 1.0 + step, 2.0))
        flight.emit()
    times = {
        marker_id: [e["timestamp"] for e in flight.events if e["aruco_id"] == marker_id]
        for marker_id in (3, 7)
    }
    assert len(times[3]) == 1
    assert [time - times[7][0] for time in times[7]] == pytest.approx([0, 1, 2, 3, 4])


@pytest.mark.parametrize("ending", ["M2", "M1", "stop"])
def test_the_last_report_counts_and_is_logged_before_the_run_ends(ending):
    flight = Flight(mission_timeout=5.0)
    for y in (0.08, 0.5, 0.02):
        flight.report(3, (4.0, y, 1.0))
        flight.wait(0.2)
    if ending == "M2":
        flight.mission_done()
    flight.wait(1 if ending == "stop" else 6)
    flight.stop()
    assert flight.codes == ["A1", "A1", ending][: 2 if ending == "stop" else 3]
    markers = flight.summary["markers"]
    assert ([find["error"] for find in markers["targets_found"]], markers["targets_missed"]) == (
        [0.02],
        [7],
    )
    assert flight.verdict["finished"] == (ending != "stop")
    assert flight.verdict["status"] == "no_start"


def test_a_flood_of_unknown_ids_is_cut_off_but_real_markers_still_count():
    flight = airborne()
    for marker_id in [*range(100, 3000), 3]:
        flight.report(marker_id, (1.0, 1.0, 1.0))
    flight.wait(0.2)
    assert flight.codes == ["A4"] * MOST_UNKNOWN_IDS + ["W1", "A1"]


def test_past_the_limit_of_updates_the_last_report_still_counts(monkeypatch):
    monkeypatch.setattr("icuas26_evaluation.referee.swarm.markers.MOST_UPDATES", 500)
    flight = Flight()
    for second in range(53):
        for marker_id in [3, *range(100, 110)]:
            flight.report(marker_id, (4.0, 52.0 - second, 1.0))
        flight.wait(1)
    flight.stop()
    assert flight.codes.index("W1") == 11 + 500 == len(flight.codes) - 12
    assert flight.summary["markers"]["targets_found"][0]["error"] == 0


def test_mission_done_is_latched_and_nothing_follows_the_end():
    flight = airborne(2)
    for _ in range(3):
        flight.mission_done()
        flight.wait(1)
    flight.land("cf_1")
    flight.land("cf_2")
    flight.report(3, (4.0, 0.0, 1.0))
    flight.climb(1.0)
    flight.stop()
    assert flight.codes == ["M3", "B1", "B1", "M2"]
    assert flight.only("M3")["message"] == "Mission done received, all UAVs not in base"
    assert flight.only("M2")["message"] == "Mission done received, all UAVs in base, ending run."


def test_an_unheard_uav_is_not_known_to_be_in_the_base():
    flight = Flight(2)
    del flight.at["cf_2"]
    flight.wait(1)
    flight.climb(1.0, "cf_1")
    flight.land("cf_1")
    flight.mission_done()
    flight.wait(1)
    assert (flight.codes[-1], flight.finding("M3")["place"]) == ("M3", "unknown")


def test_the_mission_timeout():
    flight = Flight(mission_timeout=60.0)
    flight.wait(70)
    message = "______________________Mission timeout (1m) - Log terminated______________________"
    assert [(event["timestamp"], event["message"]) for event in flight.events] == [(60.0, message)]
