"""What RViz shows. Every colour and size is at the top of this file."""

import math
from collections.abc import Callable
from itertools import islice

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.links import LinkState, pairs
from icuas26_evaluation.nodes import visualization_shapes as draw
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.settings.schema import FULL_VOLTAGE, Settings
from icuas26_evaluation.world.model import Rectangle, World

# Colours: red, green, blue and opacity, each from 0 to 1.
UAV_COLOUR = (1.0, 1.0, 1.0, 1.0)
EMPTY_BATTERY_BRIGHTNESS = 0.25
UNKNOWN_BATTERY_COLOUR = (0.7, 0.55, 0.9, 1.0)
AGV_COLOUR = (0.2, 0.6, 1.0, 1.0)
BASE_COLOUR = (1.0, 0.0, 0.0, 0.8)
PAD_COLOUR = (1.0, 1.0, 0.0, 1.0)
MARKER_COLOURS = {"target": (1.0, 0.0, 0.0, 1.0), "landing": (1.0, 1.0, 0.0, 1.0), "decoy": (1.0, 0.5, 0.0, 1.0)}
DETECTED_COLOUR = (0.0, 1.0, 0.0, 0.7)
EDGE_COLOURS = {
    LinkState.VALID: (0.0, 1.0, 0.0, 1.0),
    LinkState.OUT_OF_RANGE: (1.0, 0.55, 0.0, 0.7),
    LinkState.OBSTRUCTED: (1.0, 0.0, 0.0, 0.7),
}
RANGE_COLOUR = (1.0, 1.0, 0.0, 0.15)  # the agents share the opacity, since their spheres overlap
BAR_COLOUR = (1.0, 1.0, 1.0, 1.0)
BAR_TRACK_COLOUR = (1.0, 1.0, 1.0, 0.15)
TEXT_COLOUR = (1.0, 1.0, 1.0, 1.0)
CRITICAL_TEXT_COLOUR = (1.0, 0.3, 0.3, 1.0)
OBSTACLE_COLOUR = (0.7, 0.78, 0.9, 0.55)  # see-through, since markers sit on obstacles
GROUND_COLOUR = (0.2, 0.22, 0.26, 1.0)
BOUNDS_COLOUR = (0.6, 0.65, 0.7, 1.0)

# Sizes: metres in an arena REFERENCE_WIDTH wide. They grow and shrink with the arena.
REFERENCE_WIDTH = 20.0
UAV_SIZE = 0.35
AGV_SIZE = 0.4
MARKER_SIZE = 0.25
DETECTED_SIZE = 0.33
BASE_THICKNESS = 0.04
PAD_THICKNESS = 0.04
EDGE_WIDTHS = {LinkState.VALID: 0.05, LinkState.OUT_OF_RANGE: 0.025, LinkState.OBSTRUCTED: 0.025}
BOUNDS_WIDTH = 0.05
LABEL_HEIGHT = 0.5
LABEL_LIFT = 0.7
BAR_HEIGHT = 2.0
BAR_DIAMETER = 0.5
BAR_SPACING = 2.0
BAR_ROW_SPACING = 4.0
BAR_GAP_TO_ARENA = 2.5
BARS_PER_ROW = 10

MOST_TRIANGLES = 15_000
MOST_DETECTED = 1000
MOST_LABELS = 100

NAMESPACE = "/visualization"
_EDGE_NAMES = {LinkState.VALID: "connected", LinkState.OUT_OF_RANGE: "out_of_range", LinkState.OBSTRUCTED: "obstructed"}
_LISTS = (Marker.LINE_LIST, Marker.CUBE_LIST, Marker.SPHERE_LIST, Marker.TRIANGLE_LIST)


class VisualizationManager:
    """Publishes one MarkerArray a topic, and builds none that nobody subscribes to."""

    def __init__(self, node: Node, world: World, settings: Settings) -> None:
        self._world, self._settings = world, settings
        self._area = _area(world)
        self._unit = max(self._area.x_max - self._area.x_min, self._area.y_max - self._area.y_min) / REFERENCE_WIDTH
        self._obstacles = draw.obstacle_triangles(world, MOST_TRIANGLES)  # now, since it may need compiling
        self._static: dict[str, Callable[[], list[Marker]]] = {
            "base": self.vis_base,
            "landing_pads": self.vis_landing_pads,
            "true_markers": self.vis_true_markers,
            "obstacles": self.vis_obstacles,
        }
        self._moving: dict[str, Callable[[Situation], list[Marker]]] = {
            "agents": self.vis_agents,
            "edges": self.vis_edges,
            "los_range": self.vis_los_range,
            "battery_levels": self.vis_battery_levels,
            "detected_markers": self.vis_detected_markers,
        }
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publishers = {
            topic: node.create_publisher(MarkerArray, f"{NAMESPACE}/{topic}", latched if topic in self._static else 1)
            for topic in (*self._static, *self._moving)
        }
        self._shown: dict[str, set[tuple[str, int]]] = {topic: set() for topic in self._publishers}

    def update(self, situation: Situation) -> None:
        for topic, publisher in self._publishers.items():
            if topic in self._moving and publisher.get_subscription_count():
                self._publish(topic, self._moving[topic](situation))
            elif topic in self._static and publisher.get_subscription_count():
                self._publish(topic, self._static.pop(topic)())

    def _publish(self, topic: str, markers: list[Marker]) -> None:
        """What was ever drawn and now is not gets deleted each time, since a slow RViz skips messages."""
        markers = [marker for marker in markers if marker.points or marker.type not in _LISTS]
        drawn = {(marker.ns, marker.id) for marker in markers}
        gone = [Marker(ns=ns, id=number, action=Marker.DELETE) for ns, number in self._shown[topic] - drawn]
        self._shown[topic] |= drawn
        self._publishers[topic].publish(MarkerArray(markers=markers + gone))

    def vis_obstacles(self) -> list[Marker]:
        return [draw.surface("obstacles", self._obstacles, OBSTACLE_COLOUR)]

    def vis_base(self) -> list[Marker]:
        markers = [self._slab("base", 0, self._world.base, 0.0, BASE_THICKNESS, BASE_COLOUR)]
        if bounds := self._world.bounds:
            xs, ys = (bounds.x_min, bounds.x_max), (bounds.y_min, bounds.y_max)
            ends = [(x, y, 0.0) for x in xs for y in ys] + [(x, y, 0.0) for y in ys for x in xs]
            markers.append(draw.lines("bounds", BOUNDS_WIDTH * self._unit, BOUNDS_COLOUR, list(map(draw.point, ends))))
            below = -2 * BASE_THICKNESS * self._unit
            markers.append(self._slab("ground", 0, bounds, below, BASE_THICKNESS, GROUND_COLOUR))
        return markers

    def vis_landing_pads(self) -> list[Marker]:
        return [
            self._slab("pads", number, pad.square, pad.height, PAD_THICKNESS, PAD_COLOUR)
            for number, pad in enumerate(self._world.pads)
        ]

    def vis_true_markers(self) -> list[Marker]:
        markers = []
        for kind, colour in MARKER_COLOURS.items():
            places = {each: at for each, at in self._world.markers.items() if self._settings.marker_type(each) == kind}
            markers.append(self._cubes(kind, MARKER_SIZE, colour, places))
            markers += [
                self._label("ids", each, str(each), at, colour) for each, at in islice(places.items(), MOST_LABELS)
            ]
        return markers

    def vis_detected_markers(self, situation: Situation) -> list[Marker]:
        """Ids of this world come first, so that a flood of other ids cannot push them out."""
        true = {each: situation.reported[each] for each in self._world.markers if each in situation.reported}
        places = true | dict(islice(situation.reported.items(), max(MOST_DETECTED - len(true), 0)))
        return [self._cubes("detected", DETECTED_SIZE, DETECTED_COLOUR, places)]

    def vis_agents(self, situation: Situation) -> list[Marker]:
        uavs = draw.shape_list("uavs", Marker.SPHERE_LIST, UAV_SIZE * self._unit, UAV_COLOUR, [])
        markers = [uavs]
        for node, at in _agents(situation):
            markers.append(self._label("names", node, situation.names[node], at, TEXT_COLOUR))
            if node < len(situation.batteries):
                uavs.points.append(draw.point(at))
                uavs.colors.append(self._uav_colour(float(situation.batteries[node])))
            else:
                markers.append(draw.shape("agv", 0, Marker.CUBE, AGV_SIZE * self._unit, AGV_COLOUR, at))
        return markers

    def vis_los_range(self, situation: Situation) -> list[Marker]:
        diameter = 2 * self._settings.comm_range
        colour = (*RANGE_COLOUR[:3], RANGE_COLOUR[3] / (len(situation.names) - 1))
        return [draw.shape("range", node, Marker.SPHERE, diameter, colour, at) for node, at in _agents(situation)]

    def vis_edges(self, situation: Situation) -> list[Marker]:
        """Between the points from which the nodes link, which are lifted off the floor."""
        anchors = {
            node: draw.point(at) for node, at in enumerate(situation.links.anchors.tolist()) if draw.drawable(at)
        }
        sources, targets = pairs(len(situation.names))
        markers = []
        for status, name in _EDGE_NAMES.items():
            chosen = situation.links.status == status
            links = zip(sources[chosen].tolist(), targets[chosen].tolist(), strict=True)
            ends = [anchors[end] for link in links if link[0] in anchors and link[1] in anchors for end in link]
            markers.append(draw.lines(name, EDGE_WIDTHS[status] * self._unit, EDGE_COLOURS[status], ends))
        return markers

    def vis_battery_levels(self, situation: Situation) -> list[Marker]:
        """A bar plot that stands outside the arena, on its -y side. Change the origin to move it."""
        unit, in_row = self._unit, min(len(situation.batteries), BARS_PER_ROW)
        origin_x = self._area.centre[0] - (in_row - 1) / 2 * BAR_SPACING * unit
        origin_y = self._area.y_min - BAR_GAP_TO_ARENA * unit
        origin_z = 0.0

        markers = []
        for uav, level in enumerate(situation.batteries.tolist()):
            row, column = divmod(uav, BARS_PER_ROW)
            x, y = origin_x + column * BAR_SPACING * unit, origin_y - row * BAR_ROW_SPACING * unit
            charge = self._charge(level)
            for name, part, width, colour in ("tracks", 1, 1.1, BAR_TRACK_COLOUR), ("bars", charge, 1, BAR_COLOUR):
                if part > 0:
                    diameter, height = width * BAR_DIAMETER * unit, max(part, 0.01) * BAR_HEIGHT * unit
                    at = (x, y, origin_z + height / 2)
                    markers.append(draw.shape(name, uav, Marker.CYLINDER, (diameter, diameter, height), colour, at))
            text = f"{situation.names[uav]}\n{self._reading(level)}"
            colour = CRITICAL_TEXT_COLOUR if level < self._settings.critical_battery else TEXT_COLOUR
            at = (x, y - (BAR_DIAMETER + LABEL_HEIGHT) * unit, origin_z)
            markers.append(draw.label("readings", uav, text, LABEL_HEIGHT * unit, colour, at))
        return markers

    def _charge(self, level: float) -> float:
        """From 0 to 1, or NaN. On hardware the scale runs from the critical voltage to a full cell."""
        low, high = (self._settings.critical_battery, FULL_VOLTAGE) if self._settings.hardware else (0.0, 100.0)
        return min(max((level - low) / max(high - low, 1e-3), 0.0), 1.0) if math.isfinite(level) else math.nan

    def _reading(self, level: float) -> str:
        if not abs(level) < 1000:
            return "?"
        return f"{level:.2f}V" if self._settings.hardware else f"{math.floor(level)}%"

    def _uav_colour(self, level: float) -> ColorRGBA:
        brightness = EMPTY_BATTERY_BRIGHTNESS + (1 - EMPTY_BATTERY_BRIGHTNESS) * self._charge(level)
        lit = (*(part * brightness for part in UAV_COLOUR[:3]), UAV_COLOUR[3])
        red, green, blue, alpha = map(float, lit if math.isfinite(level) else UNKNOWN_BATTERY_COLOUR)
        return ColorRGBA(r=red, g=green, b=blue, a=alpha)

    def _slab(self, name: str, number: int, area: Rectangle, z: float, thickness: float, colour: draw.Colour) -> Marker:
        size = (area.x_max - area.x_min, area.y_max - area.y_min, thickness * self._unit)
        return draw.shape(name, number, Marker.CUBE, size, colour, (*area.centre, z))

    def _cubes(self, name: str, size: float, colour: draw.Colour, places: dict[int, Point]) -> Marker:
        points = [draw.point(at) for at in places.values() if draw.drawable(at)]
        return draw.shape_list(name, Marker.CUBE_LIST, size * self._unit, colour, points)

    def _label(self, name: str, number: int, text: str, at: Point, colour: draw.Colour) -> Marker:
        above = (at[0], at[1], at[2] + LABEL_LIFT * self._unit)
        return draw.label(name, number, text, LABEL_HEIGHT * self._unit, colour, above)


def _agents(situation: Situation) -> list[tuple[int, Point]]:
    """The UAVs and the AGV that have a place. The last node is the base."""
    return [
        (node, (x, y, z))
        for node, (x, y, z) in enumerate(situation.positions[:-1].tolist())
        if draw.drawable((x, y, z))
    ]


def _area(world: World) -> Rectangle:
    """The bounds; without any, a rectangle round the base and the markers, at least REFERENCE_WIDTH wide."""
    if world.bounds:
        return world.bounds
    (x, y), reach = world.base.centre, REFERENCE_WIDTH / 2
    xs = [x - reach, x + reach, *(at[0] for at in world.markers.values())]
    ys = [y - reach, y + reach, *(at[1] for at in world.markers.values())]
    return Rectangle(min(xs), min(ys), max(xs), max(ys))
