"""Disorder, stalls and steps of the recorder's clock."""

import random
import tracemalloc
from itertools import pairwise

import pytest

from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.bags.bag import Bag
from icuas26_evaluation.sources.bags.messages import BLOCK
from support import bags

FLIGHT = list(bags.flight(10))
YEAR = 365 * 86400.0
TWO = Settings(num_robots=2)


def stepped(messages, at, by):
    return [sent._replace(time=sent.time + by) if sent.time >= at else sent for sent in messages]


def shuffled(messages, by, seed):
    rng = random.Random(seed)
    return sorted(messages, key=lambda sent: sent.time + rng.uniform(0, by))


def longest_pause(times):
    return max(later - earlier for earlier, later in pairwise(times))


def values(samples):
    return [sample[1:] for sample in samples]


@pytest.mark.parametrize("by", [0.05, 0.4, 3])
def test_the_order_of_writing_does_not_matter(record, by):
    result = record(shuffled(FLIGHT, by, 1), "mcap")
    assert (result.heard, result.notes) == (record(FLIGHT).heard, "")


def test_a_bag_written_topic_by_topic_is_no_clock_step(record):
    messages = list(bags.flight(150))
    assert len(messages) > 2 * BLOCK
    result = record(sorted(messages, key=lambda sent: sent.topic))
    assert (result.heard, result.notes) == (record(messages).heard, "")


def test_a_late_message_is_no_clock_step(record):
    result = record([*FLIGHT[:100], *FLIGHT[101:1200], FLIGHT[100], *FLIGHT[1200:]])
    assert (result.heard, result.notes) == (record(FLIGHT).heard, "")


@pytest.mark.parametrize("by", [0.35, 2, 3600, 50 * YEAR])
def test_after_a_step_back_time_is_counted_on(record, by):
    result = record(stepped(FLIGHT, 5, -by))
    assert values(result.samples) == values(record(FLIGHT).samples)
    assert longest_pause(result.times) == pytest.approx(0.2)
    assert result.times[-1] == pytest.approx(10, abs=0.21)
    assert "clock stepped back by" in result.notes


@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_steps_back_may_repeat_and_fall_between_blocks(record, offset):
    messages = list(bags.flight(70))
    result = record(stepped(stepped(messages, messages[BLOCK + offset].time, -2), 30, -2))
    assert values(result.samples) == values(record(messages).samples)
    assert "stepped back by 2.0 s, 2.0 s;" in result.notes


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("by", [-YEAR, -100, YEAR])
def test_a_step_amid_disorder(record, seed, by):
    result = record(stepped(shuffled(FLIGHT, 0.08, seed), 5, by))
    poses = [sample for sample in values(result.samples) if sample[:2] == [0, 0]]
    assert poses == [sample for sample in values(record(FLIGHT).samples) if sample[:2] == [0, 0]]
    assert result.times[-1] < (16.5 if by > 0 else 10.5)


@pytest.mark.parametrize("by", [3600, 50 * YEAR])
@pytest.mark.parametrize("topics", ["/", "/cf_1/pose"])
def test_a_step_forward_is_a_short_gap(record, by, topics):
    messages = [sent for sent in FLIGHT if sent.topic.startswith(topics)]
    result = record(stepped(messages, 5, by))
    assert values(result.samples) == values(record(messages).samples)
    assert 5.5 < longest_pause(result.times) < 6.5
    assert result.times[-1] < 16.5
    assert "(counted as 6.0 s)" in result.notes


def test_a_stall_keeps_its_length_and_has_no_ticks(record):
    result = record([sent for sent in FLIGHT if not 3 <= sent.time < 8])
    assert result.times == [number / 5 for number in (*range(16), *range(40, 51))]
    assert "nothing was judged for 5.0 s from 3.0 s on." in result.notes


def test_silence_is_no_stall_while_anything_else_is_heard(record):
    result = record(
        sorted([*(sent for sent in FLIGHT if sent.time < 3), *map(bags.chatter, range(1, 11))])
    )
    assert (result.times, result.notes) == ([number / 5 for number in range(51)], "")


def test_a_lone_agent_may_just_be_silent(record):
    result = record([bags.pose(time, "cf_1", (0, 0, 1)) for time in (0, 0.1, 90)])
    assert (result.times, result.notes) == ([number / 5 for number in range(451)], "")


def test_a_paused_simulator_loses_no_data(record):
    """Only agents that fall silent together show a stall. Its clock and a stranger are none."""
    running = [(step / 10, step / 10) for step in range(30)] + [
        (20 + step / 10, 3 + step / 10) for step in range(30)
    ]
    messages = [
        sent
        for time, stamp in running
        for sent in (
            bags.clock(time, stamp),
            bags.pose(time, "cf_1", (0, 0, 1)),
            bags.named_poses(time, {"cf_6": (0, 1, 0)}),
        )
    ]
    result = record(messages)
    assert longest_pause(result.times) == pytest.approx(0.2)
    assert "stalled" not in result.notes


def test_progress_rises_to_one(tmp_path):
    bag = Bag(bags.write_bag(tmp_path / "run", [bags.chatter(-1), *FLIGHT]), TWO)
    shares = [bag.progress, *(bag.progress for _ in bag.ticks(TWO))]
    assert shares == sorted(shares)
    assert (shares[0], shares[26], shares[-1]) == (0, pytest.approx(0.5, abs=0.02), 1)


def test_memory_does_not_grow_with_the_bag(tmp_path):
    def peak(count):
        sent = bags.pose(0, "cf_1", (0, 0, 1))
        folder = bags.write_bag(
            tmp_path / str(count), (sent._replace(time=step / 500) for step in range(count))
        )
        tracemalloc.start()
        assert sum(len(tick.batch.samples) for tick in Bag(folder, TWO).ticks(TWO)) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(10 * BLOCK) < 1.1 * peak(4 * BLOCK)
