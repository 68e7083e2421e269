"""The practice simulator against the real firmware's flights. Usage: practice_fit.py [DATA]

It fits `Airframe` afresh to some of the flights, prints it, and shows how the shipped one flies
them all.

Least squares fits ten constants to seven steps of position or velocity, and two more to the turns
of one flight. The error is the distance to the real UAV, as a root mean square over a step. The
three constants of the envelope for flips were chosen with all the flights in view.
"""

import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from arenas import REAL_DATA
from scipy.optimize import least_squares

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.commander import Commander, Firmware
from icuas26_evaluation.practice.simulation.flight import (
    HEIGHT_INTEGRAL_GAIN,
    POSITION_GAIN,
    Airframe,
)
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.settings.layers import from_mapping

FITTED = (
    "goto_x_1_in_2s",
    "hover_vx_1",
    "hover_vx_1.5",
    "position_x_0.5",
    "position_x_4",
    "position_z_-1",
    "velocity_vz_0.5",
)
FITTED_TURNS = "relay_flips_1"
_MOTION = (
    *("tilt_gain", "tilt_lag", "climb_lag", "climb_ratio", "slip", "slip_lag"),
    *("swerve", "rearing", "trim_lag", "trim_limit"),
)
_TURNING = ("yaw_gain", "yaw_acceleration")
_ROW_PERIOD, _RELAY_PERIOD = 0.05, 0.1
_RELAY_YAW_GAIN, _RELAY_YAW_RATE = 3.0, 2.0
"""How the wanted yaw became a yaw rate. It is not recorded, and is read off the yaws."""
_FLIPPED_TILT = 90
_WOBBLE = 2.0
"""Seconds before a flip, which the model does not claim to follow."""
_ONE_UAV = SimulatedWorld(Scenario.of("empty", from_mapping({"num_robots": 1}, "the fit")))


class Replay(NamedTuple):
    """One UAV's commands, flown again."""

    misses: Floats
    """At each row before a flip: x, y and z for a step, and the yaw for `relay`."""
    flipped_at: float
    really_flipped_at: float
    """Both are infinite for a UAV that flew on."""
    load: float
    """The highest."""

    @property
    def error(self) -> float:
        """The root mean square."""
        return math.sqrt((self.misses**2).sum() / len(self.misses))


def read_flights(folder: Path) -> dict[str, Any]:
    """The rows of each UAV that flew, from the first command on."""
    flights = {}
    for path in sorted(folder.glob("*.csv")):
        rows = np.genfromtxt(path, delimiter=",", names=True)
        if "uav" not in rows.dtype.names:
            flights[path.stem] = rows[rows["t"] >= 0]
            continue
        rows["cyaw"] *= "without_turning" not in path.stem  # it was recorded, but not sent
        for uav in np.unique(rows["uav"][rows["tilt"] > 0]):
            flights[f"{path.stem}, UAV {uav:.0f}"] = rows[rows["uav"] == uav]
    return flights


def replay(name: str, rows: Any, airframe: Airframe) -> Replay:
    simulator = PracticeSimulator(_ONE_UAV, np.random.default_rng(0), airframe)
    firmware, uav, is_relay = Firmware(simulator), simulator.uavs[0], name.startswith("relay")
    uav["position"], uav["grounded"] = [rows[0][axis] for axis in "xyz"], is_relay
    tilts = rows["tilt" if is_relay else "tilt_deg"]
    really_flipped_at = rows["t"][tilts > _FLIPPED_TILT].min(initial=math.inf)
    misses, load = [], 0.0
    for row in rows:
        if is_relay:
            miss = [math.remainder(uav["yaw"] - row["yaw"], math.tau)]
            _command_relay(firmware.commanders[0], uav, row)
        else:
            miss = uav["position"] - [row[axis] for axis in "xyz"]
            _command_step(firmware.commanders[0], uav, row, name)
        if row["t"] < really_flipped_at - _WOBBLE:
            misses.append(miss)
        firmware.advance(_RELAY_PERIOD if is_relay else _ROW_PERIOD)
        load = max(load, uav["load"])
        if uav["damage"]:
            return Replay(np.array(misses), simulator.time, really_flipped_at, load)
    return Replay(np.array(misses), math.inf, really_flipped_at, load)


def _height_for(uav: Any, climb: float) -> float:
    """The height at which the firmware asks for this climb rate, as its velocity packet does."""
    lead = (climb - HEIGHT_INTEGRAL_GAIN * uav["height_integral"]) / POSITION_GAIN
    return float(uav["position"][2] + lead)


def _command_step(commander: Commander, uav: Any, row: Any, name: str) -> None:
    x, y, z = row["cx"], row["cy"], row["cz"]
    if name.startswith("position"):
        commander.cmd_position((x, y, z), 0)
    elif not name.startswith("goto"):
        commander.cmd_hover(x, y, 0, 5.0 if name.startswith("hover") else _height_for(uav, z))
    elif row["t"] == 0:
        commander.go_to((x, y, z), 0, float(name.rpartition("_")[2][:-1]), relative=False)


def _command_relay(commander: Commander, uav: Any, row: Any) -> None:
    body = complex(row["c1"], row["c2"]) * np.exp(-1j * uav["yaw"])
    turn = _RELAY_YAW_GAIN * math.remainder(row["cyaw"] - uav["yaw"], math.tau)
    rate = np.clip(turn, -_RELAY_YAW_RATE, _RELAY_YAW_RATE)
    commander.cmd_hover(body.real, body.imag, rate, max(row["z"], 0.5))


def fit(flights: dict[str, Any], names: list[str], fields: tuple[str, ...]) -> dict[str, float]:
    """Least squares on these flights, for these fields of an airframe that cannot flip."""

    def misses(values: Floats) -> Floats:
        airframe = Airframe(flip_speed=1e3, **dict(zip(fields, values.tolist(), strict=True)))
        flown = [replay(name, flights[name], airframe).misses for name in names]
        return np.vstack(flown).ravel()

    start = [getattr(Airframe(), field) for field in fields]
    best = least_squares(
        misses,
        start,
        bounds=(0, np.inf),
        diff_step=1e-3,
        ftol=1e-3,
        x_scale=start,
    )
    return dict(zip(fields, best.x.tolist(), strict=True))


def main(data: Path) -> None:
    flights = read_flights(data / "firmware_steps")
    turns = [name for name in flights if name.startswith(FITTED_TURNS)]
    found = fit(flights, list(FITTED), _MOTION) | fit(flights, turns, _TURNING)
    print("| Constant | Fitted | Shipped |\n|---|--:|--:|")
    for field, value in found.items():
        print(f"| `{field}` | {value:.3f} | {getattr(Airframe(), field)} |")
    print("\n| Flight | Fitted to | RMS error | Highest load | Flips at | Really flips at |")
    print("|---|---|--:|--:|--:|--:|")
    for name, rows in flights.items():
        flown = replay(name, rows, Airframe())
        used = "yes" if name in (*FITTED, *turns) else "no"
        error = f"{flown.error:.3f} {'rad' if name.startswith('relay') else 'm'}"
        flips = f"{flown.flipped_at:.1f} | {flown.really_flipped_at:.1f}".replace("inf", "-")
        print(f"| {name} | {used} | {error} | {flown.load:.2f} | {flips} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else REAL_DATA)
