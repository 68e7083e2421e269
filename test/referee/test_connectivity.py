import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, laplacian

from icuas26_evaluation.referee.swarm.graph import LinkGraph
from support.flights import Flight, airborne


def test_the_agv_is_lost_to_range_and_regained_through_a_relay():
    flight = airborne(comm_range=4.0)
    flight.at["AGV"] = (0, 3, 0.5)
    flight.fly(AGV=(0, 6.5, 0.5))
    flight.fly(cf_1=(0, 3.2, 1))
    flight.wait(5)
    assert flight.messages == [
        "Network has disconnected. Info: AGV disconnected.",
        "Network has reconnected.",
    ]
    lost, evidence = flight.finding("C2"), flight.only("C2")["evidence"]
    assert (flight.only("C2")["agents"], evidence["cause"], lost["link"]) == (
        ["AGV"],
        "range",
        ["cf_1", "AGV"],
    )
    assert lost["threshold"] == 4.0 < lost["measured"] < 4.3
    assert flight.only("C3")["evidence"]["fiedler"] == 1.0
    outage = flight.only("C3")["timestamp"] - flight.only("C2")["timestamp"]
    figures = flight.summary["connectivity"]
    assert (figures["outage_count"], figures["longest_outage"]) == (1, pytest.approx(outage))
    assert figures["connected_share"] == pytest.approx(
        1 - outage / flight.summary["duration"], abs=1e-4
    )
    heard = flight.summary["duration"] - flight.summary["agv_heard_at"]
    assert figures["agv_connected_time"] == pytest.approx(heard - outage, abs=0.01)
    relayed = flight.summary["uavs"]["cf_1"]
    assert relayed["longest_sole_relay"] == [
        flight.only("C3")["timestamp"],
        flight.summary["duration"],
    ]


def test_a_link_lost_behind_a_wall_shows_the_point_that_cut_it():
    flight = airborne()
    flight.fly(3, cf_1=(6, 5, 1))
    flight.fly(cf_1=(6, 0, 1))
    assert flight.only("C2")["agents"] == ["cf_1", "base"]
    x, y, _ = flight.finding("C2")["position"]
    assert (flight.finding("C2")["cause"], 4 <= x <= 4.5, 1.8 < y <= 2) == ("obstacle", True, True)


def test_a_split_with_nobody_alone_is_a_bifurcation():
    flight = airborne(3, comm_range=4.0)
    flight.fly(cf_2=(0, 8, 1), cf_3=(0.5, 8, 1))
    assert flight.messages == ["Network has disconnected. Info: Network bifurcation."]
    assert "agents" not in flight.only("C1")
    assert flight.only("C1")["evidence"]["cut_off"] == ["cf_2", "cf_3"]


def test_a_change_in_who_is_cut_off_is_logged_and_does_not_restart_the_timer():
    flight = airborne(2, comm_range=4.0)
    flight.at["AGV"] = (0, -9, 0.5)
    flight.wait(30)
    flight.fly(cf_2=(0, 8, 1))
    flight.wait(40)
    assert [event.get("agents") for event in flight.events] == [["AGV"], ["cf_2", "AGV"], None]
    assert flight.messages[1:] == [
        "Network has disconnected. Info: cf_2, AGV disconnected.",
        "Network disconnected for 60s. Force-terminating mission.",
    ]
    assert flight.only("C4")["timestamp"] - flight.events[0]["timestamp"] == pytest.approx(60)
    assert flight.verdict["valid"]


def test_reconnecting_restarts_the_timer():
    flight = airborne(comm_range=4.0, disconnection_timeout=5.0)
    for flight.at["AGV"] in [(0, 9, 0.5), (0, 2, 0.5)] * 2:
        flight.wait(4)
    assert flight.codes == ["C2", "C3", "C2", "C3"]


def test_a_uav_silent_in_flight_neither_relays_nor_hides_and_one_at_rest_keeps_its_place():
    for height, codes in [(1.0, ["W1", "C2", "C3"]), (0.02, ["W1"])]:
        flight = Flight(2, comm_range=4.0)
        flight.at |= {"cf_2": (0, 3, height), "AGV": (0, 6, 0.5)}
        flight.wait(1)
        flight.silent = {"cf_2"}
        flight.wait(10)
        flight.silent = set()
        flight.wait(1)
        assert flight.codes == codes
        if "C2" in codes:
            assert (flight.only("C2")["agents"], flight.finding("C2")["cause"]) == (
                ["cf_2", "AGV"],
                "silence",
            )


@pytest.mark.parametrize("seed", range(40))
def test_a_changing_graph_agrees_with_scipy(seed):
    chance = np.random.RandomState(seed)
    nodes = chance.randint(3, 40)
    graph, upper = LinkGraph(nodes), np.triu_indices(nodes, 1)
    for _ in range(4):
        matrix = np.triu(chance.rand(nodes, nodes) < chance.uniform(1, 8) / nodes, 1)
        network = graph.network(matrix[upper], np.ones(nodes, bool))
        count, labels = connected_components(matrix, directed=False)
        assert network.components == sorted(
            np.flatnonzero(labels == label).tolist() for label in range(count)
        )
        if count == 1:
            spectrum = np.linalg.eigvalsh(laplacian((matrix | matrix.T).astype(float)))
            assert network.fiedler == pytest.approx(spectrum[1], abs=1e-4)
        *between, source, target = range(nodes)
        relays = []
        for node in between * int(labels[source] == labels[target]):
            others = np.arange(nodes) != node
            _, labels = connected_components(matrix & others & others[:, None], directed=False)
            relays += [node] * int(labels[source] != labels[target])
        assert sorted(network.sole_relays) == relays


@pytest.mark.parametrize("nodes", [3, 7, 52])
def test_the_fiedler_values_of_a_star_and_a_complete_graph(nodes):
    graph, sources = LinkGraph(nodes), np.triu_indices(nodes, 1)[0]
    for linked, fiedler in ((sources == 0, 1), (sources >= 0, nodes), (sources > 0, 0)):
        assert graph.network(linked, np.ones(nodes, bool)).fiedler == fiedler
