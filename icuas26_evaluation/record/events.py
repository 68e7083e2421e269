"""The table of events. The logger, the verdict, the text parser, the report and the docs use it."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from string import Formatter
from typing import Any

from icuas26_evaluation.common.codec import MalformedError, Sparse, StrEnum
from icuas26_evaluation.record.evidence import Evidence


class Effect(Enum):
    """What an event does to the run."""

    NONE = auto()
    VOIDS = auto()
    VOIDS_IN_SIMULATION = auto()
    GRADED = auto()
    """The grade in its evidence decides."""
    DEDUCTS = auto()
    """It counts as a touch by its `agents`, and the verdict words it as one."""
    ENDS = auto()


class Tone(StrEnum):
    """How an event is shown. One that voids the run is shown as bad, whatever its row says."""

    PLAIN = "plain"
    GOOD = "good"
    WARN = "warn"
    BAD = "bad"


_TYPES = {
    "A": "aruco",
    "B": "base",
    "C": "connectivity",
    "E": "bounds",
    "M": "mission",
    "T": "battery",
    "W": "warning",
    "X": "collision",
}
"""An event's `type` in the JSON log, by the letter of its code. A new letter needs a line here."""
_MARKER_TYPES = {"A1": "target", "A2": "landing", "A3": "decoy"}
_FOUND = " marker ID {aruco_id:d} found at {position}. Distance from GT: {distance:.3f}."
_FOUND_KEYS = "aruco_id marker_type distance"
_NOT_IN_WORLD = "There is no Aruco ID {aruco_id:d} in this world."
_UNDERSCORES = "_" * 22


class Kind(Enum):
    """A row: code, message, further JSON keys, tone, effect, and the effect's ground in words.

    A placeholder for a number has a format, such as `:d` or `:.1f`, by which it is also read back.
    """

    BIFURCATION = "C1", "Network has disconnected. Info: Network bifurcation."
    DISCONNECTED = "C2", "Network has disconnected. Info: {names} disconnected.", "agents"
    RECONNECTED = "C3", "Network has reconnected.", "", Tone.GOOD
    OUTAGE_TIMEOUT = (
        "C4", "Network disconnected for {seconds:g}s. Force-terminating mission.", "",
        Tone.WARN, Effect.ENDS, "ended by a long outage",
    )  # fmt: skip
    ENTERED_BASE = "B1", "UAVs {agents} entered the base.", "agents", Tone.PLAIN
    LEFT_BASE = "B2", "UAVs {agents} left the base.", "agents", Tone.PLAIN
    LANDED_OUTSIDE = (
        "B3", "UAVs {agents} landed outside the charging area and landing pads.", "agents",
        Tone.WARN, Effect.VOIDS, "landing outside the base and the pads",
    )  # fmt: skip
    LANDED_ON_PAD = (
        "B4", "UAV {uav} landed on landing platform (marker ID {platform_marker_id}).",
        "agents platform_marker_id", Tone.PLAIN,
    )  # fmt: skip
    ENTERED_BOUNDS = "E1", "UAVs {agents} has entered the environment bounds.", "agents", Tone.PLAIN
    LEFT_BOUNDS = (
        "E2", "UAVs {agents} has left the environment bounds.", "agents",
        Tone.WARN, Effect.VOIDS, "flight out of bounds",
    )  # fmt: skip
    TARGET_FOUND = "A1", "Target" + _FOUND, _FOUND_KEYS, Tone.GOOD
    LANDING_MARKER_FOUND = "A2", "Landing platform" + _FOUND, _FOUND_KEYS, Tone.PLAIN
    DECOY_FOUND = "A3", "Decoy" + _FOUND, _FOUND_KEYS, Tone.PLAIN
    NO_SUCH_MARKER = (
        "A4", "Aruco ID {aruco_id:d} found at {position}. " + _NOT_IN_WORLD, "aruco_id",
    )  # fmt: skip
    COLLISION = (
        "X1", "UAVs {agents} have collided with an obstacle.", "agents",
        Tone.WARN, Effect.GRADED, "crash",
    )  # fmt: skip
    CRASHED = "X2", "UAVs {agents} have crashed.", "agents", Tone.WARN, Effect.VOIDS, "crash"
    UAVS_TOUCHED = (
        "X3", "UAVs {agents} have touched each other.", "agents",
        Tone.WARN, Effect.DEDUCTS, "touch",
    )  # fmt: skip
    LOW_BATTERY = (
        "T1", "UAVs {agents} have breached the minimum battery threshold.", "agents",
        Tone.WARN, Effect.VOIDS_IN_SIMULATION, "battery below the minimum",
    )  # fmt: skip
    MISSION_TIMEOUT = (
        "M1", _UNDERSCORES + "Mission timeout ({minutes:g}m) - Log terminated" + _UNDERSCORES, "",
        Tone.WARN, Effect.ENDS, "timed out",
    )  # fmt: skip
    MISSION_COMPLETE = (
        "M2", "Mission done received, all UAVs in base, ending run.", "",
        Tone.GOOD, Effect.ENDS, "mission complete",
    )  # fmt: skip
    MISSION_PENDING = "M3", "Mission done received, all UAVs not in base", "", Tone.PLAIN
    NO_TAKE_OFF = (
        "M4", "No UAV took off in {seconds:g}s, ending run.", "",
        Tone.WARN, Effect.ENDS, "nothing took off",
    )  # fmt: skip
    SIMULATOR_DEAD = (
        "M5", "The simulator has stood still for {seconds:g}s, ending run.", "",
        Tone.WARN, Effect.ENDS, "ended by the simulator",
    )  # fmt: skip
    SIMULATOR_RESTARTED = "M5", "The simulator has restarted, ending run.", *SIMULATOR_DEAD[2:]
    POSE_TIMEOUT = "W1", "{agent}: Pose timeout ({seconds:.1f}s)"
    IMAGE_TIMEOUT = "W1", "{uav}: Image timeout ({seconds:.1f}s)"
    TOO_FAST = "W1", "{uav}: Velocity exceeded ({speed:.2f} m/s)"
    TOO_CLOSE = "W1", "{uav}: Proximity warning ({distance:.2f} m from {other})"
    BAD_POSE = "W1", "{agent}: Non-finite or absurd pose dropped"
    BAD_BATTERY = "W1", "{uav}: Non-finite or absurd battery reading dropped"
    BAD_REPORT = "W1", "Referee: Non-finite or absurd marker report dropped"
    TOO_MANY_IDS = (
        "W1",
        "Referee: Over {count:d} ids that are not in this world; new ones are dropped",
    )
    TOO_MANY_UPDATES = (
        "W1", "Referee: Over {count:d} updated reports; only the last of each id will follow",
    )  # fmt: skip
    NO_ANSWER = "W1", "Referee: Edge evaluator not answering, judging paused ({seconds:.1f}s)"
    GAP = "W1", "Referee: Gap in judging ({seconds:.1f}s)"
    STRANGER = "W1", "Referee: UAV number {count:d} is flying, but the settings leave it out"
    UNNUMBERED_STRANGER = (
        "W1", "Referee: A UAV with another name is flying, but the settings leave it out",
    )  # fmt: skip
    OTHER_PUBLISHER = "W1", "Referee: Another publisher on {topic} is ignored"
    MIXED_PUBLISHERS = "W1", "Referee: The publishers on {topic} cannot be told apart"
    LATE_CLOCK = "W1", "Referee: The publisher on {topic} came after the start, and is ignored"
    STALE_MESSAGE = "W1", "Referee: Reports or mission_done from an earlier run ignored"
    UAV_FAILED = "W1", "{uav}: Taken out by the practice scenario, and judged no further"
    RECALL_RAISED = "W1", "Safety officer: Recall raised"
    RECALL_CLEARED = "W1", "Safety officer: Recall cleared"

    def __init__(
        self,
        code: str,
        template: str,
        json_keys: str = "",
        tone: Tone = Tone.WARN,
        effect: Effect = Effect.NONE,
        ground: str = "",
    ) -> None:
        self.code, self.template, self.json_keys = code, template, tuple(json_keys.split())
        self.tone, self.effect, self.ground = tone, effect, ground
        self.type, self.marker_type = _TYPES[code[0]], _MARKER_TYPES.get(code)

    @cached_property
    def message_pattern(self) -> re.Pattern[str]:
        """Matches this row's messages, whatever their values."""
        pieces = Formatter().parse(self.template)
        return re.compile(".*".join(re.escape(literal) for literal, *_ in pieces))

    def event(
        self, timestamp: float, evidence: Evidence, template: str = "", /, **values: Any
    ) -> "Event":
        """The event whose message is the row's template, or the given one, with these values."""
        shown = values | {"names": ", ".join(values.get("names", ()))}
        if values.get("platform_marker_id") is None:
            shown["platform_marker_id"] = "unknown"
        message = (template or self.template).format(**shown)
        agents = values.get("agents") or values.get("names") or [values.get("uav")]
        stored = values | {"agents": tuple(agents), "marker_type": self.marker_type}
        keys: dict[str, Any] = {key: stored[key] for key in self.json_keys}
        return Event(round(timestamp, 2), self.type, self.code, message, **keys, evidence=evidence)


FORMER_TEMPLATES = {Kind.LANDED_OUTSIDE: "UAVs {agents} landed outside the charging area."}
"""Never written, but older text logs have them."""
_ROWS_BY_CODE = {kind.code: [row for row in Kind if row.code == kind.code] for kind in Kind}


@dataclass(frozen=True)
class Event(Sparse):
    """One line of the log, with its evidence."""

    timestamp: float
    type: str
    code: str
    message: str
    agents: tuple[str | int, ...] = ()
    """Names, or in T1 the UAVs' numbers."""
    platform_marker_id: int | None = None
    aruco_id: int | None = None
    marker_type: str | None = None
    distance: float | None = None
    evidence: Evidence = field(default_factory=Evidence)

    def __post_init__(self) -> None:
        if self.code not in _ROWS_BY_CODE or self.type != self.kind.type:
            raise MalformedError(
                f": no event has the code {self.code:.20} and the type {self.type:.20}"
            )
        for key in self.kind.json_keys:
            if getattr(self, key) in (None, ()) and key not in self.nulls():
                raise MalformedError(f": lacks {key}")

    @cached_property
    def kind(self) -> Kind:
        """Its row of the table. A log tells rows that share a code apart only by their message."""
        first, *others = _ROWS_BY_CODE[self.code]
        return next((row for row in others if row.message_pattern.match(self.message)), first)

    @property
    def line(self) -> str:
        """As the text log holds it, without the line end."""
        return f"{self.timestamp:.2f}: {self.message}"

    def __str__(self) -> str:
        return f"[{self.code}] {self.line}"

    def nulls(self) -> tuple[str, ...]:
        return ("platform_marker_id",) if self.kind is Kind.LANDED_ON_PAD else ()
