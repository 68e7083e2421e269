"""What the calls cost: which void the run, and which are deductions."""

from collections.abc import Iterator
from dataclasses import dataclass

from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.record.events import Effect, Event, Kind
from icuas26_evaluation.record.evidence import CollisionCause, Finding, Grade, GroundFinding
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.tally import Tally

AFTERMATH = 3.0
"""A UAV that is down within this many seconds of a touch did not fly on."""


@dataclass(frozen=True)
class Reason:
    """An event that voids the run."""

    code: str
    timestamp: float
    reason: str
    message: str


class TouchedObject(StrEnum):
    OBSTACLE = "obstacle"
    FLOOR = "floor"
    UAV = "uav"


_TOUCHED = {
    TouchedObject.OBSTACLE: "an obstacle",
    TouchedObject.FLOOR: "the floor outside the base",
    TouchedObject.UAV: "each other",
}


@dataclass(frozen=True)
class Touch:
    """A contact after which the UAV flew on. Each is one deduction."""

    timestamp: float
    agents: tuple[str, ...]
    against: TouchedObject
    message: str


@dataclass(frozen=True)
class Violation:
    """A recharge too many. Each is one deduction."""

    timestamp: float
    message: str


@dataclass(frozen=True)
class Breaches:
    """All that a run is charged with."""

    reasons: tuple[Reason, ...]
    touches: tuple[Touch, ...]
    violations: tuple[Violation, ...]


def find_breaches(header: Header, tally: Tally, measured: Measured) -> Breaches:
    """From the events that stand, and from what was measured until the run's end."""
    voiding = [event for event in tally.breaches if _voids(event, header)]
    downs = [event for event in voiding if event.kind in (Kind.CRASHED, Kind.LANDED_OUTSIDE)]
    crashed = {name for event in downs if event.kind is Kind.CRASHED for name in event.agents}
    logged = [_logged_touch(event) for event in tally.breaches if _is_touch(event, header, crashed)]
    touches = [
        touch
        for touch in (*logged, *map(_unlogged_touch, measured.unlogged_touches))
        if tally.counts(touch.timestamp) and not any(_is_part_of(touch, down) for down in downs)
    ]
    return Breaches(
        tuple(map(_reason, voiding)),
        tuple(sorted(touches, key=lambda touch: touch.timestamp)),
        tuple(extra for extra in _extra_recharges(measured) if tally.counts(extra.timestamp)),
    )


def _voids(event: Event, header: Header) -> bool:
    effect, evidence = event.kind.effect, event.evidence
    if effect is Effect.GRADED:
        # A wreck's X2 voids the run in its X1's place, so that striking the X2 is enough.
        is_crash = evidence.grade in (None, Grade.CRASH)
        has_x2 = evidence.cause is CollisionCause.WRECKED
        return (is_crash and not has_x2) or header.settings.get("x1_voids") is True
    # Real voltage sags under load, so on hardware T1 calls the drones home but voids nothing.
    return effect is Effect.VOIDS or (effect is Effect.VOIDS_IN_SIMULATION and not header.hardware)


def _reason(event: Event) -> Reason:
    return Reason(event.code, event.timestamp, event.kind.ground, event.message)


def _is_touch(event: Event, header: Header, crashed: set[str | int]) -> bool:
    if event.kind.effect is not Effect.GRADED or _voids(event, header):
        return event.kind.effect is Effect.DEDUCTS
    if event.evidence.cause is CollisionCause.WRECKED:
        return crashed.isdisjoint(event.agents)  # its X2 was struck
    return event.evidence.grade is Grade.TOUCH


def _logged_touch(event: Event) -> Touch:
    against = TouchedObject.UAV if event.kind is Kind.UAVS_TOUCHED else TouchedObject.OBSTACLE
    return _touch(event.timestamp, tuple(map(str, event.agents)), against)


def _unlogged_touch(finding: Finding) -> Touch:
    against = TouchedObject.FLOOR if isinstance(finding, GroundFinding) else TouchedObject.OBSTACLE
    return _touch(round(finding.time, 2), (str(finding.agent),), against)


def _touch(time: float, uavs: tuple[str, ...], against: TouchedObject) -> Touch:
    return Touch(time, uavs, against, f"{' and '.join(uavs)} touched {_TOUCHED[against]}.")


def _is_part_of(touch: Touch, down: Event) -> bool:
    """Whether the touch belongs to this crash or landing. A wreck goes on touching things."""
    since = down.timestamp - touch.timestamp
    in_time = since <= AFTERMATH and (since >= 0 or down.kind is Kind.CRASHED)
    return in_time and not set(touch.agents).isdisjoint(down.agents)


def _extra_recharges(measured: Measured) -> Iterator[Violation]:
    for name, uav in measured.uavs.items():
        times = uav.recharge_times if uav.recharges else ()
        for count, time in enumerate(times[1:], start=2):
            yield Violation(round(time, 2), f"{name} made recharge {count}; one is allowed.")
