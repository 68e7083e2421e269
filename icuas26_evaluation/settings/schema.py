"""The table of parameters. ROS declarations, `--set`, the shipped YAML and the docs follow it."""

import re
from dataclasses import asdict, dataclass, field, fields
from functools import partial
from typing import Any, NoReturn

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.parameter import Parameter, ValueKind

MAX_UAVS = 250
MAX_MARKER_ID = 1_000_000
SIM_MIN_BATTERY = 20.0
HARDWARE_MIN_BATTERY = 3.1
FULL_VOLTAGE = 4.2
_LOWEST_VOLTAGE = 2.0
_LOWEST_PERCENT = 5.0
UAV_NAME = re.compile(r"(?!(?i:agv|base)$)[A-Za-z]\w{0,49}", re.ASCII)
_FINAL_NUMBER = re.compile(r"\d{1,9}$", re.ASCII)
_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class SettingsConflictError(InputError):
    """Values that are each well formed, but cannot be used. `names` are the settings to blame."""

    def __init__(self, message: str, *names: str) -> None:
        super().__init__(message)
        self.names = names


def _setting(kind: ValueKind, default: object, description: str, *limits: Any, **more: Any) -> Any:
    parameter = Parameter(kind, default, description, *limits, **more)
    return field(default=default, metadata={"parameter": parameter})


_number, _integer = partial(_setting, "number"), partial(_setting, "integer")
_incidental = partial(_setting, decides=False)
_text = partial(_incidental, "text")


def _choice(description: str, default: str, *others: str) -> Any:
    return _setting("choice", default, description, choices=(default, *others))


@dataclass(frozen=True)
class Settings:
    mode: str = _choice("Whether the UAVs are simulated or real.", "sim", "hardware")
    team_name: str = _text("team", "The team's name, for the logs and the ranking.")
    world: str = _text("", "The world's name, such as icuas26_1 or empty.")
    num_robots: int = _integer(5, "How many UAVs fly.", "", 1, MAX_UAVS)
    uav_names: tuple[str, ...] = _incidental(
        "names", (), "The UAVs' names, when they are not cf_1, cf_2 and so on."
    )
    comm_range: float = _number(70.0, "The radio range: the longest link.", "m", 0.01, 1e5)
    competition_dir: str = _text(
        "", "The package with the worlds. Unset: icuas26_competition, or ours."
    )
    charging_file: str = _text(
        "", "The file with base and pads. Unset: found from the world's name."
    )
    agv_path_file: str = _text(
        "", "The file with the AGV's route. Unset: found from the world's name."
    )
    results_dir: str = _text("results", "Where logs and recordings go.")
    scoring_file: str = _text(
        "", "The weights of the unofficial score. Unset: config/scoring.yaml."
    )
    json_log: bool = _incidental("flag", True, "Write the JSON log beside the text log.")
    record: bool = _incidental(
        "flag", True, "Write a recording from which the run can be judged again."
    )
    remote_rviz: bool = _incidental(
        "flag",
        False,
        "Send the true markers, pads and obstacles to an RViz on another machine. "
        "Teams can read them.",
    )
    eval_rate: float = _number(5.0, "How often links are judged and events logged.", "Hz", 0.5, 50)

    mission_timeout: float = _number(3600.0, "The run ends with M1 after this long.", "s", 1, 86400)
    start_timeout: float = _number(
        600.0, "In simulation, M4 ends a run with no take-off by then.", "s", 1, 86400
    )
    clock: str = _choice("Whether a simulator's time is used.", "auto", "wall")
    disconnection_timeout: float = _number(
        60.0, "An outage this long ends the run with C4.", "s", 0.1, 1e9
    )
    timeout_threshold: float = _number(
        2.0, "An agent or camera that is silent this long gets a W1.", "s", 0.1, 86400
    )

    charging_area: tuple[float, float, float, float] | None = _setting(
        "rectangle", None, "The base, as [x1, y1, x2, y2]. Unset: from the charging file.", "m"
    )
    height_sensitivity: float = _number(
        0.25, "A UAV above this height has left the base.", "m", 0.01, 100
    )
    landing_dwell: float = _number(0.5, "How long a UAV must rest to have landed.", "s", 0, 10)
    bounds: tuple[float, float, float, float] | None = _setting(
        "rectangle",
        None,
        "The allowed area, as [x1, y1, x2, y2]. Unset: the map, base and route.",
        "m",
    )
    ceiling: float | None = _number(None, "The highest allowed height. Unset: none.", "m", 0.1, 1e5)

    collision_method: str = _setting(
        "choice",
        "both",
        "Whether X1 is for coming near, for jumps to the origin, or both.",
        choices=("proximity", "glitch", "both"),
    )
    collision_geometry: str = _choice(
        "Whether collisions are with the mesh or the map.", "mesh", "octomap"
    )
    collision_radius: float = _number(
        0.15, "A UAV this close to an obstacle gets an X1. 0 turns it off.", "m", 0, 5
    )
    hull_radius: float = _number(0.06, "Takes the place of collision_radius over a pad.", "m", 0, 5)
    x1_voids: bool = _setting(
        "flag", False, "Every X1 voids the run, also a touch or a close pass."
    )
    min_obstacle_z: float = _number(
        0.3, "Nothing at or below this height is an obstacle.", "m", -100, 100
    )
    glitch_threshold: int = _integer(5, "This many jumps to the origin are a crash.", "", 1, 1e18)
    glitch_origin_radius: float = _number(0.05, "How near the origin a jump must end.", "m", 0, 0.4)

    min_battery: float | None = _number(
        None,
        "A lower battery is a T1. Unset: 20 percent in simulation, 3.1 volts on hardware.",
        "",
        0,
        100,
    )
    battery_clear_voltage: float = _number(
        3.9, "A battery at this level is fresh again.", "V", 2, 4.4
    )
    max_vel: float = _number(1.0, "On hardware, a faster UAV gets a W1.", "m/s", 0.01, 100)
    min_hor_dist: float = _number(
        0.3, "On hardware, UAVs closer in the plane get a W1.", "m", 0, 100
    )
    voltage_source: str = _incidental(
        "choice", "status", "Where the safety node reads voltage.", choices=("status", "radio")
    )
    radio_uris: tuple[str, ...] = _incidental(
        "names", (), "One cflib address per UAV, for voltage_source radio."
    )

    target_id_min: int = _integer(0, "The lowest id of a target marker.", "", 0, MAX_MARKER_ID)
    target_id_max: int = _integer(10, "The highest id of a target marker.", "", 0, MAX_MARKER_ID)
    landing_id_min: int = _integer(11, "The lowest id of a landing marker.", "", 0, MAX_MARKER_ID)
    landing_id_max: int = _integer(20, "The highest id of a landing marker.", "", 0, MAX_MARKER_ID)

    pose_topic: str = _text("/{uav}/pose", "Each UAV's PoseStamped or Odometry; or /poses, or /tf.")
    battery_topic: str = _text("/{uav}/battery_status", "Each UAV's BatteryState, in simulation.")
    status_topic: str = _text("/{uav}/status", "Each UAV's Status, on hardware.")
    image_topic: str = _text("/{uav}/image", "Each UAV's Image, on hardware.")
    agv_topic: str = _text("/AGV/pose", "The AGV's Point.")
    clock_topic: str = _text("/clock", "The simulator's Clock, if it is bridged.")
    target_topic: str = _text("/target_found", "The team's marker reports, as TargetInfo.")
    mission_done_topic: str = _text("/mission_done", "The team's Bool that ends the mission.")
    return_topic: str = _text("/return_to_base", "The recall: our Bool that calls the UAVs home.")

    def __post_init__(self) -> None:
        self._check_battery()
        self._check_marker_ids()
        self._check_names()

    @property
    def hardware(self) -> bool:
        return self.mode == "hardware"

    @property
    def uavs(self) -> tuple[str, ...]:
        return self.uav_names or tuple(f"cf_{number}" for number in range(1, self.num_robots + 1))

    @property
    def critical_battery(self) -> float:
        """`min_battery` in the mode's unit: percent or volts."""
        if self.min_battery is not None:
            return self.min_battery
        return HARDWARE_MIN_BATTERY if self.hardware else SIM_MIN_BATTERY

    def marker_type(self, marker_id: int) -> str:
        if self.target_id_min <= marker_id <= self.target_id_max:
            return "target"
        return "landing" if self.landing_id_min <= marker_id <= self.landing_id_max else "decoy"

    def effective(self) -> dict[str, Any]:
        """Every value as the run uses it, ready for JSON."""
        values = asdict(self) | {"min_battery": self.critical_battery}
        lists = {name: list(value) for name, value in values.items() if isinstance(value, tuple)}
        return values | lists

    def _check_battery(self) -> None:
        level = self.critical_battery
        if self.hardware and not _LOWEST_VOLTAGE <= level <= FULL_VOLTAGE:
            advice = "on hardware give volts, from 2 to 4.2"
            _refuse("min_battery", f"{level:g} is no cell voltage; {advice}")
        if self.hardware and self.battery_clear_voltage <= level:
            message = f"battery_clear_voltage must be above min_battery ({level:g} V)"
            raise SettingsConflictError(message, "battery_clear_voltage", "min_battery")
        if not self.hardware and 0 < level < _LOWEST_PERCENT:
            advice = "in simulation give percent, 5 to 100, or 0"
            _refuse("min_battery", f"{level:g} looks like volts or a fraction; {advice}")

    def _check_marker_ids(self) -> None:
        targets, pads = ("target_id_min", "target_id_max"), ("landing_id_min", "landing_id_max")
        for low, high in (targets, pads):
            if getattr(self, low) > getattr(self, high):
                raise SettingsConflictError(f"{low} is above {high}", low, high)
        if self.target_id_min <= self.landing_id_max and self.landing_id_min <= self.target_id_max:
            message = f"the ids {' to '.join(targets)} overlap {' to '.join(pads)}"
            raise SettingsConflictError(message, *targets, *pads)

    def _check_names(self) -> None:
        if len(self.uavs) != self.num_robots:
            message = f"uav_names has {len(self.uavs)} names, but num_robots is {self.num_robots}"
            raise SettingsConflictError(message, "uav_names", "num_robots")
        for uav in self.uav_names:
            if not UAV_NAME.fullmatch(uav):
                rule = "must start with a letter, like cf_1, and be neither AGV nor base"
                _refuse("uav_names", f"{uav!r} {rule}")
        if len(set(map(uav_number, self.uavs))) != self.num_robots:
            cause = "two names end in the same number, which T1 uses to tell UAVs apart"
            _refuse("uav_names", cause)
        for name in (name for name in PARAMETERS if name.endswith("_topic")):
            topic, default = getattr(self, name), PARAMETERS[name].default
            if not _ROS_NAME.fullmatch(topic.replace("{uav}", "cf")):
                _refuse(name, f"{topic!r} is not a ROS topic name")
            may_be_shared = name == "pose_topic"
            if not may_be_shared and ("{uav}" in topic) != ("{uav}" in default):
                _refuse(name, f"{topic!r} must have {{uav}} exactly where {default} has it")


PARAMETERS: dict[str, Parameter] = {
    setting.name: setting.metadata["parameter"] for setting in fields(Settings)
}


def _refuse(name: str, cause: str) -> NoReturn:
    raise SettingsConflictError(f"{name}: {cause}", name)


def uav_number(name: str) -> int | str:
    """1 for `cf_1`, 231 for `cf231`. A name with no number stands for itself."""
    return int(number[0]) if (number := _FINAL_NUMBER.search(name)) else name


def topic_of(template: str, uav: str = "") -> str:
    return "/" + template.replace("{uav}", uav).lstrip("/")
