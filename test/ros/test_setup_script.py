"""launch/setup_icuas26_evaluation.sh, with real colcon and pip."""

import os
import subprocess
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseStamped

from support.workspace import OTHER_HOST, SETUP, make_workspace

BUILT_HERE = "icuas26_evaluation_interfaces"
THEIR_ROUTE = "points:\n  - [0, 2, 0.5]\n  - [1, 2, 0.5]\n"


class Shell:
    """The caller's ROS, less its copy of our interfaces, so that the workspace's own must serve."""

    def __init__(self, folder, host):
        self.workspace, self.repo, self.competition = make_workspace(folder, host)
        self.changes = {"PIP_NO_INDEX": "1", "COLCON_PREFIX_PATH": ""}  # nothing is missing, so nothing is fetched
        for name in ("AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "PYTHONPATH"):
            paths = os.environ.get(name, "").split(os.pathsep)
            self.changes[name] = os.pathsep.join(path for path in paths if BUILT_HERE not in path)
        self.changes["CMAKE_PREFIX_PATH"] = self.changes["AMENT_PREFIX_PATH"]

    def run(self, script):
        command = ["bash", "-c", script]
        done = subprocess.run(
            command, cwd=self.workspace, env=os.environ | self.changes, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def set_up(self):
        return self.run("src/icuas26_evaluation/launch/setup_icuas26_evaluation.sh")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("merged", [True, False], ids=["merged", "isolated"])
@pytest.mark.parametrize("linked", [True, False], ids=["symlinks", "copies"])
def test_each_layout_gives_installed_nodes_that_judge(tmp_path, ros, merged, linked):
    host, setup = (OTHER_HOST, "sim_setup.sh") if linked and not merged else ("icuas26_competition", "_setup.sh")
    shell = Shell(tmp_path, host)
    (shell.competition / "startup" / setup).write_text(SETUP)
    options = "--merge-install " * merged + "--symlink-install " * linked
    shell.run(f"colcon build {options} --packages-select {host}")
    theirs = shell.competition / "config" / "AGV_path_pillars_1.yaml"
    theirs.write_text(THEIR_ROUTE)
    stale = shell.workspace / "install" / ("" if merged else "icuas26_evaluation") / "share/icuas26_evaluation/log.txt"
    for file in (stale, shell.workspace / "build/icuas26_evaluation/CMakeCache.txt"):  # as the original leaves them
        file.parent.mkdir(parents=True)
        file.touch()

    assert f"kept {theirs}" in shell.set_up().stderr
    after_first = contents(shell.competition)
    shell.set_up()

    assert contents(shell.competition) == after_first
    assert theirs.read_text() == THEIR_ROUTE
    assert not stale.exists()
    assert list((shell.workspace / "log").rglob("log.txt"))
    install = shell.workspace / "install"
    prefix, competition = (install if merged else install / name for name in ("icuas26_evaluation", host))
    assert (install / ".colcon_install_layout").read_text().strip() == ("merged" if merged else "isolated")
    assert (prefix / "share/icuas26_evaluation/launch/launch.py").is_symlink() == linked
    assert (prefix / "share/icuas26_evaluation/launch/launch.py").is_file()
    for name in (
        "worlds/pillars_1_world.sdf",
        "worlds/pillars_1/meshes/pillars_1.bt",
        "config/charging_pillars_1.yaml",
        "launch/drone_spawn_list/positions_pillars_1.txt",
    ):
        assert (competition / "share" / host / name).is_file()

    sourced = f"source install/setup.bash && source src/{host}/startup/{setup} && "
    where = f"python3 -c 'import icuas26_evaluation as a, {BUILT_HERE} as b; print(a.__file__, b.__file__)'"
    places = shell.run(f"{sourced} command -v icuas26-eval && {where}").stdout.split()
    assert [Path(place).is_relative_to(shell.workspace) for place in places] == [True] * 3
    checked = shell.run(f"{sourced} icuas26-eval check --files-only").stdout
    assert f"/{host}/worlds/pillars_1/meshes/pillars_1.bt" in checked
    shipped = shell.run(
        f"{sourced} python3 -c 'from icuas26_evaluation.common.shipped import *; print(shipped_dir())'"
    ).stdout
    assert Path(shipped.strip()) == (shell.repo if linked else prefix / "share/icuas26_evaluation")
    if not linked:
        sourced += f"export PYTHONPATH={shell.repo}:$PYTHONPATH && "  # as start.sh does
    compiled = set(shell.workspace.rglob("*.nbc"))
    assert_installed_nodes_judge(ros, shell, prefix / "lib" / "icuas26_evaluation", sourced)
    assert compiled == set(shell.workspace.rglob("*.nbc")) != set(), "the set-up left compiling to the nodes"


def assert_installed_nodes_judge(ros, shell, executables, sourced):
    def start(name):
        command = f"cd {shell.workspace} && {sourced} exec {executables / name} --ros-args -p mission_timeout:=1"
        return ros.run("bash", "-c", command, variables=shell.changes)

    start("edge_evaluator_node")
    safety, referee = start("hardware_safety_node"), start("eval_node")
    poses = [ros.node.create_publisher(PoseStamped, f"/cf_{number}/pose", 10) for number in (1, 2)]
    ros.node.create_timer(0.1, lambda: [each.publish(PoseStamped()) for each in poses])
    ros.until(lambda: not referee.running and "/return_to_base" in safety.output)
    assert referee.wait() == 0, referee.output
    (log,) = (shell.workspace / "results").glob("log_Les*Aigles_pillars_1_2_4.0.txt")
    assert "Mission timeout" in log.read_text()
