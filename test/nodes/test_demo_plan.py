from itertools import groupby

import numpy as np
import pytest

from icuas26_evaluation.nodes.demo_plan import DURATION, DemoPlan
from icuas26_evaluation.world.generation.arena import SPAWNS
from support.demo import demo_flight


@pytest.mark.slow
def test_the_plan_gives_a_valid_run_with_every_promised_event():
    flight = demo_flight()
    story = [code for code, _ in groupby(flight.codes) if code not in ("A1", "A2", "A3", "B1")]
    assert story == ["B2", "B4", "C2", "C3", "M3", "M2"]
    assert {"A1", "A2", "A3", "B1"} <= set(flight.codes)
    assert (flight.only("C2")["agents"], flight.only("B4")["platform_marker_id"]) == (["AGV"], 18)
    assert flight.verdict["valid"]


def test_the_uavs_fly_from_their_spawn_points_and_back_at_a_crazyflie_s_pace():
    plan = DemoPlan()
    path = np.array([plan.uavs(time) for time in np.arange(0, DURATION, 0.5)])
    assert np.array_equal(path[0, :, :2], SPAWNS[:5])
    assert np.array_equal(path[-1], path[0])
    assert np.linalg.norm(np.diff(path, axis=0), axis=2).max() <= 0.5
