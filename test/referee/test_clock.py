"""Mission time is the simulator's, where its stamps make a clock."""

import random
from bisect import bisect_right
from dataclasses import replace
from functools import cache

import pytest

from icuas26_evaluation.edges.samples import (
    BATTERY,
    POSE,
    Batch,
    Column,
    Tick,
    battery_sample,
    clock_sample,
    pose_sample,
    sample_array,
)
from icuas26_evaluation.world.model import Rectangle
from support.flights import Flight, yard


@cache
def mission():
    """A 20 s outage with a timeout of 30 s, a low pass outside the base, a find and M2."""
    flight = Flight(3, comm_range=4.0, disconnection_timeout=30.0)
    flight.at["AGV"] = (0, 3, 0.5)
    flight.wait(3)
    flight.climb(1.0)
    flight.report(3, (4.0, 0.1, 1.0))
    flight.fly(4.0, AGV=(0, 9, 0.5))
    flight.wait(18)
    flight.fly(4.0, AGV=(0, 3, 0.5))
    for goal in [(-2, 0.5, 0.05), (-3, 0.5, 0.05), (-4, 0.5, 1), (-0.6, 0.5, 1)]:
        flight.fly(0.4, cf_1=goal)
    flight.mission_done()
    flight.land()
    return flight


def heard(wall_of, stamp_of=lambda time, uav: 100 + time, extra=(), **settings):
    """The mission as a referee hears it, when its moment `time` arrives at `wall_of(time)`."""
    original, rows = mission(), list(extra)
    for time, kind, agent, x, y, *rest in (
        row for tick in original.ticks for row in tick.batch.samples.tolist()
    ):
        rows.append(
            (wall_of(time), kind, agent, x, stamp_of(time, agent) if kind == BATTERY else y, *rest)
        )
    rows.sort()
    claims = {
        round(wall_of(tick.time) * 5 + 0.49): tick
        for tick in original.ticks
        if tick.reports or tick.mission_done
    }
    flight, arrivals, taken = (
        Flight(3, comm_range=4.0, disconnection_timeout=30.0, **settings),
        [row[Column.ARRIVAL] for row in rows],
        0,
    )
    for number in range(int(arrivals[-1] * 5) + 2):
        start, taken, claim = (
            taken,
            bisect_right(arrivals, number / 5 + 1e-9),
            claims.get(number, Tick(0, None)),
        )
        batch = Batch(number / 5, sample_array(rows[start:taken]), number == 0)
        flight.replay.step(Tick(number / 5, batch, claim.reports, claim.mission_done))
    flight.stop()
    return flight


def assert_like_the_original(run, within=0.0):
    original = mission().run
    assert [event.message for event in run.events] == [event.message for event in original.events]
    times = [event.timestamp for event in original.events]
    assert [event.timestamp for event in run.events] == pytest.approx(times, abs=within + 1e-6)
    assert run.verdict.status == "valid"
    assert run.summary.score.total == pytest.approx(original.summary.score.total, abs=within + 1e-6)


@pytest.mark.parametrize("factor", [1, 0.5, 0.25])
def test_a_slow_simulator_gives_the_same_events_verdict_and_score(factor):
    flight = heard(lambda time: time / factor)
    assert_like_the_original(flight.run)
    assert flight.run.verdict == mission().run.verdict
    assert flight.summary["real_time_factor"] == pytest.approx(factor, abs=0.005)
    assert (flight.run.summary.slow_simulator, len(flight.replay.logger.remarks)) == (
        factor < 1,
        factor < 1,
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_simulator_whose_speed_wanders_and_whose_messages_jitter(seed):
    chance, walls = random.Random(seed), [0.0]
    for _ in range(20):
        factor = chance.uniform(0.25, 2)
        walls += [walls[-1] + step / 10 / factor for step in range(1, 41)]
    walls = sorted(wall + chance.uniform(0, 0.025) for wall in walls)
    assert_like_the_original(heard(lambda time: walls[round(time * 10)]).run, within=1.5)


def test_the_wall_clock_can_be_chosen():
    assert heard(lambda time: time * 4, clock="wall").run.summary.ended_by == "C4"


@pytest.mark.parametrize(
    "stamp_of",
    [
        lambda time, uav: 0.0,
        lambda time, uav: 77.0,
        lambda time, uav: 1.8e9 + time / 4,
        lambda time, uav: 1 + 1000 * time,
        lambda time, uav: 1 + time / 1000,
        lambda time, uav: float("nan"),
        lambda time, uav: 100 * uav + 1 + time * (uav + 1) / 10,
        lambda time, uav: 1 + time * (1 if uav else 0.1),
        lambda time, uav: 1 + min(time, 30),
    ],
    ids=[
        "zero",
        "stuck",
        "date",
        "racing",
        "crawling",
        "nan",
        "disagreeing",
        "one forged",
        "stuck in flight",
    ],
)
def test_stamps_that_are_no_clock_leave_the_steady_one(stamp_of):
    assert_like_the_original(heard(lambda time: time, stamp_of).run, within=0.41)


def test_the_clock_topic_is_used_unless_the_batteries_contradict_it():
    clock = [clock_sample(step / 10, 100 + step / 40) for step in range(2000)]
    assert_like_the_original(heard(lambda time: time * 4, lambda time, uav: 0.0, clock).run)
    assert_like_the_original(heard(lambda time: time, extra=clock).run)


def racing_clock(start, *, foreign):
    steps = range(round(start * 10), 450)
    return [clock_sample(step / 10, 100 + step * 0.3, foreign=foreign) for step in steps]


def test_a_clock_topic_that_comes_late_is_logged_and_changes_nothing_else():
    run = heard(lambda time: time, lambda time, uav: 0.0, racing_clock(4, foreign=False)).run
    (warning,) = (event for event in run.events if event.code == "W1")
    assert "/clock came after the start" in warning.message
    assert (run.summary.mission, run.verdict) == (
        mission().run.summary.mission,
        mission().run.verdict,
    )


@pytest.mark.parametrize(("foreign", "status"), [(True, "review"), (False, "valid")])
def test_only_the_simulators_own_clock_topic_may_run_fast_alone(foreign, status):
    clock = [clock_sample(step / 30, 100 + step / 10, foreign=foreign) for step in range(450)]
    run = heard(lambda time: time / 3, lambda time, uav: 0.0, clock).run
    assert (run.verdict.status, run.summary.ended_by) == (status, "M2")
    assert run.summary.real_time_factor == pytest.approx(3, abs=0.05)


def test_a_foreign_clock_topic_does_not_outlast_the_batteries_stamps():
    flight = heard(lambda time: time + 20 * (time > 10.01), extra=racing_clock(0, foreign=True))
    assert_like_the_original(flight.run, within=0.21)


def test_batteries_that_come_late_may_not_speed_time_up():
    flight = Flight()
    flight.battery.clear()
    flight.wait(4)
    flight.climb(1.0)
    for step in range(30):
        flight.samples.append(battery_sample(flight.now, 0, 90.0, 1 + step))
        flight.emit()
    flight.land()
    assert "may not be the simulator" in flight.verdict["unseen"][0]["message"]


def frozen(start, seconds):
    """The firmware goes on sending the same poses while Gazebo stands still."""
    (tick,) = (tick for tick in mission().ticks if abs(tick.time - start) < 0.01)
    poses = [row for row in tick.batch.samples.tolist() if row[Column.KIND] == POSE][-4:]
    return [(start + step / 10, *row[1:]) for step in range(1, seconds * 10) for row in poses]


@pytest.mark.parametrize("poses_go_on", [True, False])
def test_a_paused_simulator_pauses_the_mission(poses_go_on):
    flight = heard(lambda time: time + 100 * (time > 10.01), extra=frozen(10.0, 100) * poses_go_on)
    assert_like_the_original(flight.run, within=0.21)
    assert flight.summary["real_time_factor"] == pytest.approx(1, abs=0.02)
    stopped, resumed = flight.logger.remarks
    assert ("paused or has died" in stopped, "runs again" in resumed) == (True, True)


@pytest.mark.parametrize(
    ("wall_of", "stamp_of", "words"),
    [
        (
            lambda time: time + 700 * (time > 10.01),
            lambda time, uav: 100 + time,
            "stood still for 600s",
        ),
        (
            lambda time: time + 20 * (time > 10.01),
            lambda time, uav: time + (100 if time < 10.01 else -10),
            "restarted",
        ),
    ],
)
def test_a_simulator_that_dies_or_restarts_ends_the_run_under_review(wall_of, stamp_of, words):
    run = heard(wall_of, stamp_of).run
    assert (run.summary.ended_by, run.verdict.status, words in run.events[-1].message) == (
        "M5",
        "review",
        True,
    )
    assert run.summary.duration < 12


def test_a_restart_that_puts_a_uav_back_behind_a_wall_is_no_flight_through_it_and_no_fall():
    flight = Flight(arena=replace(yard(), base=Rectangle(2, -1, 3.5, 1)))
    route = (
        [(3, 0, 0.02)] * 10 + [(3, 0, step / 5) for step in range(1, 20)] + [(4, 0, 4), (5, 0, 4)]
    )
    route += [(5, 0, step / 5) for step in range(20, 5, -1)] + [None] * 100 + [(3, 0, 0.02)] * 20
    for step, place in enumerate(route):
        time, stamp = step / 10, 100 + step / 10 if step < 100 else step / 10 - 14
        rows = [pose_sample(time, 0, place), battery_sample(time, 0, 90, stamp)] if place else []
        flight.replay.step(Tick(time, Batch(time, sample_array(rows), step == 0)))
    assert (
        [event.code for event in flight.run.events if event.code[0] in "XM"],
        flight.verdict["status"],
    ) == (
        ["M5"],
        "review",
    )
