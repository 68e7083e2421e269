"""The simulator's own settings. Users give them together with the referee's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.layers import RawSetting, combine, parse
from icuas26_evaluation.settings.parameter import Parameter, ValueKind
from icuas26_evaluation.settings.schema import PARAMETERS, Settings

_SHORTEST_HOP = 0.01


def _number(default: float, description: str, unit: str, low: float, high: float) -> Any:
    kind: ValueKind = "integer" if isinstance(default, int) else "number"
    parameter = Parameter(kind, default, description, unit, low, high)
    return field(default=default, metadata={"parameter": parameter})


@dataclass(frozen=True)
class SimulatorSettings:
    """How the UAVs, their batteries and cameras, and the AGV behave. None of it is secret."""

    agv_speed: float = _number(0.5, "How fast the AGV drives.", "m/s", 0, 20)
    arena_size: int = _number(20, "The width of a generated arena, an even number.", "m", 16, 100)

    uav_speed: float = _number(1.5, "The top commanded speed in the plane.", "m/s", 0.05, 10)
    uav_climb_speed: float = _number(1.0, "The same, up and down.", "m/s", 0.05, 10)
    uav_acceleration: float = _number(1.5, "The top commanded acceleration.", "m/s^2", 0.5, 20)
    uav_yaw_rate: float = _number(1.0, "The top commanded yaw rate.", "rad/s", 0.05, 10)
    uav_lag: float = _number(
        0.08, "The time constant with which commands are smoothed.", "s", 0.02, 5
    )
    wreck_speed: float = _number(1.35, "Hitting a wall this fast wrecks it.", "m/s", 0, 100)
    bump_speed: float = _number(
        0.2, "Two UAVs that meet this fast wreck each other.", "m/s", 0, 100
    )

    drain_time: float = _number(765.0, "From a full battery to an empty one.", "s", 1, 1e9)
    charge_time: float = _number(
        775.0, "From empty to full, if charging did not stop at 90%.", "s", 1, 1e9
    )

    camera_range: float = _number(3.0, "The farthest that a marker is read.", "m", 0, 100)
    camera_fov: float = _number(87.0, "The width and the height of the view.", "degrees", 1, 179)
    camera_slant: float = _number(
        60.0, "How far off its axis a marker is still read.", "degrees", 0, 90
    )
    camera_noise: float = _number(
        0.02, "A sighting's standard deviation, per metre of distance.", "", 0, 1
    )

    radio_delay: float = _number(
        0.0,
        "The time for each hop. With 0 there is no radio, and all is known at once.",
        "s",
        0,
        60,
    )
    radio_loss: float = _number(0.0, "The share of packets that a link loses.", "", 0, 1)
    radio_bytes: int = _number(256, "The longest message of a `UavAlgorithm`.", "bytes", 0, 2**20)
    pose_noise: float = _number(
        0.0, "The standard deviation of the positions that an algorithm gets.", "m", 0, 10
    )
    uav_failures: int = _number(0, "How many UAVs fail in flight.", "", 0, 50)

    @property
    def has_radio(self) -> bool:
        return self.radio_delay > 0


ALL_PARAMETERS = PARAMETERS | {
    setting.name: setting.metadata["parameter"] for setting in fields(SimulatorSettings)
}
_NOT_OVER_ROS = ("radio_delay", "radio_loss", "radio_bytes", "pose_noise", "uav_failures")
SIMULATOR_PARAMETERS = {
    name: parameter
    for name, parameter in ALL_PARAMETERS.items()
    if name not in PARAMETERS and name not in _NOT_OVER_ROS
}
"""Those that the nodes take too."""
DEFAULTS = {name: parameter.default for name, parameter in ALL_PARAMETERS.items()}


def setting_text(value: object) -> str:
    """As one would type it."""
    return "unset" if value is None else str(value).removesuffix(".0")


def assignments_text(values: Mapping[str, object]) -> str:
    """Such as `comm_range=6, num_robots=3`."""
    return ", ".join(f"{name}={setting_text(value)}" for name, value in values.items())


def parse_settings(given: Sequence[RawSetting]) -> tuple[Settings, SimulatorSettings]:
    """The referee's settings and the simulator's. The last value for a name wins."""
    for_referee = [setting for setting in given if setting.name in PARAMETERS]
    others = [setting for setting in given if setting.name not in PARAMETERS]
    simulator = SimulatorSettings(**{other.name: parse(other, ALL_PARAMETERS) for other in others})
    settings = combine(for_referee).settings
    if settings.hardware:
        raise InputError("mode: practice simulates the competition's simulator, so it must be sim")
    if simulator.arena_size % 2:
        raise InputError(f"arena_size: {simulator.arena_size} is not an even number")
    if 0 < simulator.radio_delay < _SHORTEST_HOP:
        raise InputError(f"radio_delay: must be 0, for no radio, or at least {_SHORTEST_HOP} s")
    if (simulator.radio_loss or simulator.uav_failures) and not simulator.has_radio:
        raise InputError(
            "radio_delay: must be above 0, since radio_loss and uav_failures need a radio"
        )
    if simulator.uav_failures >= settings.num_robots:
        raise InputError(f"uav_failures: must be less than num_robots, {settings.num_robots}")
    return settings, simulator
