"""All that an algorithm is told, and all that it can answer.

Lengths are metres in the frame `world`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.world.model import Rectangle

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from icuas26_evaluation.geometry.voxel_map import VoxelMap

Control: TypeAlias = Literal["position", "velocity"]


@dataclass(frozen=True)
class Briefing:
    """What a team knows before the start. It names no world, and holds no marker, pad or route."""

    uav_count: int
    comm_range: float
    map: "VoxelMap"
    links: "Callable[[ArrayLike], Bools]"
    """For (n, 3) positions, the (n, n) table of pairs that the referee would link, but for pads."""
    base: Rectangle
    bounds: Rectangle | None
    ceiling: float | None
    has_agv: bool
    min_battery: float
    """Percent. A battery below it voids the run."""
    time_limit: float
    step_time: float
    """Seconds from one action to the next."""
    target_ids: range
    landing_ids: range
    simulator: SimulatorSettings
    seed: int
    """For the algorithm's own random choices, so that an episode repeats."""
    note: Callable[..., None] = lambda *_, **__: None
    """`note(name, text="", points=())` shows in the replay, until the next note of that name."""


class Sighting(NamedTuple):
    """A marker in one UAV's camera, with noise."""

    uav: int
    marker_id: int
    position: Floats
    normal: Floats
    """The unit vector out of the marker's face."""


class Observation(NamedTuple):
    """The swarm at one moment. Arrays have a row for each UAV."""

    time: Floats
    """Seconds since the start, as an array of no dimensions."""
    positions: Floats
    velocities: Floats
    yaws: Floats
    """Where each camera looks: radians anticlockwise from +x."""
    batteries: Floats
    """Percent."""
    resting: Bools
    """Whether a UAV stands on something, with its motors off."""
    agv: Floats
    """The AGV's position; the base's in a world that has no AGV."""
    sightings: tuple[Sighting, ...]

    @property
    def ages(self) -> Floats:
        """How many seconds old each UAV's row is, and last `agv`. Only a radio makes them old."""
        return np.zeros(len(self.positions) + 1)


class Action(NamedTuple):
    """What the swarm does until the next observation."""

    commands: "ArrayLike"
    """A row for each UAV: a position or a velocity, and optionally the yaw to turn to."""
    reports: Sequence[tuple[int, "ArrayLike"]] = ()
    """Markers to report, each an id and a position. The last report of an id counts."""
    done: bool = False
    """Sends `mission_done`: the run ends once every UAV is in the base."""


class Algorithm:
    """Subclass it and write `act`. Each episode gets a new instance.

    Where there is a radio, it runs at the base.
    """

    control: Control = "position"
    """What the commands are."""
    distributed: "type[UavAlgorithm] | None" = None
    """If it is set, it flies in this one's place wherever there is a radio."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def act(self, observation: Observation) -> Action:
        """Called once every `briefing.step_time`."""
        raise NotImplementedError


class Neighbours(NamedTuple):
    """The UAVs whose packets have just been heard, as they were when they sent them."""

    uavs: Ints
    """Their indices. The other fields have a row for each."""
    positions: Floats
    velocities: Floats
    batteries: Floats
    resting: Bools
    messages: tuple[bytes, ...]


class UavObservation(NamedTuple):
    """What one UAV senses and hears."""

    time: float
    position: Floats
    velocity: Floats
    yaw: float
    battery: float
    resting: bool
    sightings: tuple[Sighting, ...]
    neighbours: Neighbours
    agv: Floats
    """Where the AGV was `agv_age` seconds ago."""
    agv_age: float
    base_age: float
    """The age of the newest packet that has come from the base, over any number of hops."""


class UavAction(NamedTuple):
    """What one UAV does until its next observation."""

    command: "ArrayLike"
    """A position or a velocity, and optionally the yaw to turn to."""
    message: bytes = b""
    """For its neighbours: at most `briefing.simulator.radio_bytes` long."""
    reports: Sequence[tuple[int, "ArrayLike"]] = ()
    """As in `Action`. They count once they have reached the base."""
    done: bool = False
    """As in `Action`, once it has reached the base from any UAV."""


class UavAlgorithm:
    """Subclass it and write `act`. Each UAV gets an instance and a briefing of its own."""

    control: Control = "position"
    """What the command is."""

    def __init__(self, briefing: Briefing, uav: int) -> None:
        self.briefing = briefing
        self.uav = uav
        """Its index, from 0."""

    def act(self, observation: UavObservation) -> UavAction:
        """Called once every `briefing.step_time`."""
        raise NotImplementedError
