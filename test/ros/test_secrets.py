"""An ordinary node hears every topic and asks every service during a run, and learns nothing."""

import math
import re
from array import array
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from icuas26_evaluation_interfaces.srv import ComputeEdges
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from icuas26_evaluation.edges.links import LinkFinder
from icuas26_evaluation.nodes.inbox import message_class
from icuas26_evaluation.settings import Settings
from support.live import LiveFlight, point
from support.packages import load
from support.paths import REPO

WORLD = "pillars_1"
ERROR = 0.737
RVIZ_TOPICS = 11


class Listener:
    """Subscribes to whatever appears on the graph, and keeps every message."""

    def __init__(self, ros):
        self.ros, self.heard, self._subscribed, self._last = ros, {}, set(), {}
        ros.node.create_timer(0.2, self._subscribe)

    def _subscribe(self):
        node = self.ros.node
        for topic, (kind, *_) in node.get_topic_names_and_types():
            for publisher in node.get_publishers_info_by_topic(topic):
                durability = publisher.qos_profile.durability
                if (
                    publisher.node_name != node.get_name()
                    and (topic, durability) not in self._subscribed
                ):
                    self._subscribed.add((topic, durability))
                    qos, take = (
                        QoSProfile(depth=100, durability=durability),
                        partial(self._take, topic, kind),
                    )
                    node.create_subscription(message_class(kind), topic, take, qos, raw=True)

    def _take(self, topic, kind, data):
        """Most pictures repeat the one before, and reading them is what takes time."""
        if self._last.get(topic) != data:
            self._last[topic] = data
            self.heard.setdefault(topic, []).append(deserialize_message(data, message_class(kind)))

    def ask(self, kind, name, request, meanwhile):
        answer = self.ros.call(kind, name, request, meanwhile)
        self.heard.setdefault(name, []).append(answer)
        return answer

    @property
    def pictures(self):
        return [
            name
            for name, heard in self.heard.items()
            if heard and name.startswith("/visualization/")
        ]

    def numbers(self, name):
        """Of a topic or a service, in the order of their fields."""
        return [leaf for leaf in leaves(self.heard[name]) if isinstance(leaf, (float, np.floating))]

    def texts(self, name, last=0):
        return "\n".join(
            leaf for leaf in leaves(self.heard.get(name, [])[-last:]) if isinstance(leaf, str)
        )


def leaves(value):
    if hasattr(value, "get_fields_and_field_types"):
        value = [getattr(value, name) for name in value.get_fields_and_field_types()]
    if isinstance(value, (list, array, np.ndarray)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def places_told(listener, world, names):
    """Where an x and a y that follow each other are those of a marker or a pad."""
    secrets = np.array(
        [at[:2] for at in (*world.markers.values(), *(pad.centre for pad in world.pads))]
    )
    told = set()
    for name in names:
        points = np.array(list(set(pairwise(listener.numbers(name))))).reshape(-1, 1, 2)
        if (np.abs(points - secrets).max(axis=2) < 0.01).any():
            told.add(name)
    return told


def beside_a_pad(world):
    """A place from which a UAV links by the pad's centre, well away from that."""
    finder = LinkFinder(world, Settings(num_robots=1))
    for pad in world.pads:
        for step in np.mgrid[-5:6, -5:6, 0:1].reshape(3, -1).T * 0.05:
            place = tuple(np.add(pad.centre, step).tolist())
            anchor = finder.find(np.array([place])).anchors[0]
            clear_of_markers = all(
                math.dist(place[:2], at[:2]) > 0.03 for at in world.markers.values()
            )
            if (
                math.dist(anchor, pad.centre) < 0.005
                and math.dist(anchor, place) > 0.05
                and clear_of_markers
            ):
                return place
    return pytest.fail("no UAV is anchored in this world")


def test_no_topic_service_or_parameter_gives_a_secret_away(ros):
    world = load(REPO, WORLD)
    listener = Listener(ros)
    ros.environment |= {
        "CHARGING_FILE": f"charging_{WORLD}.yaml",
        "AGV_PATH": f"AGV_path_{WORLD}.yaml",
    }
    ros.environment["ENV_NAME"] = f"{WORLD}_world"
    flight = LiveFlight(ros, 2, speed=1, world=WORLD, team_name="Aeras")
    flight.begin()
    ros.until(
        lambda: len(listener.pictures) == RVIZ_TOPICS and listener.heard.get("/diagnostics"),
        flight.emit,
    )

    pad = world.pads[0]
    flight.at["cf_2"] = (pad.centre[0] + 0.03, pad.centre[1] + 0.03, pad.height)
    flight.until_said("[B4]")
    ros.until(
        lambda: "landed on a landing platform" in listener.texts("/diagnostics", 1), flight.emit
    )
    flight.at["cf_1"] = anchored = beside_a_pad(world)
    target = min(world.markers)
    x, y, z = world.markers[target]
    flight.report(target, (x + ERROR, y, z))
    flight.report(99, (1, 1, 1))
    flight.until_said("[A4]")
    flight.until_said(f"Distance from GT: {ERROR}")
    ros.until(
        lambda: anchored[0] in leaves(listener.heard["/visualization/edges"][-1]), flight.emit
    )
    lines = [f"Marker ID {marker_id} reported." for marker_id in (target, 99)]
    boards = "/diagnostics", "/visualization/scoreboard"
    ros.until(
        lambda: all(line in listener.texts(board, 1) for board in boards for line in lines),
        flight.emit,
    )

    probe = ComputeEdges.Request(
        positions=[point((0, 0, 1))], session="probe", known=[*anchored] * 3
    )
    asked = set()
    for name, (kind,) in ros.node.get_service_names_and_types():
        if kind.endswith("/ComputeEdges"):
            answer = listener.ask(ComputeEdges, name, probe, flight.emit)
            assert (len(answer.edges), list(answer.samples), answer.contacts) == (3, [], [])
        elif kind.endswith("/ListParameters") and not name.startswith("/test/"):
            names = listener.ask(
                ListParameters, name, ListParameters.Request(), flight.emit
            ).result.names
            listener.ask(
                GetParameters,
                name.replace("list_", "get_"),
                GetParameters.Request(names=names),
                flight.emit,
            )
        asked.add(kind.rpartition("/")[2])
    others = {kind for kind in asked if "Parameter" not in kind} - {"GetTypeDescription"}
    assert others == {"ComputeEdges"}, "a new service must be asked here too"
    assert listener.texts("/referee/flight") == flight.log["run"]["flight"]
    assert "Aeras" in listener.texts("/eval_node/get_parameters")

    assert places_told(listener, world, listener.heard) == set()
    secret_words = re.compile(
        rf"{WORLD}|GT|{ERROR}|in this world|Target|Decoy|marker ID|\bA[1-4]\b"
    )
    assert {name for name in listener.heard if secret_words.search(listener.texts(name))} == set()
    assert {
        name for name in listener.heard if np.isclose(listener.numbers(name), ERROR).any()
    } == set()

    # The same search finds them once the organiser asks for that.
    ros.start("eval_node", **flight.settings, remote_rviz="true")
    static = {"/visualization/true_markers", "/visualization/landing_pads"}
    ros.until(lambda: places_told(listener, world, static) == static, flight.emit)
