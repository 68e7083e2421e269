import math
from dataclasses import replace

import numpy as np
import pytest
import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile
from visualization_msgs.msg import Marker, MarkerArray

from icuas26_evaluation.edges.links import LinkFinder
from icuas26_evaluation.nodes.visualization_manager import VisualizationManager
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import Rectangle, World
from support.flights import MARKERS, yard
from support.packages import load
from support.paths import REPO

DISPLAYS = yaml.safe_load((REPO / "config/eval.rviz").read_text())["Visualization Manager"]["Displays"]
RED, YELLOW, GREEN = (1, 0, 0), (1, 1, 0), (0, 1, 0)
NOWHERE = (math.nan,) * 3


class Viewer:
    """Subscribes as config/eval.rviz does, and keeps markers by namespace and id as RViz does."""

    def __init__(self, ros, world=None, **settings):
        self.ros, self.world = ros, world or yard()
        self.settings = Settings(**{"num_robots": 2, "comm_range": 5.5} | settings)
        self.manager = VisualizationManager(ros.node, self.world, self.settings)
        self.received, self.markers = [], {}

    def subscribe(self):
        for topic in (display["Topic"] for display in DISPLAYS):
            durability = DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")]
            qos, name = QoSProfile(depth=100, durability=durability), topic["Value"]
            self.ros.node.create_subscription(MarkerArray, name, lambda array, name=name: self._take(name, array), qos)
        ours = [each for each in self.ros.node.publishers if each.topic_name.startswith("/visualization/")]
        assert {each.topic_name for each in ours} == {display["Topic"]["Value"] for display in DISPLAYS}
        self.ros.until(lambda: all(each.get_subscription_count() for each in ours))
        return self

    def _take(self, topic, array):
        self.received.append(topic)
        assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
        for marker in array.markers:
            self.markers.pop((marker.ns, marker.id), None)
            if marker.action == Marker.ADD:
                self.markers[marker.ns, marker.id] = marker

    def situation(self, uavs=((0, 0, 1), (6, 0, 1)), agv=(0, 7, 0.5), batteries=(100, 10), reported=None):
        positions = np.array([*uavs, agv, self.world.base_position], dtype=float)
        links = LinkFinder(self.world, self.settings).find(positions)
        names = (*self.settings.uavs, "AGV", "base")
        return Situation(1.0, names, positions, np.array(batteries, dtype=float), links, reported or {})

    def show(self, **situation):
        expected = len(self.received) + (5 if self.received else len(DISPLAYS))
        self.manager.update(self.situation(**situation))
        self.ros.until(lambda: len(self.received) >= expected)
        return self.markers


def xyz(value):
    return value.x, value.y, value.z


def rgb(colour):
    return colour.r, colour.g, colour.b


def segments(marker):
    return {(xyz(a), xyz(b)) for a, b in zip(marker.points[::2], marker.points[1::2], strict=True)}


def test_every_element_has_its_shape_colour_and_place(ros):
    seen = Viewer(ros).subscribe().show(reported={3: (4.1, 0.0, 1.0)})
    base, pad, sphere = seen["base", 0], seen["pads", 0], seen["range", 1]
    assert (base.type, rgb(base.color), xyz(base.scale)[:2]) == (Marker.CUBE, RED, (2, 2))
    assert (pad.type, rgb(pad.color), xyz(pad.pose.position)) == (Marker.CUBE, YELLOW, (-5, 0, 1.5))
    assert (sphere.type, rgb(sphere.color), sphere.scale.x, sphere.pose.position.x) == (Marker.SPHERE, YELLOW, 11, 6)
    assert 0 < sphere.color.a < 0.2
    for name, colour, places in [
        ("target", RED, [MARKERS[3], MARKERS[7]]),
        ("landing", YELLOW, [MARKERS[15]]),
        ("decoy", (1, 0.5, 0), [MARKERS[25]]),
        ("detected", GREEN, [(4.1, 0, 1)]),
    ]:
        cubes = seen[name, 0]
        assert (cubes.type, rgb(cubes.color), list(map(xyz, cubes.points))) == (Marker.CUBE_LIST, colour, places)
    wall = np.array(list(map(xyz, seen["obstacles", 0].points)))
    assert [*wall.min(axis=0)[:2], *wall.max(axis=0)] == pytest.approx([4, -2, 4.5, 2, 3])
    assert [seen["names", node].text for node in range(3)] == ["cf_1", "cf_2", "AGV"]
    assert {marker.header.frame_id for marker in seen.values()} == {"world"}


def test_edges_are_green_orange_and_red(ros):
    seen = Viewer(ros).subscribe().show()
    cf_1, cf_2, agv, base = (0, 0, 1), (6, 0, 1), (0, 7, 0.5), (0, 0, 0.25)
    assert (rgb(seen["connected", 0].color), segments(seen["connected", 0])) == (GREEN, {(cf_1, base)})
    assert rgb(seen["out_of_range", 0].color) == pytest.approx((1, 0.55, 0))
    assert segments(seen["out_of_range", 0]) == {(cf_1, agv), (agv, base)}
    assert rgb(seen["obstructed", 0].color) == RED
    assert segments(seen["obstructed", 0]) == {(cf_1, cf_2), (cf_2, agv), (cf_2, base)}


@pytest.mark.parametrize(
    ("mode", "levels", "texts"),
    [("sim", (100, 50, 0), ["100%", "50%", "0%"]), ("hardware", (4.2, 3.65, 3.0), ["4.20V", "3.65V", "3.00V"])],
)
def test_battery_levels_set_brightness_and_bars(ros, mode, levels, texts):
    seen = Viewer(ros, mode=mode, num_robots=3).subscribe().show(uavs=[(0, 0, 1)] * 3, batteries=levels)
    assert [rgb(colour) for colour in seen["uavs", 0].colors] == [(1,) * 3, (0.625,) * 3, (0.25,) * 3]
    assert seen["bars", 0].type == Marker.CYLINDER
    assert seen["bars", 1].scale.z == pytest.approx(seen["bars", 0].scale.z / 2)
    assert ("bars", 2) not in seen
    assert [seen["readings", uav].text.split("\n")[1] for uav in range(3)] == texts


@pytest.mark.parametrize("width", [7, 160])
def test_bars_stand_clear_of_the_arena_and_labels_grow_with_it(ros, width):
    world = World("open", Rectangle(1, 1, 2, 2), bounds=Rectangle(0, 0, width, width))
    seen = Viewer(ros, world, num_robots=25).subscribe().show(uavs=[(1, 1, 1)] * 25, batteries=[80] * 25)
    bars = [seen["bars", uav] for uav in range(25)]
    assert all(bar.pose.position.y + bar.scale.z < 0 < bar.pose.position.x < width for bar in bars)
    assert len({xyz(bar.pose.position) for bar in bars}) == 25
    assert seen["names", 0].scale.z == pytest.approx(width / 40)


def test_unknown_and_absurd_values_are_not_drawn_and_leave_nothing_behind(ros):
    viewer = Viewer(ros).subscribe()
    viewer.show(reported={3: (4.0, 0.0, 1.0)})
    reported = {3: (1e30, 0.0, 0.0), 2**62: NOWHERE}
    seen = viewer.show(uavs=[(0, 0, 1), (1e30, 0, 1)], agv=NOWHERE, batteries=(math.nan, 1e30), reported=reported)
    assert not {("names", 1), ("range", 1), ("agv", 0), ("obstructed", 0), ("detected", 0), ("bars", 0)} & seen.keys()
    assert [seen["readings", uav].text for uav in range(2)] == ["cf_1\n?", "cf_2\n?"]
    for marker in seen.values():
        values = [*map(xyz, (marker.pose.position, marker.scale, *marker.points)), *map(rgb, marker.colors)]
        assert np.abs(values).max() < 100


def test_a_flood_of_ids_does_not_hide_a_true_marker(ros):
    reported = dict.fromkeys(range(100, 9000), (0.0, 0.0, 0.0)) | {3: (4.0, 0.0, 1.0)}
    points = Viewer(ros).subscribe().show(reported=reported)["detected", 0].points
    assert (len(points), xyz(points[0])) == (1000, (4, 0, 1))


def test_nothing_is_built_without_a_subscriber(ros, monkeypatch):
    viewer = Viewer(ros)
    monkeypatch.setattr(Marker, "__init__", lambda *_, **__: pytest.fail("a marker was built"))
    viewer.manager.update(viewer.situation())
    monkeypatch.undo()
    assert ("obstacles", 0) in viewer.subscribe().show()


def test_static_topics_are_sent_once_and_reach_a_late_subscriber(ros):
    viewer = Viewer(ros).subscribe()
    for _ in range(3):
        viewer.show()
    static = [each["Topic"]["Value"] for each in DISPLAYS if each["Topic"]["Durability Policy"] == "Transient Local"]
    assert [viewer.received.count(topic) for topic in static] == [1, 1, 1, 1]
    viewer.subscribe()
    ros.until(lambda: all(viewer.received.count(topic) == 2 for topic in static))


@pytest.mark.parametrize("with_mesh", [True, False])
def test_obstacles_are_drawn_without_the_floor(ros, with_mesh):
    world = load(REPO, "pillars_1")
    seen = Viewer(ros, world if with_mesh else replace(world, mesh=None)).subscribe().show()
    corners = np.array(list(map(xyz, seen["obstacles", 0].points)))
    assert corners[:, 2].max() == pytest.approx(4.9)
    assert 8 < np.abs(corners[:, :2]).max() < 9.5
