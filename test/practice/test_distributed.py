"""The radio, what it lets through, and a UAV that fails."""

import numpy as np
import pytest
from scipy.sparse import csgraph

from icuas26_evaluation import InputError, judge
from icuas26_evaluation.edges.links import LinkState, pairs
from icuas26_evaluation.practice import Action, Algorithm, SwarmEnv, UavAction, UavAlgorithm, play
from icuas26_evaluation.practice.simulation.radio import NEVER, Radio
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.practice.suites import SUITES
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.settings.layers import from_mapping

OPEN = {"world": "empty", "comm_range": 3, "radio_delay": 0.2}


def scattered(random, **settings):
    scenario = SUITES["distributed-v1"].scenario(17, from_mapping(settings, "test"))
    world = SimulatedWorld(scenario)
    simulator = PracticeSimulator(world, random)
    simulator.uavs["position"] = random.uniform((-6, -6, 0), (6, 6, 3), (12, 3))
    simulator.uavs["position"][:2] = world.model.pads[0].centre, (40, 40, 1)
    return world, simulator, Radio(world, simulator, random)


def test_news_takes_one_round_for_each_of_the_referees_links():
    world, simulator, radio = scattered(np.random.default_rng(1), radio_loss=0, radio_delay=0.1)
    for step in range(10):
        radio.exchange(step)
    nodes = [*simulator.uavs["position"], simulator.agv_position(), world.model.base_position]
    status, links = world.links.find(nodes).status, np.zeros((14, 14), bool)
    links[pairs(14)] = status == LinkState.VALID
    hops = csgraph.shortest_path(links, directed=False, unweighted=True)
    assert {0, 1, 2, 3, 4, np.inf} <= set(hops.flat)
    assert (status == LinkState.OBSTRUCTED).any()
    assert (radio.received == links | links.T).all()
    assert (radio.news == np.maximum(10 - np.ceil(hops / 2).clip(1), NEVER)).all()


def test_a_link_loses_its_share_of_the_packets():
    *_, radio = scattered(np.random.default_rng(1), radio_loss=0.3)
    counts = np.zeros((14, 14))
    for step in range(1000):
        radio.exchange(step)
        counts += radio.received
    assert counts[counts > 0] == pytest.approx(700, abs=60)


@pytest.mark.parametrize(("control", "stops_at"), [("position", 6.0), ("velocity", 4.6)])
def test_the_base_neither_hears_nor_commands_a_uav_that_is_cut_off(control, stops_at):
    env = SwarmEnv(**OPEN, num_robots=1, control=control)
    observation, _ = env.reset(seed=0)
    for _ in range(100):
        away = (6, 0, 1) if control == "position" else (1, 0, 0.1)
        observation, *_ = env.step(Action([away if observation.ages[0] < 1 else (0, 0, 1)]))
    assert 2.5 < observation.positions[0, 0] < 3
    assert observation.ages[0] > 14
    assert observation in env.observation_space
    truth = env._referee.logger.situation().positions[0]
    assert truth[0] == pytest.approx(stops_at, abs=0.4)


class Scout(UavAlgorithm):
    """The second UAV leaves the first one's range, reports from there, and is back at 20 s."""

    def act(self, observation):
        self.heard.append((self, observation))
        is_away = self.uav == 1 and observation.time < 15
        reports = [(self.uav, (1, 2, 3))] if observation.time == 12 else []
        message = f"{self.uav} {observation.time:.1f}".encode()
        return UavAction((8 if is_away else self.uav, 0, 1 + self.uav / 2), message, reports)


@pytest.mark.parametrize("radio_delay", [0, 0.2])
def test_a_uav_algorithm_hears_and_reports_by_radio_if_there_is_one(radio_delay, monkeypatch):
    monkeypatch.setattr(Scout, "heard", [], raising=False)
    run = play(Scout, **OPEN | {"radio_delay": radio_delay}, num_robots=2, mission_timeout=30).run
    (first, _), (second, _) = Scout.heard[:2]
    assert not np.shares_memory(first.briefing.map.grid.masks, second.briefing.map.grid.masks)
    seen = {round(local.time, 1): local for scout, local in Scout.heard if scout is second}
    assert seen[1].neighbours.messages == (b"0 0.8",)
    reported_at = {event.aruco_id: event.timestamp for event in run.events if event.code == "A4"}
    assert reported_at[0] < 12.5
    if radio_delay:
        assert (seen[12].neighbours.messages, seen[12].base_age > 5) == ((), True)
        assert 18 < reported_at[1] < 22
    else:
        assert (seen[12].neighbours.messages, seen[12].base_age) == ((b"0 11.8",), 0)
        assert reported_at[1] < 12.5


def test_one_name_can_have_two_forms_and_a_long_message_is_refused():
    class Chatty(UavAlgorithm):
        def act(self, observation):
            return UavAction(observation.position, bytes(257))

    class Both(Algorithm):
        distributed = Chatty

        def act(self, observation):
            return Action(observation.positions)

    assert play(Both, "empty", mission_timeout=1).run.summary.ended_by == "M1"
    with pytest.raises(ValueError, match="257 bytes is over radio_bytes, 256"):
        play(Both, **OPEN)
    with pytest.raises(InputError, match="need a radio"):
        play(Both, "empty", radio_loss=0.1)


def test_the_parameters_are_those_of_the_form_that_flies():
    flown = set()

    class OnBoard(UavAlgorithm):
        height, spread = 2.0, 0

        def act(self, observation):
            flown.add((self.height, self.spread))
            return UavAction(observation.position)

    class Both(Algorithm):
        height, lead = 1.0, 0
        distributed = OnBoard

    play(Both, **OPEN, mission_timeout=1, parameters={"height": 1.0, "spread": 3})
    assert flown == {(1.0, 3)}
    with pytest.raises(InputError, match="unknown parameter 'lead'"):
        play(Both, **OPEN, parameters={"lead": 1})


class Outing(UavAlgorithm):
    def __init__(self, briefing, uav):
        super().__init__(briefing, uav)
        self.home = None

    def act(self, observation):
        self.home = self.home or observation.position[:2].tolist()
        shift, height = (2 if 4 < observation.time < 40 else 0), 1 + self.uav / 2
        done = observation.time > 46
        return UavAction((self.home[0] + shift, self.home[1], -0.2 if done else height), done=done)


def test_a_failed_uav_costs_nothing_also_when_judged_again(tmp_path):
    settings = OPEN | {"comm_range": 9, "num_robots": 3, "mission_timeout": 60, "drain_time": 80}
    whole = play(Outing, **settings).run
    episode = play(Outing, **settings, uav_failures=1, out=tmp_path)
    run = episode.run
    (failure,) = [event for event in run.events if event.code == "W1"]
    assert failure.kind is Kind.UAV_FAILED
    assert 12 <= failure.timestamp <= 36.2
    assert (run.verdict.status, run.summary.ended_by) == ("valid", "M2")
    assert run.summary.connectivity.outage_count == 0
    assert run.summary.score.total == pytest.approx(whole.summary.score.total, abs=0.5)
    again = judge(next(tmp_path.glob("*.mcap")))
    assert (again.events, again.verdict, again.summary) == (run.events, run.verdict, run.summary)


def test_only_the_algorithm_gets_noisy_poses():
    env = SwarmEnv("empty", num_robots=1, pose_noise=0.05)
    env.reset(seed=0)
    positions = [env.step(Action([(0, 0, -1)]))[0].positions[0] for _ in range(200)]
    assert np.std(positions, axis=0) == pytest.approx([0.05] * 3, rel=0.2)
    assert not env.finish().run.summary.took_off
