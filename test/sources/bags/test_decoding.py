"""Messages that are read at once give what they give one by one."""

import random

import pytest

from icuas26_evaluation.sources.bags import decoding, storage
from icuas26_evaluation.sources.bags import messages as blocks
from support import bags


def mixed(chance, moving_parent):
    """Of each type, several layouts of one size, and some that are cut or spoilt."""

    def place():
        return [chance.uniform(-5, 5) for _ in range(3)]

    def any_message(time):
        frame, order = (
            chance.choice(["", "a", "abcd", "world", "abcdefg"]),
            {"little_endian": chance.random() < 0.7},
        )
        choices = [
            bags.pose(time, "cf1", place(), frame, **order),
            bags.battery(time, "cf1", chance.uniform(0, 100), frame, stamp=time, **order),
            bags.agv(time, place(), **order),
            bags.clock(time, time * 0.7, **order),
            bags.named_poses(time, {name: place() for name in chance.sample(["cf2", "cf3"], 2)}),
            bags.odometry(time, "cf4", place(), "odom", **order),
            bags.tf(time, ("odom", chance.choice(["cf5", "cf6"]), place())),
            bags.tf(
                time, ("map", "odom", place()) if moving_parent else ("cf5", "rotor1", place())
            ),
        ]
        return chance.choice(choices)

    yield bags.tf(
        0, ("world", "map", place(), (0, 0.6, 0, 0.8)), ("map", "odom", place()), topic="/tf_static"
    )
    for step in range(1, 2000):
        sent = any_message(step / 100)
        spoilt = chance.choice([sent.data[:-60], b"", b"\7" + sent.data[1:], *[sent.data] * 30])
        yield sent._replace(data=spoilt)


@pytest.mark.parametrize("moving_parent", [False, True])
def test_blocks_of_any_size_give_the_same_samples(tmp_path, read, monkeypatch, moving_parent):
    bag = bags.write_bag(tmp_path / "run", mixed(random.Random(1), moving_parent))
    uavs = {"uav_names": tuple(f"cf{number}" for number in range(1, 7)), "num_robots": 6}
    results = []
    for size, layouts in ((1, 0), (400, 256), (400, 1), (5000, 256)):
        monkeypatch.setattr(storage, "_ROWS_AT_ONCE", size)
        monkeypatch.setattr(blocks, "BLOCK", size)
        monkeypatch.setattr(decoding, "_MOST_LAYOUTS", layouts)
        results.append(read(bag, **uavs))
    singly, *others = results
    assert {row[2] for row in singly.samples} == set(range(7))
    assert "could not be decoded" in singly.notes
    for result in others:
        assert (result.samples, result.notes) == (singly.samples, singly.notes)
