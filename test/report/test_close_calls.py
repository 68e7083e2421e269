import networkx as nx
import numpy as np
import pytest

from icuas26_evaluation.edges.links import pairs
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.run import replay_data
from icuas26_evaluation.report.run.weakest_link import WeakestLink
from icuas26_evaluation.report.wording import amount
from icuas26_evaluation.report.writing import write_report
from icuas26_evaluation.sources.recording.frames import Frames
from support.flights import airborne, demo_flight
from support.pages import floats, page_data, report_of

WALL_X = 4.0


def calls_of(flight, folder):
    return [
        (call["code"], call["tag"])
        for call in page_data(report_of(flight, folder))["lists"]["close"]
    ]


@pytest.mark.parametrize(
    ("gap", "expected"),
    [
        (0.17, []),
        (0.159, [("X1", "not called, by 6.0%")]),
        (0.141, [("X1", "called, by 6.0%")]),
        (0.05, []),
    ],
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
    [
        (4.4, []),
        (4.8, [("C1/2", "not called, by 4.0%")]),
        (5.2, [("C2", "called, by 4.0%")]),
        (7.0, []),
    ],
)
def test_a_link_is_judged_by_its_length_when_it_breaks_or_else_by_its_greatest(
    length, expected, tmp_path
):
    flight = airborne(world="empty", comm_range=5.0)
    flight.at["cf_1"] = (0.0, 0.0, 0.25 + length)
    flight.wait(0.4)
    flight.at["cf_1"] = (0.0, 0.0, 1.0)
    flight.wait(0.4)
    assert calls_of(flight, tmp_path) == expected


def test_a_long_link_that_the_network_does_not_need_is_no_close_call(tmp_path):
    flight = airborne(2, world="empty", comm_range=5.0)
    flight.fly(cf_1=(0.0, 0.0, 5.2), cf_2=(0.0, 0.0, 2.5))
    flight.wait(0.4)
    assert calls_of(flight, tmp_path) == []


@pytest.mark.parametrize(
    ("seconds", "expected"), [(8.0, []), (9.6, [("C4", "not called, by 4.0%")]), (11.0, [])]
)
def test_an_outage_is_close_only_if_it_ended_just_in_time(seconds, expected, tmp_path):
    flight = airborne(comm_range=5.0, disconnection_timeout=10.0)
    flight.at["AGV"] = (0.0, 9.0, 0.5)
    flight.wait(seconds)
    flight.at["AGV"] = (0.0, 1.0, 0.5)
    flight.wait(1.0)
    assert calls_of(flight, tmp_path) == expected


def test_the_ceiling_and_the_missions_length(tmp_path):
    flight = airborne(height=2.94, world="pillars_1", ceiling=3.0, mission_timeout=8.5)
    flight.mission_done()
    flight.land()
    calls = calls_of(flight, tmp_path)
    assert calls[0] == ("E2", "not called, by 2.0%")
    assert [code for code, _ in calls[1:]] == ["M1"]


def test_a_value_never_prints_like_the_threshold_that_it_missed():
    assert [amount(70.0012, "m", 70.0), amount(0.1499, "m", 0.15), amount(19, "%", 20)] == [
        "70.001 m",
        "0.1499 m",
        "19.00 %",
    ]


def test_a_thinned_replay_keeps_the_ticks_with_events_and_the_last(log, monkeypatch):
    judged, full = load_run(log), page_data(log.with_suffix(".html"))["replay"]
    monkeypatch.setattr(replay_data, "MOST_POSITIONS", 4 * 14)
    thin = page_data(write_report(log).path)["replay"]
    assert len(thin["times"]) < len(full["times"]) / 2
    assert {event.timestamp for event in judged.events} <= set(thin["times"])
    assert thin["times"][-1] == judged.summary.duration
    low = next(event for event in judged.events if event.code == "T1")
    position = floats(thin["positions"]).reshape(-1, 4, 3)[thin["times"].index(low.timestamp), 1]
    assert position == pytest.approx(low.evidence.findings[0].position, abs=1e-3)


def test_the_link_that_began_an_outage_is_listed_with_how_far_it_went(tmp_path):
    (call,) = page_data(report_of(demo_flight(), tmp_path))["lists"]["close"]
    assert call["message"] == (
        "The link from cf_1 to AGV broke at 6.05 m; the threshold is 6 m. "
        "It grew to 6.47 m during the outage."
    )
    assert call["tag"] == "called; up to 7.9% over"  # this figure orders the list


def test_the_weakest_link_is_the_longest_of_the_shortest_spanning_tree():
    chance, names, count = np.random.RandomState(0), tuple("abcdef"), 200
    positions, (sources, targets) = chance.uniform(0, 9, (count, 6, 3)), pairs(6)
    positions[::3, 1] = np.nan
    lengths = np.linalg.norm(positions[:, sources] - positions[:, targets], axis=2)
    links = np.where(np.isnan(lengths), 255, chance.choice([0, 2], lengths.shape)).astype(np.uint8)
    expected = {}
    for frame in range(count):
        graph = nx.empty_graph(np.flatnonzero(~np.isnan(positions[frame, :, 0])))
        graph.add_weighted_edges_from(
            np.column_stack([sources, targets, lengths[frame]])[links[frame] == 0]
        )
        if nx.is_connected(graph):
            *ends, length = max(
                nx.minimum_spanning_tree(graph).edges(data="weight"), key=lambda edge: edge[2]
            )
            expected[3 * frame] = tuple(sorted(names[int(node)] for node in ends)), round(length, 4)
    held = WeakestLink(
        Frames(3.0 * np.arange(count), positions, 0 * positions, links), names, 99
    ).held(0)
    assert {finding.time: (finding.link, finding.measured) for finding in held} == expected
    assert 50 < len(expected) < count
