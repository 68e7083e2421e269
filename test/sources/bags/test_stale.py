"""Reports and `mission_done` of an earlier run, as far as a bag shows them."""

import pytest
from mcap.writer import Writer

from icuas26_evaluation.edges.samples import Notice
from support import bags

HERE = (1.0, 2.0, 3.0)
FLIGHT = list(bags.flight(8))


def announced(result):
    ids = [report.marker_id for tick in result.ticks for report in tick.reports]
    return (
        ids,
        any(tick.mission_done for tick in result.ticks),
        [notice for tick in result.ticks for notice in tick.notices],
    )


@pytest.mark.parametrize("storage", ["db3", "mcap"])
@pytest.mark.parametrize("latched", [True, False])
def test_what_a_latched_topic_gives_at_once_is_stale(tmp_path, read, storage, latched):
    early = [bags.report(0.1, 1, HERE), bags.report(0.5, 2, HERE), bags.mission_done(0.6)]
    messages = sorted([*FLIGHT, *early, bags.report(2, 3, HERE)])
    result = read(bags.write_bag(tmp_path / "run", messages, storage, latched=latched))
    assert announced(result) == (
        ([3], False, [Notice.STALE_MESSAGE]) if latched else ([1, 2, 3], True, [])
    )


def test_a_latched_false_is_no_stale_message(tmp_path, read):
    messages = sorted([*FLIGHT, bags.mission_done(0.1, False), bags.mission_done(7)])
    assert announced(read(bags.write_bag(tmp_path / "run", messages, latched=True))) == (
        [],
        True,
        [],
    )


@pytest.mark.parametrize(
    ("durability", "ids"), [("transient_local", [2, 3]), ("volatile", [1, 2, 3])]
)
def test_the_publishers_time_decides_where_the_bag_has_it(tmp_path, read, durability, ids):
    old, new, from_slow_clock = (
        bags.report(2, 1, HERE),
        bags.report(0.1, 2, HERE),
        bags.report(6, 3, HERE),
    )
    delays = {old: 30, new: 0.001, from_slow_clock: 30}
    with (tmp_path / "run.mcap").open("wb") as file:
        writer, channels = Writer(file), {}
        writer.start()
        for sent in sorted([*FLIGHT, *delays]):
            if sent.topic not in channels:
                qos = {"offered_qos_profiles": f"- history: keep_last\n  durability: {durability}"}
                channels[sent.topic] = writer.register_channel(sent.topic, "cdr", 0, qos)
            received = bags.EPOCH_NS + round(sent.time * 1e9)
            writer.add_message(
                channels[sent.topic],
                received,
                sent.data,
                received - round(delays.get(sent, 0) * 1e9),
            )
        writer.finish()
    found, _, notices = announced(read(tmp_path / "run.mcap"))
    assert (sorted(found), len(notices)) == (ids, 3 - len(ids))
