"""What the referee observed when it made a call.

Times are seconds from time zero, and lengths are metres. The enums' values are the log's text.
"""

from collections.abc import Container
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from icuas26_evaluation.common.codec import Sparse, StrEnum, Variants

Position: TypeAlias = tuple[float, float, float]
_SomeFinding = TypeVar("_SomeFinding", bound="Finding")


class Place(StrEnum):
    """Where a UAV is."""

    UNKNOWN = "unknown"
    AIR = "air"
    BASE = "base"
    PAD = "pad"
    GROUND = "ground"
    """At rest on the floor or on an obstacle, outside the base."""
    WRECK = "wreck"


class Grade(StrEnum):
    """What an encounter with an obstacle came to, from the least to the worst."""

    CLOSE_PASS = "close pass"
    TOUCH = "touch"
    CRASH = "crash"


class Change(StrEnum):
    """What a person did to a call."""

    REMOVED = "removed"
    ADDED = "added"
    EDITED = "edited"


class DetectionMethod(StrEnum):
    """How a contact was found."""

    PROXIMITY = "proximity"
    """The UAV's centre came within the collision radius of an obstacle."""
    GLITCH = "glitch"
    """Its position jumped to the origin, as a simulated wreck's does."""
    HULL = "hull"
    """Its hull was compared with the obstacle."""
    FLOOR = "floor"
    """Its hull was compared with the floor."""


class LinkCause(StrEnum):
    """Why two nodes have no link."""

    RANGE = "range"
    OBSTACLE = "obstacle"
    SILENCE = "silence"


class CollisionCause(StrEnum):
    """Why an X1 has its grade, or why an X2 was called."""

    HULL_CLEAR = "the hull stayed clear"
    HULL_TOUCHED = "the hull met the obstacle"
    NO_MESH = "without a mesh, a touch cannot be ruled out"
    THROUGH_SURFACE = "its path led through a surface"
    GLITCH = "its position keeps jumping to the origin"
    WRECKED = "the UAV was wrecked in this meeting"
    """The X1 is a crash only because of the X2 beside it."""
    FLIP = "flip"
    FALL = "fall"
    TUMBLED = "tumbled"


class InterruptionCause(StrEnum):
    """Why judging had a gap, or why the simulator ended the run."""

    EVALUATOR_RESTARTED = "the edge evaluator restarted"
    NO_ANSWER = "no answer in time"
    TIME_WENT_BACK = "its time went back"


@dataclass(frozen=True)
class Finding(Sparse, Variants):
    """One observation behind a call: who, when, where, and what was compared with what.

    The subclasses add what is particular to a link, an obstacle, a landing and so on.
    """

    time: float
    agent: str | None = None
    position: Position | None = None
    quantity: str | None = None
    """A label for people, such as `height`."""
    measured: float | None = None
    threshold: float | None = None
    unit: str | None = None

    def measuring(
        self: _SomeFinding, quantity: str, measured: float, threshold: float | None, unit: str
    ) -> _SomeFinding:
        """A copy that holds this measurement."""
        return replace(self, quantity=quantity, measured=measured, threshold=threshold, unit=unit)

    def nulls(self) -> tuple[str, ...]:
        who = ("position",) if self.agent else ()
        measurement = ("measured", "threshold") if self.quantity else ()
        return (*who, *measurement)

    @staticmethod
    def variant_with(keys: Container[str]) -> type["Finding"]:
        return next((variant for key, variant in _VARIANTS.items() if key in keys), Finding)

    if not TYPE_CHECKING:  # our own code must ask which subclass it has

        def __getattr__(self, name):
            """A user's program may read any of the log's keys from any finding, and gets None."""
            if name not in _KEYS:
                raise AttributeError(f"a finding has no {name}")


@dataclass(frozen=True, kw_only=True)
class LinkFinding(Finding):
    """A link's length. The position is its middle, or the point where an obstacle cuts it."""

    link: tuple[str, str]
    ends: tuple[Position, Position] | None = None
    cause: LinkCause | None = None
    """None for a link that works."""


@dataclass(frozen=True, kw_only=True)
class ObstacleFinding(Finding):
    """How near an obstacle the UAV's centre came or, by the method HULL, its hull."""

    method: DetectionMethod
    voxel_distance: float | None = None
    mesh_distance: float | None = None
    nearest: Position | None = None
    """The obstacle's nearest point."""

    def nulls(self) -> tuple[str, ...]:
        if self.method is DetectionMethod.PROXIMITY:
            return (*super().nulls(), "voxel_distance", "mesh_distance", "nearest")
        return super().nulls()


@dataclass(frozen=True, kw_only=True)
class GlitchFinding(Finding):
    """How often the UAV's position jumped to the origin."""

    method: DetectionMethod = DetectionMethod.GLITCH
    first_jump_at: float


@dataclass(frozen=True, kw_only=True)
class GroundFinding(Finding):
    """A landing outside the base and the pads or, by the method FLOOR, a touch of the floor."""

    method: DetectionMethod | None = None
    outside_base_by: float


@dataclass(frozen=True, kw_only=True)
class PadFinding(Finding):
    """A landing on the pad whose centre is `pad`."""

    pad: Position


@dataclass(frozen=True, kw_only=True)
class PairFinding(Finding):
    """How near the UAV came to the `other`, which was at `nearest`."""

    nearest: Position | None = None
    other: str


@dataclass(frozen=True, kw_only=True)
class MarkerFinding(Finding):
    """A report of a marker whose true position is `nearest`."""

    nearest: Position


@dataclass(frozen=True, kw_only=True)
class PlaceFinding(Finding):
    """Where a UAV was after `mission_done`."""

    place: Place


@dataclass(frozen=True, kw_only=True)
class MessageFinding(Finding):
    """What a message held."""

    received: str


_VARIANTS: dict[str, type[Finding]] = {
    "link": LinkFinding,
    "first_jump_at": GlitchFinding,
    "outside_base_by": GroundFinding,
    "method": ObstacleFinding,
    "pad": PadFinding,
    "other": PairFinding,
    "nearest": MarkerFinding,
    "place": PlaceFinding,
    "received": MessageFinding,
}
"""The first of these keys that a stored finding has tells its class."""
_KEYS = {field.name for variant in _VARIANTS.values() for field in fields(variant)}


@dataclass(frozen=True)
class Evidence(Sparse):
    """The findings of one event, and what they have in common."""

    findings: tuple[Finding, ...] = ()
    cause: LinkCause | CollisionCause | InterruptionCause | None = None
    cut_off: tuple[str, ...] = ()
    """The nodes that cannot reach the base."""
    components: tuple[tuple[str, ...], ...] = ()
    fiedler: float | None = None
    outage: float | None = None
    mission_done_at: float | None = None
    grade: Grade | None = None
    """Of an X1. One without it, as one added by hand, is a crash."""
    ruling: Change | None = None
    """Set on an event that a person added or edited."""

    def nulls(self) -> tuple[str, ...]:
        return () if self.ruling else ("findings",)
