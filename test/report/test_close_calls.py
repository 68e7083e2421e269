import base64
import gzip

import numpy as np
import pytest

from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report import frames
from icuas26_evaluation.report.close_calls import close_calls
from icuas26_evaluation.report.moments import amount
from icuas26_evaluation.report.playback import play
from icuas26_evaluation.settings.layers import stored
from support.flights import airborne

WALL_X = 4.0


def calls_of(flight, folder):
    path = flight.write_logs(folder).with_suffix(".json")
    log = load_run(path)
    return [
        (each.code, each.tag)
        for each in close_calls(
            log, stored(log.header.settings, path), play(path, log) if flight.settings.world else None
        )
    ]


@pytest.mark.parametrize(
    ("gap", "expected"),
    [(0.17, []), (0.159, [("X1", "not called, by 6.0%")]), (0.141, [("X1", "called, by 6.0%")]), (0.05, [])],
)
def test_a_brush_is_judged_by_its_closest_point_and_not_by_its_first(gap, expected, tmp_path):
    flight = airborne()
    flight.fly(cf_1=(WALL_X - 0.2, 0.0, 1.0))
    flight.fly(0.02, cf_1=(WALL_X - gap, 0.0, 1.0))
    flight.fly(cf_1=(0.0, 0.0, 1.0))
    assert calls_of(flight, tmp_path) == expected


@pytest.mark.parametrize(
    ("lowest", "expected"),
    [(23, []), (21, [("T1", "not called, by 5.0%")]), (19, [("T1", "called, by 5.0%")]), (12, [])],
)
def test_a_battery_is_judged_by_its_lowest_reading(lowest, expected, tmp_path):
    flight = airborne()
    for flight.battery["cf_1"] in np.linspace(24, lowest, 60).tolist():
        flight.wait(0.1)
    flight.wait(0.4)
    assert calls_of(flight, tmp_path) == expected


@pytest.mark.parametrize(
    ("length", "expected"),
    [(4.4, []), (4.8, [("C1/2", "not called, by 4.0%")]), (5.2, [("C1/2", "called, by 4.0%")]), (7.0, [])],
)
def test_a_link_is_judged_by_its_greatest_length(length, expected, tmp_path):
    flight = airborne(world="empty", comm_range=5.0)
    flight.fly(cf_1=(0.0, 0.0, 0.25 + length))
    flight.wait(0.4)
    flight.climb(1.0)
    assert calls_of(flight, tmp_path) == expected


def test_a_long_link_that_the_network_does_not_need_is_no_close_call(tmp_path):
    flight = airborne(2, world="empty", comm_range=5.0)
    flight.fly(cf_1=(0.0, 0.0, 5.2), cf_2=(0.0, 0.0, 2.5))
    flight.wait(0.4)
    assert calls_of(flight, tmp_path) == []


@pytest.mark.parametrize(("seconds", "expected"), [(8.0, []), (9.6, [("C4", "not called, by 4.0%")]), (11.0, [])])
def test_an_outage_is_close_only_if_it_ended_just_in_time(seconds, expected, tmp_path):
    flight = airborne(comm_range=5.0, disconnection_timeout=10.0)
    flight.at["AGV"] = (0.0, 9.0, 0.5)
    flight.wait(seconds)
    flight.at["AGV"] = (0.0, 1.0, 0.5)
    flight.wait(1.0)
    assert calls_of(flight, tmp_path) == expected


def test_the_ceiling_a_targets_error_and_the_missions_length(tmp_path):
    flight = airborne(height=2.94, world="pillars_1", ceiling=3.0, mission_timeout=8.5)
    x, y, z = flight.world.markers[9]
    flight.report(9, (x, y, z + 1.01))
    flight.mission_done()
    flight.land()
    calls = calls_of(flight, tmp_path)
    assert calls[:2] == [("A1", "not scored, by 1.0%"), ("E2", "not called, by 2.0%")]
    assert [code for code, _ in calls[2:]] == ["M1"]


def test_a_value_never_prints_like_the_threshold_that_it_missed():
    assert [amount(70.0012, "m", 70.0), amount(0.1499, "m", 0.15), amount(19, "%", 20)] == [
        "70.001 m",
        "0.1499 m",
        "19.00 %",
    ]


def test_a_thinned_replay_keeps_the_ticks_with_events_and_the_last(log, monkeypatch):
    judged = load_run(log)
    full = play(log, judged).replay["frames"]
    monkeypatch.setattr(frames, "MOST_POSITIONS", 4 * 14)
    thin = play(log, judged).replay["frames"]
    assert len(thin["times"]) < len(full["times"]) / 2
    assert {event.timestamp for event in judged.events} <= set(thin["times"])
    assert thin["times"][-1] == judged.summary.duration
    positions = np.frombuffer(gzip.decompress(base64.b64decode(thin["positions"])), "<f4").reshape(-1, 4, 3)
    low = next(event for event in judged.events if event.code == "T1")
    assert positions[thin["times"].index(low.timestamp), 1] == pytest.approx(
        low.evidence.findings[0].position, abs=1e-3
    )
