"""What a team could gain: properties of the score, on flights that the referee has judged."""

import random
from dataclasses import dataclass, replace
from functools import cache
from math import exp

import pytest

from icuas26_evaluation.edges.samples import BATTERY
from icuas26_evaluation.record.run import rescored
from icuas26_evaluation.record.score import Scoring
from support.flights import MARKERS, Flight

SEEDS = range(6)
HOME = (-0.6, 0.5)


@dataclass(frozen=True)
class Plan:
    """A mission in the yard: two sorties, with an outage in the first if there is an AGV."""

    agv: bool
    sorties: tuple[float, float]
    outage: float
    errors: tuple[float | None, float | None]
    waits: tuple[float, float, float] = (0.6, 0.0, 0.0)
    """In the base: before, between and after the sorties."""
    wall_at: float = 3.5
    """How far east it flies. The wall is at 4 m."""


def plan_of(seed):
    chance = random.Random(seed)
    sorties, errors = (
        (chance.randint(1, 45), chance.randint(0, 9)),
        (chance.uniform(0, 0.3), chance.uniform(0, 3)),
    )
    return Plan(seed % 3 > 0, sorties, chance.choice([0, 2, 7]), errors)


@cache
def flown(plan):
    flight = Flight(comm_range=7.0)
    if plan.agv:
        flight.at["AGV"] = (0, 3, 0.5)
    flight.wait(plan.waits[0])
    flight.climb(1.0)
    for x in (3.5, plan.wall_at, 3.5):  # a step either way takes the same time
        flight.fly(9.0 if flight.at["cf_1"][0] > 3 else 2.0, cf_1=(x, 0.5, 1.0))
    flight.fly(2.0, cf_1=(*HOME, 1.0))
    for marker, error in zip((3, 7), plan.errors, strict=True):
        if error is not None:
            flight.report(marker, (MARKERS[marker][0] + error, *MARKERS[marker][1:]))
    if plan.agv and plan.outage:
        flight.fly(4.0, AGV=(0, 9.5, 0.5))
        flight.wait(plan.outage)
        flight.fly(4.0, AGV=(0, 3, 0.5))
    for hover, wait in zip(plan.sorties, plan.waits[1:], strict=True):
        flight.climb(1.0)
        flight.wait(hover)
        flight.land()
        flight.wait(wait)
    flight.mission_done()
    flight.wait(0.4)
    assert flight.run.verdict.valid
    return flight


def scores(*runs):
    """Each on its own, and in a ranking of them all."""
    longest = max(run.summary.mission.mission_time for run in runs)
    yield [run.summary.score.total for run in runs]
    yield [rescored(run, Scoring(), longest).summary.score.total for run in runs]


@pytest.mark.parametrize("seed", SEEDS)
def test_waiting_in_the_base_never_raises_a_score(seed):
    plan, waits = plan_of(seed), [0.6, 0.0, 0.0]
    waits[seed % 3] += 40
    for prompt, idle in scores(flown(plan).run, flown(replace(plan, waits=tuple(waits))).run):
        assert 0 < idle <= prompt


@pytest.mark.parametrize("seed", SEEDS)
def test_withholding_a_find_never_raises_a_score_however_far_off_it_is(seed):
    plan = plan_of(seed)
    for both, best_only in scores(
        flown(plan).run, flown(replace(plan, errors=(plan.errors[0], None))).run
    ):
        assert both - best_only == pytest.approx(20 * exp(-2 * plan.errors[1]), abs=0.04)
        assert best_only <= both


@pytest.mark.parametrize("seed", SEEDS)
def test_a_touch_costs_a_tenth(seed):
    clean, touching = flown(plan_of(seed)).run, flown(replace(plan_of(seed), wall_at=3.93)).run
    assert (len(clean.verdict.touches), len(touching.verdict.touches)) == (0, 1)
    for without, with_touch in scores(clean, touching):
        assert with_touch == pytest.approx(0.9 * without, abs=0.011)


def at_speed(flight, factor):
    """The flight from a simulator that stamps its batteries and runs at `factor` of real time."""
    slow = Flight(comm_range=7.0)
    rows = [row for tick in flight.ticks for row in tick.batch.samples]
    claims = {round(tick.time / factor * 5): tick for tick in flight.ticks}
    rows.reverse()
    for number in range(max(claims) + 1):
        while rows and rows[-1][0] / factor <= number / 5 + 1e-6:
            time, kind, agent, x, y, *rest = rows.pop()
            slow.samples.append(
                (time / factor, kind, agent, x, 100 + time if kind == BATTERY else y, *rest)
            )
        for report in claims[number].reports if number in claims else ():
            slow.report(*report)
        if number in claims and claims[number].mission_done:
            slow.mission_done()
        slow.tick()
        slow.pause_machine(0.2)
    return slow.run


@pytest.mark.parametrize(("seed", "factor"), list(enumerate([0.5, 0.25, 0.5, 0.25, 0.4, 0.7])))
def test_a_slower_machine_raises_no_score_by_more_than_a_tick_is_worth(seed, factor):
    """Leaving and entering the base are timed to the tick, twice each."""
    fast, slow = (at_speed(flown(plan_of(seed)), speed) for speed in (1.0, factor))
    assert slow.verdict.valid
    assert slow.summary.real_time_factor == pytest.approx(factor, abs=0.02)
    ticks = 0.0 if factor in (0.5, 0.25) else 0.4
    for at_full_speed, slowed in scores(fast, slow):
        assert slowed <= at_full_speed + ticks * 60 / fast.summary.mission.mission_time


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hop_beats_no_real_mission_even_one_that_found_nothing(seed):
    plan = replace(plan_of(seed), errors=(None, None))
    hop = Flight(comm_range=7.0)
    hop.wait(0.6)
    hop.climb(0.5)
    hop.land()
    hop.wait(60)
    assert hop.run.verdict.valid
    for of_hop, of_mission in scores(hop.run, flown(plan).run):
        assert of_hop < min(of_mission / 3, 4)


def test_a_swarm_that_never_flies_scores_nothing():
    parked = Flight(5, start_timeout=30.0)
    parked.at["AGV"] = (0, 3, 0.5)
    parked.wait(31)
    assert (parked.run.verdict.status, parked.run.summary.score.total) == ("no_start", 0)


def test_bobbing_in_the_base_while_connected_earns_only_that_share():
    flight = Flight(comm_range=7.0)
    flight.at["AGV"] = (0, 3, 0.5)
    flight.wait(0.6)
    for _ in range(8):
        flight.climb(0.4)
        flight.wait(8.0)
        flight.land()
        flight.fly(9.0, AGV=(0, 9.5, 0.5))
        flight.wait(25.0)
        flight.fly(9.0, AGV=(0, 3, 0.5))
    summary = flight.run.summary
    assert summary.mission.connected_time == summary.mission.time_out > 60
    assert summary.connectivity.connected_share < 0.35
    share = summary.score.items[0].quantity
    assert share == pytest.approx(summary.connectivity.connected_share, abs=0.04)
