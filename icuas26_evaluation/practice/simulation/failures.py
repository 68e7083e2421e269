"""UAVs that fail in flight.

A failure is due at a random time from 20% to 60% of the time limit. It takes a random one of the
UAVs that fly then, or the first to fly after that. The UAV is gone at once: it does not fall.
"""

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.kernels import kernel
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.state import Damage, Records, assign


def draw_failures(scenario: Scenario, random: np.random.Generator) -> Floats:
    """When they are due, the first one first."""
    shares = random.uniform(0.2, 0.6, scenario.simulator.uav_failures)
    return np.sort(shares * scenario.settings.mission_timeout)


@kernel
def fail_one(uavs: Records, draw: float) -> int:
    """Give the index of the UAV that `draw`, from 0 to 1, has taken out, or -1 if none flies."""
    flying = 0
    for uav in uavs:
        flying += not uav.grounded and uav.damage == Damage.NONE
    left = int(draw * flying)
    for index in range(len(uavs)):
        uav = uavs[index]
        left -= not uav.grounded and uav.damage == Damage.NONE
        if left < 0:
            uav.damage, uav.grounded = Damage.FAILED.value, True
            assign(uav.velocity, (0.0, 0.0, 0.0))
            return index
    return -1
