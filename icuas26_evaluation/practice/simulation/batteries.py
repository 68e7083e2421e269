"""Batteries, as the competition's battery plugin and its charging node run them.

A turning rotor starts the drain, which has one rate and goes on when the rotors stop. Every 2 s the
charging node looks at each UAV that drains. Near the floor of the base it starts the charging, up
to `CHARGED`, and on a pad it stops the drain.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.kernels import subroutine
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.practice.simulation.state import Damage, Record, Records, is_powered
from icuas26_evaluation.world.model import Rectangle, World

CHARGED = 90.0
"""Charging stops at this level."""
_HEIGHT_TOLERANCE = 0.2
_NODE_PERIOD = 2.0


class BatteryStatus(IntEnum):
    """With the numbers of `sensor_msgs/BatteryState`."""

    CHARGING = 1
    DISCHARGING = 2
    NOT_CHARGING = 3
    FULL = 4


class Power(NamedTuple):
    """The rates, in percent a second, and the places."""

    drain_rate: float
    charge_rate: float
    """What is gained while the drain goes on."""
    sites: Floats
    """(1 + pads, 6): the low and the high corner of a box, for the base and then for each pad."""


def power_of(world: World, settings: SimulatorSettings) -> Power:
    def box(area: Rectangle, low: float, high: float) -> tuple[float, ...]:
        return area.x_min, area.y_min, low, area.x_max, area.y_max, high

    sites = [box(world.base, -np.inf, _HEIGHT_TOLERANCE)] + [
        box(pad.square, pad.height - _HEIGHT_TOLERANCE, pad.height + _HEIGHT_TOLERANCE)
        for pad in world.pads
    ]
    return Power(100 / settings.drain_time, 100 / settings.charge_time, np.array(sites))


def battery_status(uav: Record) -> BatteryStatus:
    """As the plugin reports it."""
    if uav["charging"]:
        return BatteryStatus.CHARGING
    if uav["draining"]:
        return BatteryStatus.DISCHARGING
    return BatteryStatus.FULL if uav["battery"] > CHARGED else BatteryStatus.NOT_CHARGING


@subroutine
def is_at(sites: Floats, site: int, uav: Record) -> bool:
    """Whether the UAV is in this row of `Power.sites`."""
    inside = True
    for axis in range(3):
        inside &= sites[site, axis] <= uav.position[axis] <= sites[site, axis + 3]
    return inside


@subroutine
def _run_charging_node(sites: Floats, uav: Record) -> None:
    uav.charging = is_at(sites, 0, uav) and (uav.charging or uav.draining)
    for pad in range(1, len(sites)):
        if not uav.charging and is_at(sites, pad, uav):
            uav.draining = False


@subroutine
def run_batteries(
    power: Power, uavs: Records, setpoints: Records, time: float, seconds: float
) -> None:
    """Let the `seconds` after `time` pass for the batteries of one world."""
    node_runs = int((time + seconds) / _NODE_PERIOD + 1e-9) > int(time / _NODE_PERIOD + 1e-9)
    for index in range(len(uavs)):
        uav = uavs[index]
        if node_runs:
            _run_charging_node(power.sites, uav)
        powered = is_powered(uav, setpoints[index])
        uav.draining |= powered
        level = uav.battery - power.drain_rate * seconds * uav.draining
        if uav.charging and level < CHARGED:
            level = min(level + (power.charge_rate + power.drain_rate) * seconds, CHARGED)
        uav.battery = max(level, 0.0)
        if powered and level <= 0.0:
            uav.damage = Damage.EMPTY_BATTERY.value
