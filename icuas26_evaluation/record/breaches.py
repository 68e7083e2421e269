"""What the calls cost: which void the run, and which are deductions."""

from collections.abc import Iterator
from dataclasses import dataclass

from icuas26_evaluation.record.events import Effect, Event, Kind
from icuas26_evaluation.record.evidence import WRECKED, Grade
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


@dataclass(frozen=True)
class Touch:
    """A contact after which the UAV flew on. Each is one deduction."""

    timestamp: float
    agents: tuple[str, ...]
    against: str
    """`obstacle`, `floor` or `uav`."""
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
    down = [event for event in voiding if event.kind in (Kind.CRASHED, Kind.LANDED_OUTSIDE)]
    crashed = {name for event in down if event.kind is Kind.CRASHED for name in event.agents}
    touches = [_touch_in(event) for event in tally.breaches if _is_touch(event, header, crashed)]
    for each in measured.unlogged_touches:
        against = "floor" if each.method == "floor" else "obstacle"
        what = "the floor outside the base" if against == "floor" else "an obstacle"
        touches.append(Touch(round(each.time, 2), (str(each.agent),), against, f"{each.agent} touched {what}."))
    flown_on = [each for each in touches if tally.counts(each.timestamp) and not any(_ended(each, end) for end in down)]
    return Breaches(
        tuple(Reason(event.code, event.timestamp, event.kind.ground, event.message) for event in voiding),
        tuple(sorted(flown_on, key=lambda each: each.timestamp)),
        tuple(each for each in _violations(measured) if tally.counts(each.timestamp)),
    )


def _voids(event: Event, header: Header) -> bool:
    if event.kind.effect is Effect.GRADED:
        is_crash = event.evidence.grade in (None, Grade.CRASH) and event.evidence.cause != WRECKED
        return is_crash or header.settings.get("x1_voids") is True
    # Real voltage sags under load, so on hardware T1 calls the drones home but voids nothing.
    return event.kind.effect is Effect.VOIDS or (
        event.kind.effect is Effect.VOIDS_IN_SIMULATION and not header.hardware
    )


def _is_touch(event: Event, header: Header, crashed: set[str | int]) -> bool:
    if event.kind.effect is not Effect.GRADED or _voids(event, header):
        return event.kind.effect is Effect.DEDUCTS
    if event.evidence.cause == WRECKED:
        return crashed.isdisjoint(event.agents)  # its X2 was struck
    return event.evidence.grade is Grade.TOUCH


def _touch_in(event: Event) -> Touch:
    names = tuple(map(str, event.agents))
    if event.kind is Kind.UAVS_TOUCHED:
        return Touch(event.timestamp, names, "uav", f"{' and '.join(names)} touched each other.")
    return Touch(event.timestamp, names, "obstacle", f"{' and '.join(names)} touched an obstacle.")


def _ended(touch: Touch, down: Event) -> bool:
    """Whether the touch is part of a crash or of a landing. A wreck goes on touching things."""
    since = down.timestamp - touch.timestamp
    in_time = since <= AFTERMATH and (since >= 0 or down.kind is Kind.CRASHED)
    return in_time and not set(touch.agents).isdisjoint(down.agents)


def _violations(measured: Measured) -> Iterator[Violation]:
    for name, uav in measured.uavs.items():
        times = uav.recharge_times if uav.recharges else ()
        for count, time in enumerate(times[1:], start=2):
            yield Violation(round(time, 2), f"{name} made recharge {count}; one is allowed.")
