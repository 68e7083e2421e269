"""Each caller of the edge evaluator gets every sample once, whatever the others do."""

import random

import pytest

from icuas26_evaluation.edges.evaluator import Geometry
from icuas26_evaluation.edges.samples import Column, pose_sample
from icuas26_evaluation.edges.sessions import Sessions
from icuas26_evaluation.settings import Settings
from support.flights import yard

FIRST_CURSOR = 1000


@pytest.fixture
def sessions():
    return Sessions(Geometry(yard(), Settings(num_robots=1)), Settings(num_robots=1), FIRST_CURSOR)


def hear(sessions, *times, x=0.5):
    sessions.hear([pose_sample(time, 0, (x, 0.0, 1.0)) for time in times], times[-1])


def times_of(snapshot):
    return snapshot.batch.samples[:, Column.ARRIVAL].tolist()


def test_a_backlog_comes_tick_by_tick_but_not_from_when_the_evaluator_was_deaf(sessions):
    sessions.answer(0.0, [], "referee", 0, [])
    times = [step / 8 for step in (*range(1, 9), *range(40, 49))]
    for time in times:
        hear(sessions, time)
    answers = [
        sessions.answer(6.0, [], "referee", sessions.cursor_of("referee"), []) for _ in range(9)
    ]
    closed_at = [answer.batch.time for answer in answers]
    assert closed_at == [0.25, 0.5, 0.75, 1, 5, 5.25, 5.5, 5.75, 6]
    assert [time for answer in answers for time in times_of(answer)] == times


@pytest.mark.parametrize("seed", range(5))
def test_other_callers_take_nothing_from_the_referee(sessions, seed):
    chance, cursor, heard, fresh = random.Random(seed), FIRST_CURSOR, [], []
    for step in range(300):
        hear(sessions, step / 20)
        caller = "referee" if step % 5 == 4 else chance.choice(["referee", "", "other"])
        snapshot = sessions.answer(step / 20, [], caller, cursor if caller == "referee" else 0, [])
        sessions.keep_up(step / 20)
        if caller == "referee":
            cursor = sessions.cursor_of(caller)
            heard += times_of(snapshot)
            fresh.append(snapshot.batch.fresh)
    assert heard == [step / 20 for step in range(300)]
    assert fresh == [True] + [False] * (len(fresh) - 1)


def test_a_lost_answer_loses_no_sample(sessions):
    hear(sessions, 0.0)
    sessions.answer(0.0, [], "first try", 0, [])
    cursor = sessions.cursor
    hear(sessions, 1.0, 2.0)
    sessions.answer(2.0, [], "first try", cursor, [])
    hear(sessions, 9.0)
    assert times_of(sessions.answer(9.0, [], "second try", cursor, [])) == [1.0, 2.0, 9.0]


@pytest.mark.parametrize("cursor", [0, 10**15])
def test_a_new_referee_is_not_told_of_an_earlier_runs_crash(sessions, cursor):
    hear(sessions, 0.0, x=4.2)
    hear(sessions, 60.0)
    snapshot = sessions.answer(60.0, [], "referee", cursor, [])
    assert (times_of(snapshot), snapshot.collisions) == ([60.0], [False])
    assert sessions.answer(60.0, [], "", 0, []).collisions == [True]
