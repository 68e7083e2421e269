"""Poses from motion capture, /tf and odometry."""

import math
import re
import struct

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from icuas26_evaluation import judge
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import ANY_BODY, POSE, STRANGER
from icuas26_evaluation.sources.ros import wire
from support import bags
from support.bags import LEVEL
from support.paths import REAL_DATA, needs_real_data

HERE, THERE = (1.0, 2.0, 3.0), (4.0, 5.0, 6.0)
QUARTER_TURN = (0, 0, math.sqrt(0.5), math.sqrt(0.5))
SOURCES = {
    "/poses": lambda time, places: [bags.named_poses(time, places)],
    "/tf": lambda time, places: [bags.tf(time, *(("world", *place) for place in places.items()))],
    "/{uav}/odom": lambda time, places: [bags.odometry(time, *place) for place in places.items()],
}


def hop(send):
    """cf4 lands where it started, and cf231 five metres away."""
    for step in range(140):
        time = step / 10
        height = 0.015 + max(0, min(1, (time - 1) / 2, (12 - time) / 2))
        yield from send(
            time, {"cf4": (0.3, 0.3, height), "cf231": (min(max(time - 3, 0), 5), -0.5, height)}
        )


def positions(result):
    """Without the bodies that would have to fly to count."""
    return [row[1:6] for row in result.samples if row[2] > ANY_BODY]


@pytest.mark.parametrize("topic", SOURCES)
@pytest.mark.parametrize(("storage", "compression"), [("db3", "message"), ("mcap", "none")])
def test_each_source_gives_the_run_that_pose_topics_give(tmp_path, topic, storage, compression):
    plain = bags.write_bag(
        tmp_path / "plain",
        hop(lambda time, places: [bags.pose(time, *at) for at in places.items()]),
    )
    other = bags.write_bag(tmp_path / "other", hop(SOURCES[topic]), storage, compression)
    expected, run = judge(plain, world="empty"), judge(other, world="empty")
    assert {"B1", "B2", "B3"} <= {event.code for event in run.events}
    assert (run.events, run.verdict.valid) == (expected.events, False)
    assert run.header.notes == ()
    assert run.header.choices == (f"The bag has no pose topic of cf4, cf231, so {topic} was used.",)


@pytest.mark.parametrize("little_endian", [True, False])
def test_names_of_any_length_are_read(little_endian):
    for size in range(10):
        a, b, both = "a" * size, "b" * (9 - size), {"little_endian": little_endian}
        expected = [(a, b, HERE + LEVEL), (a, a, THERE + LEVEL)]
        assert wire.transforms(bags.tf(0, (a, b, HERE), (a, a, THERE), **both).data) == expected
        assert (
            wire.named_poses(bags.named_poses(0, {b: HERE, a: THERE}, a, **both).data) == expected
        )
        assert wire.odometry(bags.odometry(0, "cf1", HERE, a, b, **both).data) == expected[:1]


def test_a_cut_or_absurd_message_is_noted(record):
    whole = bags.named_poses(0, {"cf1": HERE, "cf2": THERE})
    endless = bags.tf(0)._replace(data=b"\0\1\0\0" + struct.pack("<I", 2**32 - 1) + bytes(500))
    result = record([whole, whole._replace(data=whole.data[:-1]), endless])
    assert len(result.samples) == 2
    assert "1 of the 2 messages on /poses" in result.notes
    assert "1 of the 1 messages on /tf" in result.notes


@pytest.mark.parametrize(
    "frame", ["cf7", "/cf7", "vicon/cf7/cf7", "cf7/base_link", "cf7_base_link"]
)
def test_other_frames_are_no_uavs(record, frame):
    others = [
        (frame, "cf7/camera1"),
        (frame, "aruco_3"),
        ("world", "box2"),
        ("world", "AGV"),
        ("map", "cf8/odom"),
    ]
    result = record([bags.tf(0, ("/world", frame, HERE), *((*link, THERE) for link in others))])
    assert (result.bag.uavs, positions(result)) == (("cf7",), [[POSE, 0, *HERE]])


def test_the_parts_of_a_body_with_any_name_are_no_uavs(record):
    links = [
        ("odom1", "bird1"),
        ("bird1", "bird1/base_link"),
        ("bird1/base_link", "rotor2"),
        ("world", "odom1"),
    ]
    result = record([bags.tf(0, *((*link, HERE) for link in links))])
    assert (result.bag.uavs, positions(result)) == (("bird1",), [[POSE, 0, 2, 4, 6]])


def test_a_drone_may_hang_from_a_numbered_room(record):
    result = record(
        [
            bags.tf(
                0,
                ("world", "arena_1", HERE),
                ("arena_1", "uav1", HERE),
                ("uav1", "uav1_rotor2", HERE),
            )
        ]
    )
    assert (result.bag.uavs, positions(result)) == (("uav1",), [[POSE, 0, 2, 4, 6]])


@pytest.mark.parametrize(
    ("sent", "uav"),
    [
        (bags.odometry(0, "tello", HERE), "tello"),
        (bags.odometry(0, "lab", HERE, child="cf3"), "cf3"),
        (bags.odometry(0, "", HERE)._replace(topic="/odom"), "robot"),
        (bags.pose(0, "crazyflie", HERE), "crazyflie"),
        (bags.named_poses(0, {"leader": HERE}), "leader"),
        (bags.tf(0, ("world", "drone/base_link", HERE)), "drone"),
    ],
)
def test_a_name_needs_no_number(record, sent, uav):
    result = record([sent, bags.odometry(0, "AGV", THERE)])
    assert (result.bag.uavs, positions(result)) == ((uav,), [[POSE, 0, *HERE]])


@pytest.mark.parametrize("seed", range(3))
def test_parent_frames_are_followed_to_the_world(record, seed):
    turns, shifts = (
        Rotation.random(3, random_state=seed),
        np.random.default_rng(seed).normal(size=(3, 3)),
    )
    frames = ["world", "map", "cf1/odom", "cf1"]
    links = [(frames[at], frames[at + 1], shifts[at], turns[at].as_quat()) for at in range(3)]
    above = ("earth", "world", THERE)
    (row,) = record(
        [bags.tf(0, above, links[0], topic="/tf_static"), bags.tf(0.1, links[2], links[1])]
    ).samples
    assert row[3:6] == pytest.approx(
        shifts[0] + turns[0].apply(shifts[1] + turns[1].apply(shifts[2]))
    )
    assert (Rotation.from_quat(row[6:]).inv() * turns[0] * turns[1] * turns[2]).magnitude() < 1e-9


@pytest.mark.parametrize(
    "send",
    [
        lambda time: bags.tf(time, ("odom", "cf1", HERE)),
        lambda time: bags.odometry(time, "cf1", HERE, "odom"),
    ],
)
def test_poses_from_before_their_frame_was_placed_are_left_out(record, send):
    moving = bags.tf(0.25, ("map", "odom", (10, 0, 0), QUARTER_TURN))
    result = record([send(0), send(0.1), send(0.2), moving, send(0.3)])
    assert positions(result) == [pytest.approx([POSE, 0, 8, 1, 3])]
    assert "their frame 'map' was taken for the world" in result.notes


def test_frames_in_a_loop_end(record):
    assert record(
        [bags.tf(0, ("a", "b", HERE), ("b", "a", HERE), ("a", "cf1", HERE))]
    ).bag.uavs == ("cf1",)


def test_odometry_labelled_with_the_uavs_own_frame_is_in_the_world(record):
    result = record([bags.tf(0, ("world", "cf1", HERE)), bags.odometry(0, "cf1", HERE, "cf1", "")])
    assert (positions(result), "/{uav}/odom" in result.notes) == ([[POSE, 0, *HERE]], True)


def test_each_uav_has_one_source(record):
    messages = [
        bags.pose(0, "cf_1", HERE),
        bags.odometry(0, "cf_1", THERE),
        bags.odometry(0, "cf_2", HERE),
        bags.odometry(0, "husky3", HERE),
        bags.named_poses(0, {"cf1": THERE, "cf_6": HERE, "pad4": THERE}),
        bags.tf(0, ("world", "cf_1", THERE), ("world", "cf_2", THERE), ("world", "cf_6", THERE)),
    ]
    result = record(messages)
    assert result.bag.uavs == ("cf_1", "cf_2")
    assert positions(result) == [[POSE, 0, *HERE], [POSE, 1, *HERE], [STRANGER, 6, *HERE]]
    assert positions(record(messages, uav_names=("cf_6",), num_robots=1)) == [[POSE, 0, *HERE]]
    assert positions(record(messages, pose_topic="/tf")) == [
        [POSE, agent, *THERE] for agent in range(3)
    ]


def test_a_marker_with_a_pose_topic_does_not_hide_the_uavs(record):
    assert record(
        [bags.pose(0, "aruco_1", HERE), bags.named_poses(0, {"drone2": HERE})]
    ).bag.uavs == ("drone2",)


def test_any_frame_can_be_chosen_as_a_uav(record):
    messages = [bags.tf(0, ("world", "leader", HERE))]
    with pytest.raises(InputError, match="poses of leader; uav_names chooses"):
        record(messages)
    assert positions(record(messages, uav_names=("leader",), num_robots=1)) == [[POSE, 0, *HERE]]


@pytest.mark.parametrize(
    ("topic", "template"),
    [
        ("/cf1/pose_stamped", "/{uav}/pose_stamped"),
        ("/vrpn_client_node/tello/pose", "/vrpn_client_node/{uav}/pose"),
        ("/vicon/bee1/bee1", "/vicon/{uav}/{uav}"),
        ("/pose", "/pose"),
    ],
)
def test_the_setting_that_a_refusal_names_reads_the_poses(record, topic, template):
    messages = [bags.pose(0, "", HERE)._replace(topic=topic)]
    with pytest.raises(InputError, match=re.escape(f"--set 'pose_topic={template}'")):
        record(messages)
    assert positions(record(messages, pose_topic=template)) == [[POSE, 0, *HERE]]


@pytest.mark.parametrize(("topic", "count"), [("/tf_static", 2), ("/tf", 1)])
def test_a_stamped_pose_is_placed_by_its_frame(record, topic, count):
    """Only a static transform also holds for the time before it came."""
    placing = bags.tf(0.1, ("world", "cf1/odom", (10, 0, 0), QUARTER_TURN), topic=topic)
    before, after = (bags.pose(time, "cf1", HERE, "cf1/odom") for time in (0, 0.2))
    assert (
        positions(record([before, placing, after])) == [pytest.approx([POSE, 0, 8, 1, 3])] * count
    )


@pytest.mark.parametrize(
    "links",
    [
        [("world", "lab", (10, 0, 0), QUARTER_TURN), ("lab", "cf1", (0, 0, 0))],
        [("cf1", "world", (0, 10, 0), (0, 0, -QUARTER_TURN[2], QUARTER_TURN[3]))],
        [("earth", "world", (-4, 0, 0)), ("earth", "cf1", (6, 0, 0), QUARTER_TURN)],
    ],
    ids=["chain", "above the world", "beside the world"],
)
@pytest.mark.parametrize("send", [bags.pose, bags.odometry])
def test_static_transforms_place_a_frame_wherever_it_hangs(record, links, send):
    placing = [bags.tf(0.1, link, topic="/tf_static") for link in links]
    result = record([send(0, "cf1", HERE, "cf1"), *placing, send(0.2, "cf1", HERE, "cf1")])
    assert positions(result) == [pytest.approx([POSE, 0, 8, 1, 3])] * 2


def test_a_stamped_pose_in_a_frame_that_nothing_places_is_noted(record):
    assert "'odom' was taken for the world" in record([bags.pose(0, "cf1", HERE, "odom")]).notes


def test_a_drone_under_a_namespace_is_read_if_it_has_no_other_pose(record):
    messages = [bags.pose(0, name, THERE) for name in ("mocap/cf1", "mocap/cf2")]
    result = record([bags.pose(0, "cf1", HERE), *messages])
    assert positions(result) == [[POSE, 0, *HERE], [STRANGER, 2, *THERE]]
    assert record(messages).bag.uavs == ("cf1", "cf2")


@pytest.mark.parametrize(
    ("name", "settings", "status"),
    [
        ("cfA", {}, "void"),
        ("cf_leader", {}, "void"),
        ("cfA", {"uav_names": "cf4"}, "review"),
        ("scout", {}, "review"),
        ("target_drone", {}, "review"),
        ("goal", {}, "valid"),
    ],
)
def test_no_drone_lands_outside_unnoticed(tmp_path, name, settings, status):
    def send(time, places):
        return [bags.pose(time, "cf4", places["cf4"]), bags.pose(time, name, places["cf231"])]

    run = judge(bags.write_bag(tmp_path / "bag", hop(send)), world="empty", **settings)
    assert run.verdict.status == status


@pytest.mark.parametrize("on_tf", [False, True])
@pytest.mark.parametrize(
    ("name", "jumps", "status"),
    [
        ("leader", False, "review"),
        ("target", False, "review"),
        ("target", True, "valid"),
        ("camera", False, "valid"),
        ("aruco_11", False, "valid"),
        ("cf4_estimate", False, "valid"),
    ],
)
def test_a_body_of_any_name_that_takes_off_is_a_stranger(tmp_path, on_tf, name, jumps, status):
    def send(time, places):
        x, y, z = places["cf231"]
        place = x, y, float(z > 0.3) if jumps else z
        if on_tf:
            return [bags.pose(time, "cf4", places["cf4"]), bags.tf(time, ("world", name, place))]
        return [bags.named_poses(time, {"cf4": places["cf4"], name: place})]

    run = judge(bags.write_bag(tmp_path / "bag", hop(send)), world="empty")
    assert (run.header.uavs, run.verdict.status) == (("cf4",), status)


@pytest.mark.parametrize(("level", "status"), [(0.9, "valid"), (0.15, "void")])
def test_a_battery_from_0_to_1_is_read_as_ros_defines_it(tmp_path, level, status):
    def send(time, places):
        return [bags.pose(time, "cf4", places["cf4"]), bags.battery(time, "cf4", level)]

    run = judge(bags.write_bag(tmp_path / "bag", hop(send)), world="empty")
    assert run.verdict.status == status
    assert run.summary.uavs["cf4"].lowest_battery == pytest.approx(100 * level)


def test_a_wreck_that_jumps_to_the_origin_is_no_second_publisher(tmp_path):
    places = [(0.5, 0, min(step / 20, 1)) for step in range(30)] + [(1e-3, 0, 0), (0.5, 0, 1)] * 30
    poses = [bags.pose(step / 10, "cf_1", place) for step, place in enumerate(places)]
    assert judge(bags.write_bag(tmp_path / "bag", poses), world="empty").verdict.status == "void"


@pytest.mark.parametrize(("scale", "remedy"), [((1, -1, -1), "z up"), (1000, "give metres")])
def test_poses_in_other_units_are_refused(record, scale, remedy):
    def send(time, places):
        poses = [bags.pose(time, uav, np.multiply(at, scale)) for uav, at in places.items()]
        return [*poses, bags.battery(time, "cf4", 80)]

    with pytest.raises(InputError, match=remedy):
        record(hop(send))


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_ros1_bag_reads_as_a_ros2_bag_does(tmp_path, read, record, compression):
    messages = [*bags.flight(1), bags.tf(1, ("world", "cf_9", HERE)), bags.mission_done(1.5)]
    path = bags.write_ros1_bag(tmp_path / "run.bag", messages, compression)
    assert read(path).heard == record(messages).heard
    path.write_bytes(path.read_bytes()[:4500])
    with pytest.raises(InputError, match=r"run\.bag: .*rosbag reindex"):
        read(path)


@needs_real_data
@pytest.mark.parametrize(
    ("bag", "settings", "uavs", "codes"),
    [
        ("cases/mocap_only/bag", {}, ("cf4", "cf9"), {"B2", "B1"}),
        ("cases/tf_only/bag", {}, ("cf7",), {"B2", "B3"}),
        ("mocap_bag", {"charging_area": [2.5, -1, 4.5, 1]}, ("cf29",), {"B2", "B1"}),
    ],
)
def test_real_bags(bag, settings, uavs, codes):
    run = judge(REAL_DATA / bag, world="empty", **settings)
    assert (tuple(run.header.uavs), {event.code for event in run.events}) == (uavs, codes)
