"""The effective settings, from four layers of which the later wins.

They are the defaults, `eval_params.yaml`, the variables of `_setup.sh`, and the arguments.
"""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.common.yaml_file import Yaml, read_yaml
from icuas26_evaluation.settings.parameter import Parameter
from icuas26_evaluation.settings.schema import PARAMETERS, Settings, SettingsConflictError

VARIABLES = {
    "TEAM_NAME": "team_name",
    "ENV_NAME": "world",
    "NUM_ROBOTS": "num_robots",
    "COMM_RANGE": "comm_range",
    "CHARGING_FILE": "charging_file",
    "AGV_PATH": "agv_path_file",
    "MIN_BATTERY": "min_battery",
    "MAX_VEL": "max_vel",
    "MIN_HOR_DIST": "min_hor_dist",
}
DEFAULT = "default"


@dataclass(frozen=True)
class RawSetting:
    """A value as it was typed, and where."""

    name: str
    raw: object
    origin: str


@dataclass(frozen=True)
class Resolved:
    settings: Settings
    given: dict[str, RawSetting]
    """The winning value of each parameter that a layer set."""

    @property
    def origins(self) -> dict[str, str]:
        """For each parameter, `default`, a file's path, `$VARIABLE` or the argument that set it."""
        given = {name: setting.origin for name, setting in self.given.items()}
        return dict.fromkeys(PARAMETERS, DEFAULT) | given


def resolve(
    params_file: Path | None, environ: Mapping[str, str], arguments: Iterable[RawSetting] = ()
) -> Resolved:
    """All four layers. Without `params_file`, the shipped `eval_params.yaml` is the second."""
    from_params = from_file(params_file or shipped_dir() / "config" / "eval_params.yaml")
    explicit = list(arguments)
    return combine([*from_params, *_from_variables(environ, from_params, explicit), *explicit])


def combine(layers: Iterable[RawSetting]) -> Resolved:
    """Settings from the defaults and the given values, of which the last for each name wins."""
    given = _latest(layers)
    values = {name: parse(setting) for name, setting in given.items()}
    if "world" in values:
        values["world"] = _world_name(values["world"])
    if values.get("uav_names") and "num_robots" not in given:
        count = RawSetting("num_robots", len(values["uav_names"]), given["uav_names"].origin)
        values["num_robots"] = parse(count)
    try:
        return Resolved(Settings(**values), given)
    except SettingsConflictError as error:
        origins = dict.fromkeys(given[name].origin for name in given if name in error.names)
        raise InputError(f"{', '.join(origins) or 'settings'}: {error}") from error


def from_file(path: Path) -> list[RawSetting]:
    """A ROS parameter file, or the same keys with no headers."""
    document = read_yaml(path) or {}
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of the form `name: value`")
    values: dict[str, Yaml] = {}
    for name, value in _flattened(document):
        if values.setdefault(name, value) != value:
            raise InputError(f"{path}: {name} is given twice, with different values")
    given = from_mapping(values, path)
    return [setting for setting in given if setting.raw != "" or setting.name not in PARAMETERS]


def from_mapping(values: Mapping[str, object], origin: object) -> list[RawSetting]:
    return [RawSetting(name, value, str(origin)) for name, value in values.items()]


def stored(values: Mapping[str, object], origin: object) -> Settings:
    """The settings of a log or a recording. One that its release lacked has today's default."""
    return combine(from_mapping(values, origin)).settings


def from_assignments(assignments: Iterable[str]) -> list[RawSetting]:
    """The values of `--set KEY=VALUE`."""
    given = []
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE")
        given.append(RawSetting(name.strip().removesuffix(":").lower(), value, "--set"))
    return given


def _flattened(document: dict[str, Yaml]) -> Iterable[tuple[str, Yaml]]:
    for name, value in document.items():
        if name == "ros__parameters" or (isinstance(value, dict) and "ros__parameters" in value):
            yield from _flattened(value) if isinstance(value, dict) else ()
        elif name != "use_sim_time":  # ROS's own; the referee always keeps a steady clock
            yield name, value


def _from_variables(
    environ: Mapping[str, str], from_params: list[RawSetting], explicit: list[RawSetting]
) -> list[RawSetting]:
    found = {
        name: RawSetting(name, environ[key], f"${key}")
        for key, name in VARIABLES.items()
        if environ.get(key)
    }
    if environ.get("CFS_TYPE") == "real":  # the other host's container for real drones
        found["mode"] = RawSetting("mode", "hardware", "$CFS_TYPE")
    mode = _latest([*from_params, *found.values(), *explicit]).get("mode")
    if mode is None or parse(mode) != "hardware":
        found.pop("min_battery", None)  # the variable is always volts
    chosen = _latest(explicit).get("world")
    in_shell = found.get("world")
    if chosen and in_shell and _world_name(chosen.raw) != _world_name(in_shell.raw):
        for name in ("charging_file", "agv_path_file"):
            found.pop(name, None)  # it describes the world that was overridden
    return list(found.values())


def _latest(layers: Iterable[RawSetting]) -> dict[str, RawSetting]:
    return {setting.name: setting for setting in layers}


def _world_name(typed: object) -> str:
    return str(typed).strip().removesuffix("_world")


def parse(given: RawSetting, table: Mapping[str, Parameter] = PARAMETERS) -> Any:
    """The value, by its parameter in `table`."""
    if given.name not in table:
        close = difflib.get_close_matches(given.name, table, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(table)}"
        raise InputError(f"{given.origin}: unknown setting {given.name[:60]!r}; {hint}")
    try:
        return table[given.name].parse(given.raw)
    except ValueError as error:
        raise InputError(f"{given.origin}: {given.name}: {error}") from error
