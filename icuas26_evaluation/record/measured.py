"""What the referee measured from the samples. No hand correction changes it."""

from dataclasses import dataclass, field
from typing import TypeAlias

from icuas26_evaluation.common.codec import Sparse, StrEnum
from icuas26_evaluation.record.evidence import Finding, Place, Position

Span: TypeAlias = tuple[float, float]
Series: TypeAlias = tuple[float | None, ...]
TRACE_LENGTH = 64
SLOW_SIMULATOR = 0.8
"""The AGV and the firmware run on wall time. At 0.5 the stock firmware already crashes."""


@dataclass(frozen=True)
class Closest(Sparse):
    """A UAV's least distance: to an obstacle, with its `position`, or to the `other` UAV."""

    distance: float
    time: float
    position: Position | None = None
    other: str | None = None


@dataclass(frozen=True)
class Heard:
    """How a UAV was first heard, and the seconds that were missed of it."""

    first_place: Place
    first_outside_bounds: bool
    images: bool
    silent_in_flight: float
    silent_at_rest: float
    disbelieved: float
    """After a jump to the origin, when its poses were no evidence."""
    without_battery: float
    share_without_path: float
    """Of its poses in flight, those to which the way from the pose before is unknown."""


@dataclass(frozen=True)
class UavFigures:
    """One UAV over the whole run."""

    has_flown: bool
    flight_time: float
    pad_time: float
    lowest_battery: float | None
    lowest_battery_at: float | None
    recharges: int | None
    """None on hardware, where voltage does not show them."""
    recharge_times: tuple[float, ...]
    closest_obstacle: Closest | None
    closest_uav: Closest | None
    crash_called: bool
    jumps: int
    first_jump_at: float | None
    sole_relay_time: float
    longest_sole_relay: Span | None
    heard: Heard


@dataclass(frozen=True)
class Timeline:
    """The lowest value in each `step` seconds; batteries and clearances by UAV."""

    step: float
    fiedler: Series
    battery: dict[str, Series]
    clearance: dict[str, Series]


@dataclass(frozen=True)
class Trace:
    """A few of the flight's poses, as hashes. Two logs of one flight pick the same ones."""

    digests: tuple[int, ...]
    times: tuple[float, ...]
    heard_after: tuple[float, ...]
    """Real seconds since the referee or the bag started."""
    jitters: bool
    """Whether the first poses were noisy, as a real estimator's are."""


@dataclass(frozen=True)
class AgvRoute:
    """How the AGV drove."""

    speed: float
    """The median while it moved, in metres for each real second."""
    cells: tuple[tuple[int, int], ...]
    """The square metres that it passed through, by their least x and y."""


@dataclass(frozen=True)
class BlindSpot:
    """Something that went unseen and could have voided the run. `ReviewReason` words it."""

    timestamp: float
    agent: str | None
    message: str


class RefereeExit(StrEnum):
    """How a live referee left a run that no rule had ended."""

    STOPPED = "stopped"
    """On purpose, by Ctrl+C or SIGTERM."""
    KILLED = "killed"
    """In any other way. A log says this for as long as it is being written."""


@dataclass(frozen=True, kw_only=True)
class Measured:
    """The defaults stand for a log that measured nothing, or not that."""

    measured_until: float = 0.0
    gaps: tuple[Span, ...] = ()
    agv_heard_at: float | None = None
    agv_silent_time: float = 0.0
    mission_done_at: float | None = None
    uavs: dict[str, UavFigures] = field(default_factory=dict)
    near_misses: tuple[Finding, ...] = ()
    close_passes: tuple[Finding, ...] = ()
    later_crashes: tuple[Finding, ...] = ()
    unlogged_touches: tuple[Finding, ...] = ()
    """Touches that no event stands for: of the floor, and of obstacles apart from a UAV's X1."""
    hard_landings: tuple[Finding, ...] = ()
    blind_spots: tuple[BlindSpot, ...] | None = None
    """None in a log from a release that did not look for them."""
    in_air: tuple[str, ...] = ()
    """The UAVs that were flying at `measured_until`."""
    all_in_base: tuple[Span, ...] = ()
    """When every UAV was low over the base, at rest or not."""
    agv_silences: tuple[Span, ...] = ()
    real_time_factor: float | None = None
    """Mission seconds for each real one, without pauses. None without the simulator's clock."""
    timeline: Timeline | None = None
    agv_route: AgvRoute | None = None
    trace: Trace | None = None
    referee_exit: RefereeExit | None = None
    """None if a rule ended the run, for a bag or a table, and before release 3.0.0."""
    mixed_publishers: bool = False
    """Whether the messages that were judged may not have been the real ones."""

    @property
    def slow_simulator(self) -> bool:
        """Whether the simulator was so slow that the scenario was not the intended one."""
        return self.real_time_factor is not None and self.real_time_factor < SLOW_SIMULATOR

    @property
    def took_off(self) -> bool:
        """True also where nothing was measured."""
        return not self.uavs or any(uav.has_flown for uav in self.uavs.values())
