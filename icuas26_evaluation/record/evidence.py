"""What the referee observed when it made a call. Times are seconds from time zero, and lengths are metres."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from icuas26_evaluation.common.codec import Sparse, StrEnum

Position: TypeAlias = tuple[float, float, float]
WRECKED = "the UAV was wrecked in this meeting"
"""The cause of an X1 that is a crash only by the X2 beside it."""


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
    """What a meeting with an obstacle came to, from the least to the worst."""

    CLOSE_PASS = "close pass"
    TOUCH = "touch"
    CRASH = "crash"


class Change(StrEnum):
    """What a person did to a call."""

    REMOVED = "removed"
    ADDED = "added"
    EDITED = "edited"


@dataclass(frozen=True)
class Finding(Sparse):
    """One observation behind a call: who, when, where, and what was compared with what."""

    time: float
    agent: str | None = None
    position: Position | None = None
    quantity: str | None = None
    measured: float | None = None
    threshold: float | None = None
    unit: str | None = None
    link: tuple[str, str] | None = None
    ends: tuple[Position, Position] | None = None
    cause: str | None = None
    method: str | None = None
    voxel_distance: float | None = None
    mesh_distance: float | None = None
    nearest: Position | None = None
    other: str | None = None
    place: Place | None = None
    pad: Position | None = None
    outside_base_by: float | None = None
    first_jump_at: float | None = None
    received: str | None = None

    def measuring(self, quantity: str, measured: float, threshold: float | None, unit: str) -> "Finding":
        """A copy that holds this measurement."""
        return replace(self, quantity=quantity, measured=measured, threshold=threshold, unit=unit)

    def nulls(self) -> tuple[str, ...]:
        who = ("position",) if self.agent else ()
        measurement = ("measured", "threshold") if self.quantity else ()
        distances = ("voxel_distance", "mesh_distance", "nearest") if self.method == "proximity" else ()
        return (*who, *measurement, *distances)


@dataclass(frozen=True)
class Evidence(Sparse):
    """The findings of one event, and what they have in common."""

    findings: tuple[Finding, ...] = ()
    cause: str | None = None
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
