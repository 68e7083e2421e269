"""What RViz shows. Every colour and size is at the top of this file."""

import math
import textwrap
import time
import unicodedata
from collections.abc import Callable
from itertools import islice
from typing import TypeVar

from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.links import LOWEST_ANCHOR, LinkState, pairs
from icuas26_evaluation.nodes.display import visualization_shapes as draw
from icuas26_evaluation.nodes.display.scoreboard import RECALL, Line, Scoreboard
from icuas26_evaluation.nodes.display.secrecy import public_links, public_reports
from icuas26_evaluation.nodes.display.secret_shapes import ShapesInFiles, ShapesOnTopics
from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.nodes.safety_link import FLUSH_TIMEOUT
from icuas26_evaluation.record.events import Tone
from icuas26_evaluation.record.evidence import Grade
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.settings.schema import FULL_VOLTAGE, Settings
from icuas26_evaluation.world.model import Rectangle, World

# Colours: red, green, blue and opacity, each from 0 to 1.
UAV_COLOUR = (1.0, 1.0, 1.0, 1.0)
EMPTY_BATTERY_BRIGHTNESS = 0.25
UNKNOWN_BATTERY_COLOUR = (0.7, 0.55, 0.9, 1.0)
WRECK_COLOUR = (1.0, 0.1, 0.1, 1.0)
GRADE_COLOURS = {
    Grade.CLOSE_PASS: (0.4, 0.9, 1.0, 1.0),
    Grade.TOUCH: (1.0, 0.3, 0.9, 1.0),
    Grade.CRASH: WRECK_COLOUR,
}
AGV_COLOUR = (0.2, 0.6, 1.0, 1.0)
BASE_COLOUR = (1.0, 0.0, 0.0, 0.8)
PAD_COLOUR = (1.0, 1.0, 0.0, 1.0)
MARKER_COLOURS = {
    "target": (1.0, 0.0, 0.0, 1.0),
    "landing": (1.0, 1.0, 0.0, 1.0),
    "decoy": (1.0, 0.5, 0.0, 1.0),
}
ID_COLOUR = (1.0, 1.0, 1.0, 1.0)
DETECTED_COLOUR = (0.0, 1.0, 0.0, 0.7)
EDGE_COLOURS = {
    LinkState.VALID: (0.0, 1.0, 0.0, 1.0),
    LinkState.OUT_OF_RANGE: (1.0, 0.55, 0.0, 0.7),
    LinkState.OBSTRUCTED: (1.0, 0.0, 0.0, 0.7),
}
RANGE_COLOUR = (1.0, 1.0, 0.0, 0.15)  # the agents share the opacity, as their spheres overlap
BAR_COLOUR = (1.0, 1.0, 1.0, 1.0)
BAR_TRACK_COLOUR = (1.0, 1.0, 1.0, 0.15)
TEXT_COLOUR = (1.0, 1.0, 1.0, 1.0)
CRITICAL_TEXT_COLOUR = (1.0, 0.3, 0.3, 1.0)
SCOREBOARD_COLOURS = {
    Tone.PLAIN: TEXT_COLOUR,
    Tone.GOOD: (0.3, 1.0, 0.4, 1.0),
    Tone.WARN: (1.0, 0.7, 0.1, 1.0),
    Tone.BAD: CRITICAL_TEXT_COLOUR,
}
RECALL_COLOUR = (1.0, 0.15, 0.15, 1.0)
EVENT_COLOUR = (0.8, 0.83, 0.88, 1.0)
OBSTACLE_COLOUR = (0.55, 0.63, 0.78, 0.55)  # see-through, since markers sit on obstacles
GROUND_COLOUR = (0.2, 0.22, 0.26, 1.0)
BOUNDS_COLOUR = (0.6, 0.65, 0.7, 1.0)

# Sizes: metres in an arena REFERENCE_WIDTH wide. They grow and shrink with the arena.
REFERENCE_WIDTH = 20.0
UAV_SIZE = 0.35
AGV_SIZE = 0.4
MARKER_SIZE = 0.25
DETECTED_SIZE = 0.33
CONTACT_SIZE = 0.2
BASE_THICKNESS = 0.04
PAD_THICKNESS = 0.04
EDGE_WIDTHS = {LinkState.VALID: 0.05, LinkState.OUT_OF_RANGE: 0.025, LinkState.OBSTRUCTED: 0.025}
BOUNDS_WIDTH = 0.05
LABEL_HEIGHT = 0.5
LABEL_LIFT = 0.7
ID_HEIGHT = 0.7
ID_OFFSET = (-0.8, 1.6)  # in y and z: towards the viewer, and so out of the marker's obstacle
BAR_HEIGHT = 2.0
BAR_DIAMETER = 0.5
BAR_SPACING = 2.0
BAR_ROW_SPACING = 4.0
BAR_GAP_TO_ARENA = 2.5
BARS_PER_ROW = 10
SCOREBOARD_GAP_TO_ARENA = 9.5  # to its middle
SCOREBOARD_TOP = 10.5
SCOREBOARD_WIDTH = 13.0
HEADLINE_HEIGHT = 1.5
STANDING_HEIGHT = 0.85
EVENT_HEIGHT = 0.62
RECALL_HEIGHT = 2.8
RECALL_LIFT = 10.5  # up the screen, from the arena's middle
VIEW_DISTANCE = 36.0
VIEW_OFFSET = (6.3, -2.5)  # from the arena's middle, to take in the scoreboard and the bars

MOST_TRIANGLES = 15_000
MOST_LABELS = 100
MOST_CONTACTS = 30
MOST_STACKED_NAMES = 6
SCOREBOARD_LIFETIME = 10  # seconds; a referee that was killed leaves no "VALID so far" behind
REPEAT_INTERVAL = 1.5  # seconds; the arena is sent again, since RViz's Reset button erases it

NAMESPACE = "/visualization"
_CHANGING_TOPICS = (
    "agents", "edges", "los_range", "detected_markers", "battery_levels", "contacts", "scoreboard",
)  # fmt: skip
_EDGE_NAMES = {
    LinkState.VALID: "connected",
    LinkState.OUT_OF_RANGE: "out_of_range",
    LinkState.OBSTRUCTED: "obstructed",
}
_GLYPH_WIDTH = 0.47  # of its height, on average
_NAME_GLYPH_WIDTH = 0.65  # with room for capitals
_LINE_PITCH = 1.25
_MOST_ROWS = 2  # of the team's name, or of an event
_LISTS = (Marker.LINE_LIST, Marker.CUBE_LIST, Marker.SPHERE_LIST, Marker.TRIANGLE_LIST)
_State = TypeVar("_State")


class VisualizationManager:
    """Publishes one MarkerArray a topic, and sends none that nobody subscribes to."""

    def __init__(self, node: Node, world: World, settings: Settings) -> None:
        self._world, self._settings = world, settings
        self._area = _area(world)
        width, depth = self._area.x_max - self._area.x_min, self._area.y_max - self._area.y_min
        self._unit = max(width, depth) / REFERENCE_WIDTH
        self._secrets: ShapesOnTopics | ShapesInFiles
        self._secrets = ShapesOnTopics() if settings.remote_rviz else ShapesInFiles()
        static = {
            "base": self.vis_base(),
            "landing_pads": self.vis_landing_pads(),
            "true_markers": self.vis_true_markers(),
            "obstacles": self.vis_obstacles(),
        }
        self._static = {
            topic: serialize_message(MarkerArray(markers=_visible(markers)))
            for topic, markers in static.items()
        }
        self._publishers = {
            topic: node.create_publisher(MarkerArray, f"{NAMESPACE}/{topic}", qos)
            for topics, qos in ((static, latched()), (_CHANGING_TOPICS, 1))
            for topic in topics
        }
        self._sent_at = dict.fromkeys(self._static, -math.inf)
        self._shown: dict[str, set[tuple[str, int]]] = {topic: set() for topic in self._publishers}

    @property
    def view(self) -> tuple[tuple[float, float], float]:
        """The point of the ground to look at, and from how far, to see all that is drawn."""
        (x, y), unit = map(float, self._area.centre), float(self._unit)
        return (x + VIEW_OFFSET[0] * unit, y + VIEW_OFFSET[1] * unit), VIEW_DISTANCE * unit

    @property
    def watched(self) -> bool:
        """Whether anybody subscribes."""
        return any(publisher.get_subscription_count() for publisher in self._publishers.values())

    def update(self, situation: Situation) -> None:
        """Draw what moves."""
        self._publish("agents", self.vis_agents, situation)
        self._publish("edges", self.vis_edges, situation)
        self._publish("los_range", self.vis_los_range, situation)
        self._publish("detected_markers", self.vis_detected_markers, situation)

    def show_arena(self) -> None:
        """Send what stands still, unless that was done a moment ago."""
        now = time.monotonic()
        for topic, message in self._static.items():
            is_due = now - self._sent_at[topic] >= REPEAT_INTERVAL
            if is_due and self._publishers[topic].get_subscription_count():
                self._sent_at[topic] = now
                self._publishers[topic].publish(message)

    def show_batteries(self, situation: Situation) -> None:
        """Draw the bars. `update` leaves them out: they are many, and change slowly."""
        self._publish("battery_levels", self.vis_battery_levels, situation)

    def show_scoreboard(self, board: Scoreboard) -> None:
        """Draw the scoreboard, and the places of its crashes and touches."""
        self._publish("contacts", self.vis_contacts, board)
        self._publish("scoreboard", self.vis_scoreboard, board)

    def close(self) -> None:
        """See the last scoreboard out, and remove the mesh files. RViz keeps what it has."""
        self._publishers["scoreboard"].wait_for_all_acked(FLUSH_TIMEOUT)
        self._secrets.close()

    def _publish(self, topic: str, build: Callable[[_State], list[Marker]], state: _State) -> None:
        """A marker that is gone is deleted in every message, since a slow RViz skips some."""
        if not self._publishers[topic].get_subscription_count():
            return
        markers = _visible(build(state))
        drawn = {(marker.ns, marker.id) for marker in markers}
        gone = [
            Marker(ns=ns, id=number, action=Marker.DELETE)
            for ns, number in self._shown[topic] - drawn
        ]
        self._shown[topic] |= drawn
        self._publishers[topic].publish(MarkerArray(markers=markers + gone))

    def vis_obstacles(self) -> list[Marker]:
        """Secret, since the pads' shelves are among them."""
        triangles = draw.obstacle_triangles(self._world, MOST_TRIANGLES)
        return self._secrets.surface("obstacles", triangles, OBSTACLE_COLOUR)

    def vis_base(self) -> list[Marker]:
        """The charging area, the bounds and the ground."""
        markers = [self._slab("base", self._world.base, 0.0, BASE_COLOUR)]
        if bounds := self._world.bounds:
            xs, ys = (bounds.x_min, bounds.x_max), (bounds.y_min, bounds.y_max)
            ends = [(x, y, 0.0) for x in xs for y in ys] + [(x, y, 0.0) for y in ys for x in xs]
            width = BOUNDS_WIDTH * self._unit
            markers.append(draw.lines("bounds", width, BOUNDS_COLOUR, list(map(draw.point, ends))))
            below = -2 * BASE_THICKNESS * self._unit
            markers.append(self._slab("ground", bounds, below, GROUND_COLOUR))
        return markers

    def vis_landing_pads(self) -> list[Marker]:
        """Secret."""
        boxes = [
            (pad.centre, self._slab_size(pad.square, PAD_THICKNESS)) for pad in self._world.pads
        ]
        return self._secrets.slabs("pads", boxes, PAD_COLOUR)

    def vis_true_markers(self) -> list[Marker]:
        """Secret, and so are their ids."""
        markers, by_kind = [], {}
        for kind, colour in MARKER_COLOURS.items():
            places = {
                marker_id: at
                for marker_id, at in self._world.markers.items()
                if self._settings.marker_type(marker_id) == kind
            }
            by_kind[kind] = [self._id(*marker) for marker in islice(places.items(), MOST_LABELS)]
            size = MARKER_SIZE * self._unit
            markers += self._secrets.cubes(kind, list(places.values()), size, colour)
        _stacked([label for labels in by_kind.values() for label in labels], *self.view)
        for kind, labels in by_kind.items():
            ids = {int(label.text): _place_of(label) for label in labels}
            markers += self._secrets.ids(kind, ids, ID_HEIGHT * self._unit, ID_COLOUR)
        return markers

    def vis_detected_markers(self, situation: Situation) -> list[Marker]:
        """The team's last report of each id."""
        places = public_reports(situation.reported).values()
        return [draw.cubes("detected", DETECTED_SIZE * self._unit, DETECTED_COLOUR, places)]

    def vis_agents(self, situation: Situation) -> list[Marker]:
        """The UAVs, the wrecks and the AGV, with their names."""
        uav_size, agv_size = UAV_SIZE * self._unit, AGV_SIZE * self._unit
        uavs = draw.shape_list("uavs", Marker.SPHERE_LIST, uav_size, UAV_COLOUR, [])
        markers, names = [uavs], []
        for node, at in _agents(situation):
            name = situation.names[node]
            if name in situation.wrecks:
                names.append(self._name(node, f"{name} CRASHED", at, CRITICAL_TEXT_COLOUR))
                markers.append(
                    draw.shape("wrecks", node, Marker.SPHERE, uav_size, WRECK_COLOUR, at)
                )
                continue
            names.append(self._name(node, name, at, TEXT_COLOUR))
            if node < len(situation.batteries):
                uavs.points.append(draw.point(at))
                uavs.colors.append(self._uav_colour(float(situation.batteries[node])))
            else:
                markers.append(draw.shape("agv", 0, Marker.CUBE, agv_size, AGV_COLOUR, at))
        return markers + _stacked(names, *self.view)

    def vis_contacts(self, board: Scoreboard) -> list[Marker]:
        """A dot at each crash, touch and X1. Its grade is below it, clear of the UAV's name."""
        places = [(grade, at) for grade, at in board.standing.places if draw.drawable(at)]
        size, height = CONTACT_SIZE * self._unit, LABEL_HEIGHT * self._unit
        markers = []
        for number, (grade, (x, y, z)) in enumerate(places[:MOST_CONTACTS]):
            colour, below = GRADE_COLOURS[grade], (x, y - height, z)
            markers.append(draw.shape("contacts", number, Marker.SPHERE, size, colour, (x, y, z)))
            markers.append(draw.label("grades", number, grade.value, height, colour, below))
        return markers

    def vis_los_range(self, situation: Situation) -> list[Marker]:
        """How far each agent's links reach."""
        diameter = 2 * self._settings.comm_range
        colour = (*RANGE_COLOUR[:3], RANGE_COLOUR[3] / (len(situation.names) - 1))
        return [
            draw.shape("range", node, Marker.SPHERE, diameter, colour, at)
            for node, at in _agents(situation)
        ]

    def vis_edges(self, situation: Situation) -> list[Marker]:
        """A line for each pair of nodes, coloured by its state."""
        ends_of_links = public_links(situation.positions, situation.links).anchors.tolist()
        anchors = {
            node: draw.point(at) for node, at in enumerate(ends_of_links) if draw.drawable(at)
        }
        sources, targets = pairs(len(situation.names))
        markers = []
        for status, name in _EDGE_NAMES.items():
            chosen = situation.links.status == status
            links = zip(sources[chosen].tolist(), targets[chosen].tolist(), strict=True)
            ends = [anchors[end] for link in links if anchors.keys() >= set(link) for end in link]
            width = EDGE_WIDTHS[status] * self._unit
            markers.append(draw.lines(name, width, EDGE_COLOURS[status], ends))
        return markers

    def vis_battery_levels(self, situation: Situation) -> list[Marker]:
        """A bar plot outside the arena, on its -y side. Change the origin to move it."""
        unit, in_row = self._unit, min(len(situation.batteries), BARS_PER_ROW)
        origin_x = self._area.centre[0] - (in_row - 1) / 2 * BAR_SPACING * unit
        origin_y = self._area.y_min - BAR_GAP_TO_ARENA * unit
        origin_z = 0.0

        markers = []
        for uav, level in enumerate(situation.batteries.tolist()):
            row, column = divmod(uav, BARS_PER_ROW)
            x, y = origin_x + column * BAR_SPACING * unit, origin_y - row * BAR_ROW_SPACING * unit
            foot = (x, y, origin_z)
            markers.append(self._bar("tracks", uav, 1.0, 1.1, BAR_TRACK_COLOUR, foot))
            if (charge := self._charge(level)) > 0:
                markers.append(self._bar("bars", uav, charge, 1.0, BAR_COLOUR, foot))
            text = f"{situation.names[uav]}\n{self._reading(level)}"
            is_low = level < self._settings.critical_battery
            colour = CRITICAL_TEXT_COLOUR if is_low else TEXT_COLOUR
            at = (x, y - (BAR_DIAMETER + LABEL_HEIGHT) * unit, origin_z)
            markers.append(draw.label("readings", uav, text, LABEL_HEIGHT * unit, colour, at))
        return markers

    def vis_scoreboard(self, board: Scoreboard) -> list[Marker]:
        """A column of text outside the arena, on its +x side. Change the origin to move it."""
        origin_x = self._area.x_max + SCOREBOARD_GAP_TO_ARENA * self._unit
        origin_y = self._area.centre[1]

        headlines = (Line(board.team), Line(board.clock), board.verdict)
        details = (Line(board.standing.reason, board.verdict.tone), *board.alerts, board.network)
        kinds = (headlines, HEADLINE_HEIGHT, _MOST_ROWS), (details, STANDING_HEIGHT, None)
        blocks = [
            (_rows(line.text, height, most), height, SCOREBOARD_COLOURS[line.tone])
            for lines, height, most in kinds
            for line in lines
        ]
        newest_first, indent = reversed(board.events), " " * 9
        events = [
            row for event in newest_first for row in _rows(event, EVENT_HEIGHT, _MOST_ROWS, indent)
        ]
        blocks.append((events, EVENT_HEIGHT, EVENT_COLOUR))

        markers, top = [], SCOREBOARD_TOP
        for number, (rows, height, colour) in enumerate(blocks):
            depth = len(rows) * height * _LINE_PITCH
            _, up_y, up_z = ((top - depth / 2) * self._unit * part for part in draw.SCREEN_UP)
            if rows:
                text, at = "\n".join(rows), (origin_x, origin_y + up_y, up_z)
                markers.append(
                    draw.label("scoreboard", number, text, height * self._unit, colour, at)
                )
            top -= depth
        if board.recall:
            (x, y), height = self._area.centre, RECALL_HEIGHT * self._unit
            _, up_y, up_z = (RECALL_LIFT * self._unit * part for part in draw.SCREEN_UP)
            markers.append(
                draw.label("recall", 0, RECALL, height, RECALL_COLOUR, (x, y + up_y, up_z))
            )
        for marker in () if board.standing.final else markers:
            marker.lifetime.sec = SCOREBOARD_LIFETIME
        return markers

    def _bar(
        self, name: str, uav: int, charge: float, widening: float, colour: draw.Colour, foot: Point
    ) -> Marker:
        diameter = widening * BAR_DIAMETER * self._unit
        height = max(charge, 0.01) * BAR_HEIGHT * self._unit
        centre = (foot[0], foot[1], foot[2] + height / 2)
        return draw.shape(name, uav, Marker.CYLINDER, (diameter, diameter, height), colour, centre)

    def _charge(self, level: float) -> float:
        """From 0 to 1, or NaN. On hardware that is from the critical voltage to a full cell."""
        if not math.isfinite(level):
            return math.nan
        volts = self._settings.critical_battery, FULL_VOLTAGE
        low, high = volts if self._settings.hardware else (0.0, 100.0)
        return min(max((level - low) / max(high - low, 1e-3), 0.0), 1.0)

    def _reading(self, level: float) -> str:
        if not abs(level) < 1000:
            return "?"
        return f"{level:.2f}V" if self._settings.hardware else f"{math.floor(level)}%"

    def _uav_colour(self, level: float) -> ColorRGBA:
        brightness = EMPTY_BATTERY_BRIGHTNESS + (1 - EMPTY_BATTERY_BRIGHTNESS) * self._charge(level)
        lit = (*(part * brightness for part in UAV_COLOUR[:3]), UAV_COLOUR[3])
        red, green, blue, alpha = map(
            float, lit if math.isfinite(level) else UNKNOWN_BATTERY_COLOUR
        )
        return ColorRGBA(r=red, g=green, b=blue, a=alpha)

    def _slab(self, name: str, area: Rectangle, z: float, colour: draw.Colour) -> Marker:
        size = self._slab_size(area, BASE_THICKNESS)
        return draw.shape(name, 0, Marker.CUBE, size, colour, (*area.centre, z))

    def _slab_size(self, area: Rectangle, thickness: float) -> Point:
        return area.x_max - area.x_min, area.y_max - area.y_min, thickness * self._unit

    def _id(self, number: int, at: Point) -> Marker:
        in_front = at[0], at[1] + ID_OFFSET[0] * self._unit, at[2] + ID_OFFSET[1] * self._unit
        return draw.label("ids", 0, str(number), ID_HEIGHT * self._unit, ID_COLOUR, in_front)

    def _name(self, number: int, text: str, at: Point, colour: draw.Colour) -> Marker:
        above_links = at[0], at[1], max(at[2], LOWEST_ANCHOR) + LABEL_LIFT * self._unit
        return draw.label("names", number, text, LABEL_HEIGHT * self._unit, colour, above_links)


def _rows(text: str, height: float, most: int | None, indent: str = "") -> list[str]:
    """The text wrapped to the scoreboard's width, in the letters that RViz has."""
    decomposed = unicodedata.normalize("NFKD", text)
    letters = (letter for letter in decomposed if not unicodedata.combining(letter))
    plain = "".join(letters).encode("ascii", "replace").decode()
    columns = round(SCOREBOARD_WIDTH / (height * _GLYPH_WIDTH))
    return textwrap.wrap(
        plain, columns, subsequent_indent=indent, max_lines=most, placeholder="..."
    )


def _place_of(marker: Marker) -> Point:
    return marker.pose.position.x, marker.pose.position.y, marker.pose.position.z


def _stacked(labels: list[Marker], focus: tuple[float, float], distance: float) -> list[Marker]:
    """Raises each clear of those below it in this view, and gives those that found room."""
    _, up_y, up_z = draw.SCREEN_UP

    def on_screen(label: Marker) -> tuple[float, float, float]:
        """Up and to the right, as slopes from the eye, and the depth that they are slopes of."""
        x, y, z = _place_of(label)
        depth = max(distance + (y - focus[1]) * up_z - z * up_y, distance / 10)
        return ((y - focus[1]) * up_y + z * up_z) / depth, (x - focus[0]) / depth, depth

    placed: list[tuple[float, float, float, Marker]] = []
    for label in sorted(labels, key=on_screen):
        own, middle, depth = on_screen(label)
        at, height = label.pose.position, label.scale.z / depth
        half_width = len(label.text) * height * _NAME_GLYPH_WIDTH / 2
        tops = [top for other, half, top, _ in placed if abs(other - middle) < half + half_width]
        lift = max([own, *tops]) - own
        if lift < (MOST_STACKED_NAMES - 0.5) * height:
            at.y, at.z = at.y + lift * depth * up_y, at.z + lift * depth * up_z
            placed.append((middle, half_width, own + lift + height, label))
    return [label for *_, label in placed]


def _visible(markers: list[Marker]) -> list[Marker]:
    """RViz takes an empty list for an error."""
    return [marker for marker in markers if marker.points or marker.type not in _LISTS]


def _agents(situation: Situation) -> list[tuple[int, Point]]:
    """The UAVs and the AGV that have a place. The last node is the base."""
    return [
        (node, (x, y, z))
        for node, (x, y, z) in enumerate(situation.positions[:-1].tolist())
        if draw.drawable((x, y, z))
    ]


def _area(world: World) -> Rectangle:
    """The bounds, or a square round the base. A fit to the markers would give them away."""
    (x, y), reach = world.base.centre, REFERENCE_WIDTH / 2
    return world.bounds or Rectangle(x - reach, y - reach, x + reach, y + reach)
