"""Our runner on Aerialist's code, with only the simulator replaced. See `.ci/run aerialist`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from icuas26_evaluation.rulebooks.uav_testing.runner import aerialist_command
from support.paths import REPO

PYTHON = os.environ.get("AERIALIST_PYTHON")
SIMULATOR = Path(__file__).with_name("simulator")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not PYTHON, reason="AERIALIST_PYTHON is not set"),
]
STUDY = """
drone: {port: ros, params_file: params.csv, mission_file: mission.plan}
simulation: {simulator: ros, speed: 1, headless: true}
test: {commands_file: commands.csv}
"""
# The container is the folder `io`, and Aerialist's own command flies in it.
DOCKER = """
echo "$*" >> docker.txt
inside() { sed "s#/io/#$HOME/io/#g; s#/src/aerialist/results/#$HOME/io/#g"; }
case "$1 $2" in
run*) mkdir io; echo c0ffee;;
"exec -it") echo "the input device is not a TTY" >&2; exit 1;;
exec*) shift 3; cd src; unset AGENT; $(echo "$*" | inside) 2>&1;;
"cp c0ffee:"*) cp "${2#c0ffee:}" "$3";;
cp*) inside < "$2" > "io/$(basename "$2")";;
esac
"""


@pytest.fixture
def generate(files, monkeypatch):
    """The organisers' command, with Aerialist as in its image: a folder with `.env` beside it."""
    probe = [PYTHON, "-c", "import aerialist.px4; print(aerialist.px4.__path__[0])"]
    package = Path(subprocess.check_output(probe, text=True).strip()).parent
    shutil.copytree(package, files.folder / "src/aerialist")
    shutil.copy(SIMULATOR / "mavsdk.py", files.folder / "src")
    folder = f"{files.folder}/"
    files.write("src/.env", f"PX4_HOME={folder}\nCATKIN_HOME={folder}\nAGENT=local\n")

    roslaunch = shlex.join([sys.executable, str(SIMULATOR / "roslaunch.py")])
    for name, script in (
        ("roslaunch", f'PYTHONPATH="{REPO}" exec {roslaunch} "$@"'),
        ("make", ""),
        ("docker", DOCKER),
    ):
        files.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    files.write("bin/python3", f'#!/bin/sh\nPYTHONPATH="{folder}src" exec "{PYTHON}" "$@"\n').chmod(
        0o755
    )
    monkeypatch.setenv("PATH", f"{folder}bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", folder)  # Aerialist appends to ~/.bashrc
    monkeypatch.setenv("ROS_HOME", folder)
    # Otherwise each start compiles pandas and scipy anew.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.chdir(files.folder)

    files.plan((3, 53))
    files.write("params.csv", "NAV_ACC_RAD, 0.5\n")
    files.write("commands.csv", "timestamp,mode,x,y,z,r\n1,3,0,0,0.5,0\n")
    return "uav-testing", "generate", files.write("study.yaml", STUDY), 1


def assert_flown_as_forecast(files, report):
    """The pilot flies, so they agree only if the boxes and mission reached it unchanged."""
    printed = (files.folder / "generated_tests/runs/001/runner.txt").read_text()
    assert len(report["tests"]) == 1, printed
    assert report["tests"][0]["min_distance"] == pytest.approx(
        report["tests"][0]["forecast"], abs=0.1
    )
    assert '["set_param_float", "NAV_ACC_RAD", 0.5]' in (files.folder / "calls.txt").read_text()


def test_the_local_agent_flies_the_organisers_form(cli, files, generate):
    assert_flown_as_forecast(files, cli.json(*generate))


def test_the_docker_agent_flies_a_bare_mission_with_no_terminal(cli, files, generate, monkeypatch):
    monkeypatch.setenv("AGENT", "docker")
    report = cli.json(*generate[:2], "mission.plan", "--budget", 1, "--aerialist-python", "python3")
    assert_flown_as_forecast(files, report)
    assert (files.folder / "docker.txt").read_text().endswith("kill c0ffee\n")


def test_a_box_that_would_not_reach_the_container_stops_the_run(files, generate, monkeypatch):
    monkeypatch.setenv("AGENT", "docker")
    boxes = [(2, 2, 20, x, 25, 0, 0) for x in (-30, -20, -10, 0, 10)]
    test = files.test(*boxes, head="drone: {port: ros, mission_file: mission.plan}\n")
    if (files.folder / "src/aerialist/px4/aerialist_test.py").exists():
        pytest.skip("this Aerialist hands the whole file to the container")
    command = [word.format(test=test, log="run.ulg") for word in aerialist_command("python3")]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, "obstacles into Docker" in result.stderr) == (1, True), result.stderr
    assert not (files.folder / "docker.txt").exists()


def test_a_stopped_search_takes_the_simulator_with_it(files, generate, monkeypatch):
    monkeypatch.setenv("SIMULATOR_HANGS", "1")
    command = [sys.executable, "-m", "icuas26_evaluation", *map(str, generate)]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(REPO)}) as search:
        while not (files.folder / "pid").exists() and search.poll() is None:
            time.sleep(0.05)
        search.send_signal(signal.SIGTERM)
        assert search.wait() == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int((files.folder / "pid").read_text()), 0)
