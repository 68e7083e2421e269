import math

import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import BATTERY, CLOCK, IMAGE, POSE, STRANGER, Report
from support import bags
from support.bags import LEVEL

HERE = (1.0, 2.0, 3.0)
MIXED = [
    bags.chatter(-7),
    bags.pose(0, "cf_10", HERE),
    bags.pose(0.05, "cf_2", (4, 5, 6)),
    bags.agv(0.1, (7, 8, 0.5)),
    bags.battery(0.2, "cf_10", 55),
    bags.status(0.25, "cf_2", 3.5),
    bags.image(0.3, "cf_10"),
    bags.report(0.31, 2**62 + 1, HERE),
    bags.report(0.32, 3, HERE),
    bags.mission_done(0.5, False),
    bags.mission_done(0.81),
]


@pytest.mark.parametrize("storage", ["db3", "mcap"])
def test_messages_become_the_ticks_of_their_mode(record, storage):
    first, second = (
        [[0, POSE, 1, *HERE, *LEVEL]],
        [[0.05, POSE, 0, 4, 5, 6, *LEVEL], [0.1, POSE, 2, 7, 8, 0.5]],
    )
    reports = (Report(2**62 + 1, HERE), Report(3, HERE))
    result = record(MIXED, storage)
    assert result.bag.uavs == ("cf_2", "cf_10")
    assert result.heard == [
        (0.0, 0.0, True, first, (), False),
        (0.2, 0.2, False, [*second, [0.2, BATTERY, 1, 55, 0, 0]], (), False),
        (0.4, 0.4, False, [], reports, False),
        (0.6, 0.6, False, [], (), False),
        (0.8, 0.8, False, [], (), False),
        (1.0, 1.0, False, [], (), True),
    ]
    hardware = record(MIXED, storage, mode="hardware", eval_rate=2)
    assert hardware.times == [0, 0.5, 1]
    assert hardware.samples == [
        *first,
        *second,
        [0.25, BATTERY, 0, 3.5, 0, 16],
        [0.3, IMAGE, 1, 0, 0, 0],
    ]
    assert result.notes == ""


@pytest.mark.parametrize(
    ("extra", "mode"),
    [([], None), (MIXED[4:5], "sim"), (MIXED[5:6], "hardware"), (MIXED[4:6], None)],
)
def test_the_batteries_suggest_the_mode(record, extra, mode):
    assert record(MIXED[:4] + extra).bag.suggested_mode == mode


@pytest.mark.parametrize(
    ("names", "uavs", "ignored"),
    [
        (["cf231", "cf_9"], ("cf_9", "cf231"), None),
        (["uav2", "uav1", "leader"], ("uav1", "uav2"), "/leader/pose"),
        (["cf_1", "aruco_1"], ("cf_1",), "/aruco_1/pose"),
    ],
)
def test_uavs_are_found_from_the_topics(record, names, uavs, ignored):
    result = record([bags.pose(0, name, HERE) for name in names])
    assert result.bag.uavs == uavs
    assert f"Not judged as UAVs: {ignored}." in result.notes if ignored else result.notes == ""


def test_a_uav_with_only_a_battery_is_judged_too(record):
    result = record([bags.pose(0, "cf_1", HERE), bags.battery(0, "cf_2", 5)])
    assert (result.bag.uavs, result.notes) == (("cf_1", "cf_2"), "The bag has no pose of cf_2.")


def test_given_names_win(record):
    result = record(MIXED, uav_names=("cf_7", "cf_10"), num_robots=2)
    assert result.bag.uavs == ("cf_7", "cf_10")
    assert [sample[1:3] for sample in result.samples] == [
        [POSE, 1],
        [STRANGER, 2],
        [POSE, 2],
        [BATTERY, 1],
    ]
    assert "/cf_2/pose" in result.notes
    assert "no pose of cf_7" in result.notes


def test_topic_names_are_settings(record):
    moved = bags.pose(0, "cf_3", HERE)._replace(topic="/mocap/cf_3/cf_3_pose")
    assert record([moved], pose_topic="mocap/{uav}/{uav}_pose").samples == [
        [0, POSE, 0, *HERE, *LEVEL]
    ]


def test_what_cannot_be_used_is_noted(record):
    short = bags.pose(0.1, "cf_1", HERE)._replace(data=b"\0\1\0\0")
    result = record([bags.pose(0, "cf_1", (math.inf, 0, 1e30)), short, bags.pose(0.2, "AGV", HERE)])
    assert result.samples == [[0, POSE, 0, math.inf, 0, 1e30, *LEVEL]]
    assert result.bag.notes == [
        "1 of the 2 messages on /cf_1/pose could not be decoded.",
        "/AGV/pose was ignored: it is geometry_msgs/msg/PoseStamped, not geometry_msgs/msg/Point.",
    ]


@pytest.mark.parametrize("storage", ["db3", "mcap"])
def test_a_bag_without_poses_lists_its_topics(record, storage):
    with pytest.raises(
        InputError, match=r"bag0: has no UAV poses.*/AGV/pose \(geometry.*/cf_1/pose \(std_msgs"
    ):
        record([bags.agv(0, HERE), bags.chatter(1, "/cf_1/pose")], storage)
    with pytest.raises(InputError, match="It has no topics"):
        record([], storage)


def test_a_fast_clock_is_thinned_and_keeps_its_arrival_times(record):
    clock = [bags.clock(step / 1000, 100 + step / 2000) for step in range(-500, 10_000)]
    messages = sorted([*clock, bags.pose(0, "cf_1", HERE, orientation=(0, 0, 0, 0))])
    (pose,) = record(messages, mode="hardware").samples
    assert pose == [0, POSE, 0, *HERE, 0, 0, 0, 0]
    kept = [row for row in record(messages).samples if row != pose]
    assert 490 <= len(kept) <= 501
    assert all(row[1:4] == [CLOCK, 0, pytest.approx(100 + row[0] / 2)] for row in kept)


def test_too_many_uavs_are_refused(record):
    with pytest.raises(InputError, match="251 UAVs, over the limit of 250"):
        record([bags.pose(0, f"cf_{number}", HERE) for number in range(251)])
