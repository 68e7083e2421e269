import math
import stat
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import Marker, MarkerArray

from icuas26_evaluation.edges.links import LinkFinder
from icuas26_evaluation.nodes import visualization_manager
from icuas26_evaluation.nodes.display.scoreboard import Line, Scoreboard
from icuas26_evaluation.nodes.display.standing import StandingVerdict
from icuas26_evaluation.nodes.display.visualization_shapes import SCREEN_UP
from icuas26_evaluation.nodes.visualization_manager import VisualizationManager
from icuas26_evaluation.record.evidence import Grade
from icuas26_evaluation.record.verdict import Status
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.maps.mesh_file import parse_mesh
from icuas26_evaluation.world.model import Rectangle, World
from support.flights import MARKERS, yard
from support.live import matched
from support.packages import load
from support.paths import REPO

DISPLAYS = yaml.safe_load((REPO / "config/eval.rviz").read_text())["Visualization Manager"][
    "Displays"
]
TOPICS = [display["Topic"] for display in DISPLAYS]
STATIC = [topic["Value"] for topic in TOPICS if topic["Durability Policy"] == "Transient Local"]
MOVING = [
    f"/visualization/{name}"
    for name in ("agents", "edges", "los_range", "battery_levels", "detected_markers")
]
RED, YELLOW, GREEN = (1, 0, 0), (1, 1, 0), (0, 1, 0)
NOWHERE = (math.nan,) * 3
OPEN = []


@pytest.fixture(autouse=True)
def close_the_managers(ros):
    yield
    while OPEN:
        OPEN.pop().close()


class Viewer:
    """Subscribes as config/eval.rviz does, and keeps markers by namespace and id as RViz does."""

    def __init__(self, ros, world=None, **settings):
        self.ros, self.world = ros, world or yard()
        self.settings = Settings(**{"num_robots": 2, "comm_range": 5.5} | settings)
        self.manager = VisualizationManager(ros.node, self.world, self.settings)
        self.received, self.markers = [], {}
        OPEN.append(self.manager)

    def subscribe(self):
        for topic in TOPICS:
            durability = DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")]
            qos, name = QoSProfile(depth=100, durability=durability), topic["Value"]
            self.ros.node.create_subscription(
                MarkerArray, name, lambda array, name=name: self._take(name, array), qos
            )
        publishers = {publisher.topic_name: publisher for publisher in self.ros.node.publishers}
        ours = {name for name in publishers if name.startswith("/visualization/")}
        assert ours == {topic["Value"] for topic in TOPICS}
        self.ros.until(lambda: matched(*map(publishers.get, ours)))
        return self

    def _take(self, topic, array):
        self.received.append(topic)
        assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
        for marker in array.markers:
            self.markers.pop((marker.ns, marker.id), None)
            if marker.action == Marker.ADD:
                self.markers[marker.ns, marker.id] = marker

    def situation(
        self,
        uavs=((0, 0, 1), (6, 0, 1)),
        agv=(0, 7, 0.5),
        batteries=(100, 10),
        reported=None,
        **more,
    ):
        positions = np.array([*uavs, agv, self.world.base_position], dtype=float)
        links = LinkFinder(self.world, self.settings).find(positions)
        names = (*self.settings.uavs, "AGV", "base")
        situation = Situation(
            1.0, names, positions, np.array(batteries, dtype=float), links, reported or {}
        )
        return replace(situation, **more)

    def show(self, **situation):
        before = Counter(self.received)
        self.manager.update(self.situation(**situation))
        self.manager.show_batteries(self.situation(**situation))
        self.manager.show_arena()
        awaited = MOVING if before else MOVING + STATIC
        self.ros.until(lambda: all(self.received.count(topic) > before[topic] for topic in awaited))
        return self.markers


def xyz(value):
    return value.x, value.y, value.z


def rgb(colour):
    return colour.r, colour.g, colour.b


def segments(marker):
    return {(xyz(a), xyz(b)) for a, b in zip(marker.points[::2], marker.points[1::2], strict=True)}


def file_of(marker):
    assert (marker.type, xyz(marker.pose.position), xyz(marker.scale)) == (
        Marker.MESH_RESOURCE,
        (0, 0, 0),
        (1, 1, 1),
    )
    return Path(marker.mesh_resource.removeprefix("file://"))


def corners_of(marker):
    return parse_mesh(file_of(marker).read_bytes(), "shapes.stl").reshape(-1, 3)


def test_the_secrets_are_drawn_from_private_files_that_go_with_the_referee(ros):
    viewer = Viewer(ros).subscribe()
    seen = viewer.show()
    for name, colour, places in [
        ("target", RED, [MARKERS[3], MARKERS[7]]),
        ("landing", YELLOW, [MARKERS[15]]),
        ("decoy", (1, 0.5, 0), [MARKERS[25]]),
        ("pads", YELLOW, [(-5, 0, 1.5)]),
    ]:
        boxes = corners_of(seen[name, 0]).reshape(-1, 36, 3)
        assert (boxes.min(axis=1) + boxes.max(axis=1)) / 2 == pytest.approx(np.array(places))
        assert rgb(seen[name, 0].color) == colour
    in_front = np.add(MARKERS[25], (0, -0.8, 1.6))
    assert corners_of(seen["decoy_ids", 0]).mean(axis=0) == pytest.approx(in_front, abs=0.05)
    assert rgb(seen["target_ids", 0].color) == (1, 1, 1)
    folder = file_of(seen["obstacles", 0]).parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    viewer.manager.close()
    assert not folder.exists()


def test_for_another_machine_every_element_is_on_the_topics(ros):
    seen = Viewer(ros, remote_rviz=True).subscribe().show(reported={3: (4.1, 0.0, 1.0)})
    base, pad, sphere = seen["base", 0], seen["pads", 0], seen["range", 1]
    assert (base.type, rgb(base.color), xyz(base.scale)[:2]) == (Marker.CUBE, RED, (2, 2))
    assert (pad.type, rgb(pad.color), xyz(pad.pose.position)) == (Marker.CUBE, YELLOW, (-5, 0, 1.5))
    assert (sphere.type, rgb(sphere.color), sphere.scale.x, sphere.pose.position.x) == (
        Marker.SPHERE,
        YELLOW,
        11,
        6,
    )
    assert 0 < sphere.color.a < 0.2
    for name, colour, places in [
        ("target", RED, [MARKERS[3], MARKERS[7]]),
        ("landing", YELLOW, [MARKERS[15]]),
        ("decoy", (1, 0.5, 0), [MARKERS[25]]),
        ("detected", GREEN, [(4.1, 0, 1)]),
    ]:
        cubes = seen[name, 0]
        assert (cubes.type, rgb(cubes.color), list(map(xyz, cubes.points))) == (
            Marker.CUBE_LIST,
            colour,
            places,
        )
    wall = np.array(list(map(xyz, seen["obstacles", 0].points)))
    assert [*wall.min(axis=0)[:2], *wall.max(axis=0)] == pytest.approx([4, -2, 4.5, 2, 3])
    faces = seen["obstacles", 0].colors  # with a colour for each face, RViz does not light them
    assert (3 * len(faces), min(face.b for face in faces) > 0.4) == (len(wall), True)
    assert [seen["names", node].text for node in range(3)] == ["cf_1", "cf_2", "AGV"]
    assert {marker.header.frame_id for marker in seen.values()} == {"world"}


def test_edges_are_green_orange_and_red(ros):
    seen = Viewer(ros).subscribe().show()
    cf_1, cf_2, agv, base = (0, 0, 1), (6, 0, 1), (0, 7, 0.5), (0, 0, 0.25)
    assert (rgb(seen["connected", 0].color), segments(seen["connected", 0])) == (
        GREEN,
        {(cf_1, base)},
    )
    assert rgb(seen["out_of_range", 0].color) == pytest.approx((1, 0.55, 0))
    assert segments(seen["out_of_range", 0]) == {(cf_1, agv), (agv, base)}
    assert rgb(seen["obstructed", 0].color) == RED
    assert segments(seen["obstructed", 0]) == {(cf_1, cf_2), (cf_2, agv), (cf_2, base)}


@pytest.mark.parametrize(
    ("mode", "levels", "texts"),
    [
        ("sim", (100, 50, 0), ["100%", "50%", "0%"]),
        ("hardware", (4.2, 3.65, 3.0), ["4.20V", "3.65V", "3.00V"]),
    ],
)
def test_battery_levels_set_brightness_and_bars(ros, mode, levels, texts):
    seen = (
        Viewer(ros, mode=mode, num_robots=3)
        .subscribe()
        .show(uavs=[(0, 0, 1)] * 3, batteries=levels)
    )
    assert [rgb(colour) for colour in seen["uavs", 0].colors] == [
        (1,) * 3,
        (0.625,) * 3,
        (0.25,) * 3,
    ]
    assert seen["bars", 0].type == Marker.CYLINDER
    assert seen["bars", 1].scale.z == pytest.approx(seen["bars", 0].scale.z / 2)
    assert ("bars", 2) not in seen
    assert [seen["readings", uav].text.split("\n")[1] for uav in range(3)] == texts


@pytest.mark.parametrize("width", [7, 160])
def test_bars_stand_clear_of_the_arena_and_labels_grow_with_it(ros, width):
    world = World("open", Rectangle(1, 1, 2, 2), bounds=Rectangle(0, 0, width, width))
    seen = (
        Viewer(ros, world, num_robots=25)
        .subscribe()
        .show(uavs=[(1, 1, 1)] * 25, batteries=[80] * 25)
    )
    bars = [seen["bars", uav] for uav in range(25)]
    assert all(bar.pose.position.y + bar.scale.z < 0 < bar.pose.position.x < width for bar in bars)
    assert len({xyz(bar.pose.position) for bar in bars}) == 25
    assert seen["names", 0].scale.z == pytest.approx(width / 40)
    assert OPEN[-1].view[1] == pytest.approx(1.8 * width)


def test_unknown_and_absurd_values_are_not_drawn_and_leave_nothing_behind(ros):
    viewer = Viewer(ros).subscribe()
    viewer.show(reported={3: (4.0, 0.0, 1.0)})
    reported = {3: (1e30, 0.0, 0.0), 2**62: NOWHERE}
    seen = viewer.show(
        uavs=[(0, 0, 1), (1e30, 0, 1)], agv=NOWHERE, batteries=(math.nan, 1e30), reported=reported
    )
    assert (
        not {
            ("names", 1),
            ("range", 1),
            ("agv", 0),
            ("obstructed", 0),
            ("detected", 0),
            ("bars", 0),
        }
        & seen.keys()
    )
    assert [seen["readings", uav].text for uav in range(2)] == ["cf_1\n?", "cf_2\n?"]
    for marker in seen.values():
        values = [
            *map(xyz, (marker.pose.position, marker.scale, *marker.points)),
            *map(rgb, marker.colors),
        ]
        assert np.abs(values).max() < 100


def test_in_a_flood_of_ids_a_true_one_is_not_told_from_the_rest(ros):
    reported = dict.fromkeys(range(100, 1124), (0.0, 0.0, 0.0)) | {3: (4.0, 0.0, 1.0)}
    points = Viewer(ros).subscribe().show(reported=reported)["detected", 0].points
    assert list(map(xyz, points)) == [(0, 0, 0)] * 1000


def test_without_bounds_the_layout_does_not_follow_the_markers(ros):
    world = World("open", Rectangle(-1, -1, 1, 1), markers={1: (70.0, -90.0, 1.0)})
    assert xyz(Viewer(ros, world).subscribe().show()["tracks", 0].pose.position) == (-1, -12.5, 1)


def test_a_wreck_is_red_and_each_contact_leaves_a_dot_with_its_grade(ros):
    viewer = Viewer(ros).subscribe()
    seen = viewer.show(wrecks=("cf_2",))
    assert (seen["names", 1].text, xyz(seen["wrecks", 1].pose.position)) == (
        "cf_2 CRASHED",
        (6, 0, 1),
    )
    assert list(map(xyz, seen["uavs", 0].points)) == [(0, 0, 1)]
    places = tuple((grade, (3.9, float(y), 1.0)) for y, grade in enumerate(Grade))
    viewer.manager.show_scoreboard(Scoreboard("", standing=StandingVerdict(places=places)))
    ros.until(lambda: ("contacts", 0) in seen)
    dots = [seen["contacts", number] for number in range(3)]
    assert [xyz(dot.pose.position) for dot in dots] == [at for _, at in places]
    assert len({rgb(dot.color) for dot in dots}) == 3
    assert [seen["grades", number].text for number in range(3)] == ["close pass", "touch", "crash"]


def test_the_scoreboard_stands_beside_the_arena_in_letters_that_rviz_has(ros):
    viewer = Viewer(ros).subscribe()
    board = Scoreboard(
        "\u00c9quipe \u732b",
        207.9,
        StandingVerdict(Status.VOID, "X2: crash"),
        cut_off=("AGV",),
        outage_left=41.2,
        alerts=(Line("Hm"),),
    )
    viewer.manager.show_scoreboard(replace(board, events=("older", "newer")))
    ros.until(lambda: ("scoreboard", 0) in viewer.markers)
    lines = sorted(viewer.markers.values(), key=lambda marker: -marker.pose.position.z)
    expected = [
        "Equipe ?",
        "03:27",
        "VOID",
        "X2: crash",
        "Hm",
        "Cut off: AGV. C4 in 42 s",
        "newer\nolder",
    ]
    assert [line.text for line in lines] == expected
    assert all(line.pose.position.x > viewer.world.bounds.x_max for line in lines)


def test_a_recall_dominates_and_a_long_reason_is_whole(ros):
    viewer, reason = Viewer(ros).subscribe(), " ".join(["cf_1 was lost in flight."] * 5)
    board = Scoreboard("Aeras", 9.0, StandingVerdict(Status.REVIEW, reason), recall=True)
    viewer.manager.show_scoreboard(board)
    ros.until(lambda: ("recall", 0) in viewer.markers)
    banner, *rest = sorted(viewer.markers.values(), key=lambda marker: -marker.scale.z)
    assert (banner.text, banner.scale.z > 1.5 * rest[0].scale.z) == ("RETURN TO BASE", True)
    assert reason in [line.text.replace("\n", " ") for line in rest]
    assert all(line.color.r >= line.color.g for line in rest)  # nothing is green
    assert all(line.lifetime.sec for line in rest)


def test_names_in_the_base_do_not_overprint(ros):
    uavs = [(0.3 * number, 0.3 * (number % 2), 0) for number in range(5)]
    seen = Viewer(ros, num_robots=5).subscribe().show(uavs=uavs, batteries=[80] * 5)
    places = [xyz(seen["names", node].pose.position) for node in range(5)]
    for one, other in combinations(places, 2):
        apart = np.subtract(one, other)
        assert abs(apart[0]) > 1 or abs(apart @ SCREEN_UP) > 0.45


def test_the_ids_of_markers_on_one_pillar_do_not_overprint(ros):
    world = World("open", Rectangle(-1, -1, 1, 1), markers={7: (4, 0, 1), 25: (4.1, 0, 1)})
    seen = Viewer(ros, world, remote_rviz=True).subscribe().show()
    apart = np.subtract(*(xyz(seen["ids", number].pose.position) for number in (7, 25)))
    assert abs(apart @ SCREEN_UP) > 0.65


def test_nothing_is_built_without_a_subscriber(ros, monkeypatch):
    viewer = Viewer(ros)
    monkeypatch.setattr(Marker, "__init__", lambda *_, **__: pytest.fail("a marker was built"))
    viewer.manager.update(viewer.situation())
    viewer.manager.show_batteries(viewer.situation())
    viewer.manager.show_scoreboard(Scoreboard("Aeras"))
    monkeypatch.undo()
    assert ("obstacles", 0) in viewer.subscribe().show()


def test_the_arena_comes_back_after_rvizs_reset_button(ros, monkeypatch):
    viewer = Viewer(ros).subscribe()
    drawn = set(viewer.show())
    viewer.markers.clear()
    monkeypatch.setattr(visualization_manager, "REPEAT_INTERVAL", 0.0)
    viewer.show()
    ros.until(lambda: set(viewer.markers) == drawn)


@pytest.mark.parametrize("with_mesh", [True, False])
def test_obstacles_are_drawn_without_the_floor(ros, with_mesh):
    world = load(REPO, "pillars_1")
    seen = Viewer(ros, world if with_mesh else replace(world, mesh=None)).subscribe().show()
    corners = corners_of(seen["obstacles", 0])
    assert corners[:, 2].max() == pytest.approx(4.9)
    assert 8 < np.abs(corners[:, :2]).max() < 9.5
