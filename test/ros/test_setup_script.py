"""launch/setup_icuas26_evaluation.sh, with real colcon and pip."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseStamped

from support.paths import REPO
from support.workspace import COMPETITION, OTHER_HOST, SETUP, make_workspace

NAME = "icuas26_evaluation"
INTERFACES = "icuas26_evaluation_interfaces"
THEIR_ROUTE = "points:\n  - [0, 2, 0.5]\n  - [1, 2, 0.5]\n"
WORLD_FILES = [
    "worlds/pillars_1_world.sdf",
    "worlds/pillars_1/meshes/pillars_1.bt",
    "config/charging_pillars_1.yaml",
    "launch/drone_spawn_list/positions_pillars_1.txt",
]
NO_MESSAGES = f"""\
cmake_minimum_required(VERSION 3.16)
project({INTERFACES} NONE)
find_package(ament_cmake_core REQUIRED)
ament_package()
"""


class Workspace:
    """A colcon workspace in which only the host package has been built."""

    def __init__(self, folder, host, merged, linked):
        self.root, self.repo, self.host = make_workspace(folder, host)
        self.merged, self.linked = merged, linked
        self.setup_file = (
            self.host / "startup" / ("sim_setup.sh" if host == OTHER_HOST else "_setup.sh")
        )
        self.setup_file.write_text(SETUP)
        self.variables = {"PIP_NO_INDEX": "1", "COLCON_PREFIX_PATH": ""}  # no library is missing
        options = {"--merge-install": merged, "--symlink-install": linked}
        chosen = " ".join(option for option, wanted in options.items() if wanted)
        self.run(f"colcon build {chosen} --packages-select {host}")

    def prefix(self, package):
        return self.root / "install" if self.merged else self.root / "install" / package

    def run(self, script):
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.root,
            env=os.environ | self.variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def sourced(self, script):
        return (
            f"cd {self.root} && source install/setup.bash && source {self.setup_file} && {script}"
        )

    def output(self, script):
        return self.run(self.sourced(script)).stdout.strip()

    def file_of(self, module):
        return Path(self.output(f"python3 -c 'import {module}; print({module}.__file__)'"))

    def set_up(self):
        return self.run(f"src/{NAME}/launch/setup_icuas26_evaluation.sh")

    def hide_callers_interfaces(self):
        """The workspace's own must then serve."""
        for name in ("AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "PYTHONPATH"):
            paths = os.environ.get(name, "").split(os.pathsep)
            self.variables[name] = os.pathsep.join(path for path in paths if INTERFACES not in path)
        self.variables["CMAKE_PREFIX_PATH"] = self.variables["AMENT_PREFIX_PATH"]

    def borrow_callers_builds(self):
        """Saves a minute of compiling: the messages and the kernels are the caller's."""
        (self.repo / "interfaces/CMakeLists.txt").write_text(NO_MESSAGES)
        imported_from = self.root / "build" / NAME if self.linked else self.repo
        for package in (
            path.parent.relative_to(REPO) for path in (REPO / NAME).rglob("__init__.py")
        ):
            for cache in (REPO / NAME).rglob(numba_cache_name(REPO / package)):
                copy = self.repo / cache.relative_to(REPO)
                shutil.copytree(cache, copy.with_name(numba_cache_name(imported_from / package)))


def numba_cache_name(folder):
    return f"{folder.name}_{hashlib.sha1(bytes(folder)).hexdigest()}"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_containers_layout_from_nothing_and_then_again(tmp_path, ros):
    workspace = Workspace(tmp_path, COMPETITION, merged=True, linked=True)
    workspace.hide_callers_interfaces()
    assert_set_up_keeps_what_is_there(workspace)
    after_first = contents(workspace.host)
    workspace.set_up()

    assert contents(workspace.host) == after_first
    assert workspace.file_of(INTERFACES).is_relative_to(workspace.root)
    assert_installed(workspace)
    assert_nodes_judge(ros, workspace)


def test_the_opposite_layout_of_isolated_copies(tmp_path, ros):
    workspace = Workspace(tmp_path, COMPETITION, merged=False, linked=False)
    workspace.borrow_callers_builds()
    assert_set_up_keeps_what_is_there(workspace)
    assert_installed(workspace)
    assert_nodes_judge(ros, workspace)


@pytest.mark.parametrize(
    ("host", "merged", "linked"),
    [(OTHER_HOST, False, True), (COMPETITION, True, False)],
    ids=["isolated symlinks", "merged copies"],
)
def test_the_mixed_layouts(tmp_path, host, merged, linked):
    workspace = Workspace(tmp_path, host, merged, linked)
    workspace.borrow_callers_builds()
    assert_set_up_keeps_what_is_there(workspace)
    assert_installed(workspace)


def assert_set_up_keeps_what_is_there(workspace):
    """A file of the host's that differs from ours, and a log in the original package's build."""
    their_route = workspace.host / "config" / "AGV_path_pillars_1.yaml"
    their_route.write_text(THEIR_ROUTE)
    old_log = workspace.prefix(NAME) / "share" / NAME / "log.txt"
    for file in (old_log, workspace.root / "build" / NAME / "CMakeCache.txt"):
        file.parent.mkdir(parents=True)
        file.touch()

    assert f"kept {their_route}" in workspace.set_up().stderr
    assert their_route.read_text() == THEIR_ROUTE
    assert not old_log.exists()
    assert list((workspace.root / "log").rglob("log.txt"))


def assert_installed(workspace):
    layout = (workspace.root / "install/.colcon_install_layout").read_text().strip()
    assert layout == ("merged" if workspace.merged else "isolated")
    share, host = workspace.prefix(NAME) / "share" / NAME, workspace.host.name
    assert (share / "launch/launch.py").is_file()
    assert (share / "launch/launch.py").is_symlink() == workspace.linked
    assert (workspace.prefix(INTERFACES) / "share" / INTERFACES / "package.xml").is_file()
    for name in WORLD_FILES:
        assert (workspace.prefix(host) / "share" / host / name).is_file()

    assert Path(workspace.output("command -v icuas26-eval")).is_relative_to(workspace.root)
    assert workspace.file_of(NAME).is_relative_to(workspace.root)
    checked = workspace.output("icuas26-eval check --files-only")
    assert f"/{host}/worlds/pillars_1/meshes/pillars_1.bt" in checked
    shipped = workspace.output(
        f"python3 -c 'from {NAME}.common.shipped import *; print(shipped_dir())'"
    )
    assert Path(shipped) == (workspace.repo if workspace.linked else share)


def assert_nodes_judge(ros, workspace):
    def start(node):
        executable = workspace.prefix(NAME) / "lib" / NAME / node
        command = f"exec {executable} --ros-args -p mission_timeout:=1"
        if not workspace.linked:  # as start.sh does
            command = f"PYTHONPATH={workspace.repo}:$PYTHONPATH {command}"
        return ros.run("bash", "-c", workspace.sourced(command), variables=workspace.variables)

    compiled = set(workspace.root.rglob("*.nbc"))
    start("edge_evaluator_node")
    safety, referee = start("hardware_safety_node"), start("eval_node")
    publishers = [ros.node.create_publisher(PoseStamped, f"/cf_{uav}/pose", 10) for uav in (1, 2)]
    ros.node.create_timer(0.1, lambda: [poses.publish(PoseStamped()) for poses in publishers])
    ros.until(lambda: not referee.running and "/return_to_base" in safety.output)

    assert referee.wait() == 0, referee.output
    (log,) = (workspace.root / "results").glob("log_Les*Aigles_pillars_1_2_4.0.txt")
    assert "Mission timeout" in log.read_text()
    assert compiled, "the set-up compiled no kernel"
    assert set(workspace.root.rglob("*.nbc")) == compiled, "the set-up left compiling to the nodes"
