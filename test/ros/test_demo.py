import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from support.manual import DOCS, blocks, shows
from support.paths import REPO
from support.processes import PATIENCE

ANOTHER_RUNS_VARIABLES = {
    "NUM_ROBOTS": "2",
    "ENV_NAME": "city_1_world",
    "CHARGING_FILE": "x.yaml",
    "TEAM_NAME": "them",
    "CFS_TYPE": "real",
}


@contextmanager
def demo(results):
    """In a process group of its own, as a terminal starts it, even under a background job."""
    with subprocess.Popen(
        ["env", "--default-signal=INT", REPO / "scripts/demo.sh", results.name],
        cwd=results.parent,
        env=os.environ | ANOTHER_RUNS_VARIABLES,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def left_behind(process):
    states = subprocess.run(
        ["ps", "-o", "stat=", "-s", str(process.pid)], capture_output=True, text=True, check=False
    )
    return [state for state in states.stdout.split() if not state.startswith("Z")]


@pytest.mark.realtime
def test_the_demo_judges_a_valid_run_and_reports_it(tmp_path):
    results = tmp_path / "it's: my #1 folder"
    with demo(results) as process:
        output, _ = process.communicate(timeout=60 + 2 * PATIENCE)
        assert process.returncode == 0, output
        assert not left_behind(process)
    log = json.loads((results / "log_demo_pillars_1_5_6.0.json").read_text())
    assert {"B2", "C2", "C3", "A1", "A2", "A3", "B4", "B1", "M2"} <= {
        event["code"] for event in log["events"]
    }
    assert log["verdict"]["valid"]
    assert all(event["message"] in output for event in log["events"])
    assert (results / "log_demo_pillars_1_5_6.0.html").is_file()
    (in_tutorial,) = blocks(DOCS / "tutorials/organiser.md")[0].steps
    assert shows(output, in_tutorial.shown), output


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -signal.SIGKILL)],
    ids=["ctrl-c", "kill -9"],
)
def test_a_stopped_demo_keeps_its_log_and_leaves_no_process(tmp_path, send, number, status):
    with demo(tmp_path / "results") as process:
        assert any("left the base" in line for line in process.stdout)
        send(process.pid, number)
        output, _ = process.communicate(timeout=PATIENCE)
        assert (process.returncode, "Traceback" in output) == (status, False), output
        deadline = time.monotonic() + PATIENCE
        while left_behind(process):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert "left the base" in (tmp_path / "results/log_demo_pillars_1_5_6.0.txt").read_text()
