"""The table of events. The logger, the text parser and the docs all follow it. Standard library only."""

from dataclasses import dataclass
from typing import Any, TypeAlias

Event: TypeAlias = dict[str, Any]
"""An event as the JSON log holds it."""


@dataclass(frozen=True)
class Kind:
    code: str
    type: str
    template: str
    keys: tuple[str, ...] = ()
    """The JSON keys that follow `message`."""
    marker_type: str = ""

    def event(self, timestamp: float, **fields: Any) -> Event:
        values = {"marker_type": self.marker_type, "agents": fields.get("names") or [fields.get("uav")]} | fields
        shown = {name: _SHOWN[name](value) if name in _SHOWN else value for name, value in fields.items()}
        head = {"timestamp": round(timestamp, 2), "type": self.type, "code": self.code}
        return head | {"message": self.template.format(**shown)} | {key: values[key] for key in self.keys}


_SHOWN: dict[str, Any] = {
    "names": ", ".join,
    "platform_marker_id": lambda marker_id: "unknown" if marker_id is None else marker_id,
}
_AGENTS = ("agents",)
_RULE = "_" * 22


def _found(code: str, title: str, marker_type: str) -> Kind:
    template = title + " marker ID {aruco_id} found at {position}. Distance from GT: {distance:.3f}."
    return Kind(code, "aruco", template, ("aruco_id", "marker_type", "distance"), marker_type)


BIFURCATION = Kind("C1", "connectivity", "Network has disconnected. Info: Network bifurcation.")
DISCONNECTED = Kind("C2", "connectivity", "Network has disconnected. Info: {names} disconnected.", _AGENTS)
RECONNECTED = Kind("C3", "connectivity", "Network has reconnected.")
OUTAGE_TIMEOUT = Kind("C4", "connectivity", "Network disconnected for {seconds:g}s. Force-terminating mission.")
ENTERED_BASE = Kind("B1", "base", "UAVs {agents} entered the base.", _AGENTS)
LEFT_BASE = Kind("B2", "base", "UAVs {agents} left the base.", _AGENTS)
LANDED_OUTSIDE = Kind("B3", "base", "UAVs {agents} landed outside the charging area and landing pads.", _AGENTS)
LANDED_OUTSIDE_OLDER = Kind("B3", "base", "UAVs {agents} landed outside the charging area.", _AGENTS)
LANDED_ON_PAD = Kind(
    "B4",
    "base",
    "UAV {uav} landed on landing platform (marker ID {platform_marker_id}).",
    ("agents", "platform_marker_id"),
)
ENTERED_BOUNDS = Kind("E1", "bounds", "UAVs {agents} has entered the environment bounds.", _AGENTS)
LEFT_BOUNDS = Kind("E2", "bounds", "UAVs {agents} has left the environment bounds.", _AGENTS)
TARGET_FOUND = _found("A1", "Target", "target")
LANDING_MARKER_FOUND = _found("A2", "Landing platform", "landing")
DECOY_FOUND = _found("A3", "Decoy", "decoy")
NO_SUCH_MARKER = Kind(
    "A4",
    "aruco",
    "Aruco ID {aruco_id} found at {position}. There is no Aruco ID {aruco_id} in this world.",
    ("aruco_id",),
)
COLLISION = Kind("X1", "collision", "UAVs {agents} have collided with an obstacle.", _AGENTS)
LOW_BATTERY = Kind("T1", "battery", "UAVs {agents} have breached the minimum battery threshold.", _AGENTS)
MISSION_TIMEOUT = Kind("M1", "mission", _RULE + "Mission timeout ({minutes:g}m) - Log terminated" + _RULE)
MISSION_COMPLETE = Kind("M2", "mission", "Mission done received, all UAVs in base, ending run.")
MISSION_PENDING = Kind("M3", "mission", "Mission done received, all UAVs not in base")
POSE_TIMEOUT = Kind("W1", "warning", "{agent}: Pose timeout ({seconds:.1f}s)")
IMAGE_TIMEOUT = Kind("W1", "warning", "{uav}: Image timeout ({seconds:.1f}s)")
TOO_FAST = Kind("W1", "warning", "{uav}: Velocity exceeded ({speed:.2f} m/s)")
TOO_CLOSE = Kind("W1", "warning", "{uav}: Proximity warning ({distance:.2f} m from {other})")
BAD_POSE = Kind("W1", "warning", "{agent}: Non-finite or absurd pose dropped")
BAD_BATTERY = Kind("W1", "warning", "{uav}: Non-finite or absurd battery reading dropped")
BAD_REPORT = Kind("W1", "warning", "Referee: Non-finite or absurd marker report dropped")
TOO_MANY_IDS = Kind("W1", "warning", "Referee: Over {count} ids that are not in this world; new ones are dropped")
TOO_MANY_UPDATES = Kind("W1", "warning", "Referee: Over {count} updated reports; only the last of each id will follow")
NO_ANSWER = Kind("W1", "warning", "Referee: Edge evaluator not answering, judging paused ({seconds:.1f}s)")
GAP = Kind("W1", "warning", "Referee: Gap in judging ({seconds:.1f}s)")

KINDS: tuple[Kind, ...] = tuple(value for value in list(globals().values()) if isinstance(value, Kind))
ENDING_CODES = ("M1", "M2", "C4")
BREACHES = {
    "X1": "crash",
    "T1": "battery below the minimum",
    "E2": "flight out of bounds",
    "B3": "landing outside the base and the pads",
}
"""The codes that can void a run, each with the verdict's words for it."""


def line_of(event: Event) -> str:
    """The event as the text log holds it, without the line end."""
    return f"{event['timestamp']:.2f}: {event['message']}"


def console_line(event: Event) -> str:
    return f"[{event['code']}] {line_of(event)}"
