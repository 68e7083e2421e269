"""The practice simulator's motion, fitted to the Gazebo flights. Usage: practice_fit.py [DATA]

The flights hold poses and no commands, but a dash's name gives the speed that was commanded.
"""

import csv
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from arenas import REAL_DATA
from scipy.optimize import minimize

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.kernels import specialise
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.practice.simulation import motion

_PERIOD = 0.1
_DASH = re.compile(r"(?:head|glance|ram)_([\d.]+)")
_FINE = 0.05
_ONSETS = np.arange(-0.5, 1.5, 0.01)


@dataclass(frozen=True)
class Flight:
    """The first UAV of a flight that ran in step with the physics, at real time."""

    name: str
    outcome: str
    velocities: Floats
    """Between its poses, until it first touches a pillar or a UAV."""
    touched: str | None
    impact: float


@dataclass(frozen=True)
class Fit:
    """The errors are root mean squares of speed, in m/s."""

    dashes: int
    acceleration: float
    lag: float
    error: float
    error_of_defaults: float
    error_without_inertia: float
    speed: float
    climb_speed: float
    survived: list[float]
    flipped: list[float]
    """With `survived`, the speeds at which a pillar was hit."""


def read_flights(folder: Path) -> list[Flight]:
    """Those that are no copy of another with jitter."""
    contacts = sorted(_rows(folder / "contacts.csv"), key=lambda row: -float(row["t_start"]))
    first_contacts = {row["flight"]: row for row in contacts if row["with"] in ("pillar", "drone")}
    flights = []
    for truth in _rows(folder / "truth.csv"):
        if truth["rtf"] != "1" or (name := truth["flight"]).startswith("jit_"):
            continue
        contact = first_contacts.get(name, {})
        end = float(contact.get("t_start", math.inf))
        rows = [
            row
            for row in _rows(folder / f"{name}.csv")
            if row["agent"] == "cf_1" and float(row["t"]) < end
        ]
        velocities = (
            np.diff([[float(row[axis]) for axis in "xyz"] for row in rows], axis=0) / _PERIOD
        )
        flights.append(
            Flight(
                name,
                truth["truth"],
                velocities,
                contact.get("with"),
                float(contact.get("speed_mps", 0)),
            )
        )
    return flights


def fit(flights: list[Flight]) -> Fit:
    """Each dash may start at any moment; the acceleration and the lag are the same for all."""
    dashes = [dash for flight in flights if (dash := _dash(flight))]

    def error(acceleration: float, lag: float) -> float:
        misses = [
            _misses(speeds, _response(commanded, acceleration, lag)) for commanded, speeds in dashes
        ]
        return float(np.sqrt(np.mean(np.concatenate(misses) ** 2)))

    best = minimize(
        lambda x: error(*np.exp(x)),
        np.log([2.0, 0.3]),
        method="Nelder-Mead",
        options={"xatol": 0.01},
    )
    clean = np.concatenate([flight.velocities for flight in flights if flight.outcome == "clean"])
    hits = [flight for flight in flights if flight.touched == "pillar"]
    defaults = SimulatorSettings()
    return Fit(
        dashes=len(dashes),
        acceleration=math.exp(best.x[0]),
        lag=math.exp(best.x[1]),
        error=float(best.fun),
        error_of_defaults=error(defaults.uav_acceleration, defaults.uav_lag),
        error_without_inertia=error(1e3, 1e-3),
        speed=float(np.hypot(*clean[:, :2].T).max()),
        climb_speed=float(clean[:, 2].max()),
        survived=sorted(flight.impact for flight in hits if flight.outcome != "flipped"),
        flipped=sorted(flight.impact for flight in hits if flight.outcome == "flipped"),
    )


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def _dash(flight: Flight) -> "tuple[float, Floats] | None":
    """The commanded speed, and the speeds from the last standstill to the contact or the peak."""
    named = _DASH.match(flight.name)
    if not named or (flight.outcome == "flipped" and not flight.touched):
        return None
    speeds = np.hypot(*flight.velocities[:, :2].T)
    speeds = speeds if flight.touched else speeds[: np.argmax(speeds) + 1]
    start = int(np.flatnonzero(speeds < float(named[1]) / 3)[-1])
    while speeds[start - 1] < speeds[start]:
        start -= 1
    return float(named[1]), speeds[start:]


def _response(commanded: float, acceleration: float, lag: float) -> Floats:
    """How far the simulator's UAV has flown, every `_FINE` seconds after the command."""
    open_space = motion.stretched_mesh(np.empty((0, 3, 3)))
    limits = motion.MotionLimits(
        commanded, 1.0, float(acceleration), float(lag), math.inf, math.inf, by_position=False
    )
    state, poses = np.zeros((1, motion.STATE_WIDTH)), np.empty((1, 7))
    state[0, 2] = 1.0
    flight = (
        open_space,
        limits,
        state,
        np.array([motion.FLYING]),
        np.array([[commanded, 0, 0, 0]]),
        _FINE,
        poses,
    )
    fly, flown = specialise(motion.fly, *flight), [0.0]
    for _ in range(round(8 / _FINE)):
        fly(*flight)
        flown.append(state[0, 0])
    return np.array(flown)


def _misses(speeds: Floats, response: Floats) -> Floats:
    times = np.arange(len(speeds) + 1) * _PERIOD - _ONSETS[:, None]
    misses = (
        np.diff(np.interp(times, np.arange(len(response)) * _FINE, response)) / _PERIOD - speeds
    )
    closest: Floats = misses[np.argmin((misses**2).sum(axis=1))]
    return closest


def main(data: Path) -> None:
    flights = read_flights(data / "gazebo")
    found = fit(flights)
    print(f"{found.dashes} dashes: acceleration {found.acceleration:.2f} m/s²", end=", ")
    print(f"lag {found.lag:.3f} s")
    print(f"Speed error: {found.error:.3f} m/s", end="; ")
    print(f"with the defaults {found.error_of_defaults:.3f}", end="; ")
    print(f"with no inertia {found.error_without_inertia:.3f}")
    print(f"Fastest in a clean flight: {found.speed:.2f} m/s in the plane", end=", ")
    print(f"{found.climb_speed:.2f} m/s upwards")
    print(f"Hit a pillar and flew on: {found.survived}; flipped: {found.flipped}")
    print("Hit a UAV:", [(hit.outcome, hit.impact) for hit in flights if hit.touched == "drone"])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else REAL_DATA)
