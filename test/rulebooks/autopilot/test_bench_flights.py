"""Short flights in Swarm's real simulator. `.ci/run swarm` installs it and sets SWARM_CHECKOUT."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from icuas26_evaluation.rulebooks.autopilot.bench.benchmark import BenchRequest, run_benchmark
from icuas26_evaluation.rulebooks.autopilot.bench.checkout import find_checkout
from icuas26_evaluation.rulebooks.autopilot.bench.slots import Slot
from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS
from support import swarm_tour
from support.cluster import dask_cluster

TESTS = Path(swarm_tour.__file__).parents[1]
SWARM = os.environ.get("SWARM_CHECKOUT")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not SWARM, reason="SWARM_CHECKOUT names no copy of Swarm"),
]

# It is told how far the pad is from the search area's centre, and flies there.
INFORMED = """
    offset = state[138:141] + {correction}
    aside = np.linalg.norm(offset[:2])
    climb = 1 if self.step < 30 else 0 if aside > 1.5 else max(offset[2] - 0.3, -1.5)
    wanted = np.append(offset[:2] * min(0.8, 2.5 / aside) * (self.step > 30), climb) / 3
    self.velocity = wanted * 0.06 + 0.94 * (self.velocity if self.step > 1 else 0)
    return [*self.velocity, np.linalg.norm(self.velocity), 0]
"""


@pytest.fixture
def bench(cli, tmp_path):
    def run(policy, *options):
        where = "--swarm", SWARM, "--out", tmp_path / "out"
        return cli.json(
            "autopilot-bench",
            policy,
            *where,
            "--seeds-per-group",
            1,
            "--speed-factor",
            20,
            *options,
        )

    return run


def rows_of(flight):
    return np.loadtxt(flight["flight"], delimiter=",", skiprows=1, ndmin=2)


def test_a_zip_flies_on_all_six_maps_with_the_real_camera_and_resumes_on_a_cluster(
    bench, write_policy, tmp_path
):
    folder = write_policy("""
        assert depth.shape == (128, 128, 1) and state.shape == (141,)
        assert 0 <= depth.min() <= depth.max() <= 1
        print(len(np.unique(depth)))
        return [0, 0, 1, 0.5, 0] if self.step < 20 else [(-1) ** (self.step // 20), 0, -1, 1, 0]
    """)
    (folder / "requirements.txt").write_text("onnxruntime\njax")
    policy = shutil.make_archive(tmp_path / "submission", "zip", folder)
    result = bench(policy, "--champion", 0.5, "--worst", 2)
    flights = result["flights"]
    assert (
        [flight["environment"] for flight in flights]
        == list(result["by_environment"])
        == list(ENVIRONMENTS)
    )
    assert {flight["outcome"] for flight in flights} <= {"TILT", "OBSTACLE_COLLISION"}
    assert (result["mean"], result["errors"], result["champion"]["met"]) == (
        pytest.approx(0.01),
        [],
        False,
    )
    assert [flight["strikes"] for flight in flights] == [0] * 6
    assert [rows_of(flight)[-1, 0] for flight in flights] == [flight["time"] for flight in flights]
    shades = [
        max(map(int, Path(flight["flight"]).with_suffix(".log").read_text().split()))
        for flight in flights
    ]
    assert min(shades) > 100
    assert any(note.endswith("requirements.txt has jax") for note in result["notes"])
    assert len(result["worst"]) == 2
    for flight in result["worst"]:
        assert flight["outcome"] in "".join(
            ElementTree.parse(flight["picture"]).getroot().itertext()
        )
    assert json.loads(Path(result["folder"], "results.json").read_text()) == result

    lost, kept = Path(flights[1]["flight"]), Path(flights[0]["flight"])
    rows, written = lost.read_bytes(), kept.stat().st_mtime_ns
    lost.unlink()
    with dask_cluster(tmp_path / "cluster", workers=1) as cluster:
        assert (
            bench(policy, "--champion", 0.5, "--worst", 2, "--scheduler", cluster.address) == result
        )
    assert (lost.read_bytes(), kept.stat().st_mtime_ns) == (rows, written)


def test_a_fault_scores_nothing_and_a_landing_scores_by_the_formula(write_policy, tmp_path):
    def fly(policy):
        near_and_still = Slot(1, "open", 416708004)
        request = BenchRequest(
            policy, find_checkout(Path(SWARM)), [near_and_still], tmp_path, None, 0, 20, 1, None
        )
        return run_benchmark(request).as_json()["flights"][0]

    scout = write_policy(
        "print(*(state[:3] + state[138:]))\nreturn [0, 0, 0, 0, 0 if self.step == 1 else np.nan]"
    )
    flight = fly(scout)
    assert fly(scout / "drone_agent.py") == flight  # the same folder, so it resumes
    assert (flight["outcome"], flight["time"], flight["score"]) == ("MG_OUTPUT_NONFINITE", 0.02, 0)

    centre = np.loadtxt(Path(flight["flight"]).with_suffix(".log"))[0]
    assert flight["search_centre"] == pytest.approx(centre, abs=1e-4)
    informed = write_policy(
        INFORMED.format(correction=(rows_of(flight)[0, 10:13] - centre).tolist()), name="informed"
    )
    flight = fly(informed)
    last = rows_of(flight)[-1]
    assert flight["outcome"] == "LANDED"
    assert np.linalg.norm(last[1:4] - last[10:13]) < 0.7
    in_time = min((60 - flight["time"]) / (60 - flight["target_time"]), 1)
    safety = max(flight["min_clearance"] - 0.2, 0) / 0.8
    assert flight["score"] == pytest.approx(0.45 + 0.45 * in_time + 0.1 * safety)
    gap = np.linalg.norm(
        np.subtract(flight["closest"]["position"], flight["closest"]["obstacle_point"])
    )
    assert 0 < gap - flight["min_clearance"] < 0.07  # the hull lies between


def test_the_speedups_change_nothing_that_the_drone_observes(tmp_path):
    def tours(way):
        subprocess.run(
            [sys.executable, "-m", swarm_tour.__name__, SWARM, way, tmp_path / way],
            check=True,
            cwd=TESTS,
        )
        return json.loads((tmp_path / way).read_text())

    plain = tours("plain")
    assert tours("fast") == plain
    for steps in plain.values():
        assert np.mean([share_in_range for _, share_in_range, _ in steps]) > 0.2
    assert np.ptp([row[9] for _, _, row in plain["village"]]) > 0.1  # its pad moved
