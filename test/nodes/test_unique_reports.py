import random
import struct

import pytest

from icuas26_evaluation.nodes.referee.unique_reports import Stamped, UniqueReports


def message(stamp, marker_id, x):
    return Stamped(stamp, b"\0\1\0\0" + struct.pack("<q3d", marker_id, x, 0, 0))


def test_copies_are_dropped_and_repeats_are_not():
    unique, first, repeat = UniqueReports(), message(1, 7, 1.0), message(2, 7, 1.0)
    assert [
        len(unique.among(copies)) for copies in ([first, first], [first, repeat], [repeat])
    ] == [1, 1, 0]


@pytest.mark.parametrize("seed", range(30))
def test_the_last_word_survives_a_lossy_subscription_and_a_slow_one(seed):
    chance = random.Random(seed)
    sent = [message(stamp, stamp % 3, float(stamp)) for stamp in range(30)]
    queues = [list(sent), [copy for copy in sent if chance.random() < 0.5]]
    unique, last = UniqueReports(), {}
    while any(queues):
        taken = [
            queue.pop(0) for queue in queues for _ in range(min(chance.randrange(5), len(queue)))
        ]
        last |= {report.marker_id: report.position[0] for report in unique.among(taken)}
    assert last == {0: 27, 1: 28, 2: 29}
