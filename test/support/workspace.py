"""A scratch colcon workspace like the container's, with a copy of this repository in it."""

import shutil

from support.paths import REPO

COMPETITION = "icuas26_competition"
OTHER_HOST = "hero_crazyflies_benchmarking"
_COMPETITION_CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(icuas26_competition NONE)
find_package(ament_cmake_core REQUIRED)
install(DIRECTORY config launch worlds DESTINATION share/${PROJECT_NAME})
ament_package()
"""
_COMPETITION_XML = """\
<package format="3">
  <name>icuas26_competition</name><version>0.0.0</version><description>Scratch</description>
  <maintainer email="nobody@example.org">Nobody</maintainer><license>MIT</license>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""
SETUP = """\
export NUM_ROBOTS=2
export KEYWORD=pillars_1 # or empty
export ENV_NAME=${KEYWORD}_world
export COMM_RANGE=4
export TEAM_NAME="Les Aigles"
"""
OTHER_SETUPS = {
    "sim_setup.sh": "export NUM_ROBOTS=10 ENV_NAME=hall_world COMM_RANGE=3\n",
    "real_setup.sh": "export NUM_ROBOTS=3 ENV_NAME=hall_world COMM_RANGE=2 MIN_BATTERY=3.2\n",
}
_NOT_MOUNTED = (".*", "__pycache__", "*.egg-info", "build", "dist", "log_*_*_*", "test")


def make_workspace(folder, host=COMPETITION, parts=(".",)):
    """The workspace, the mounted repository with these of its folders, and the host package."""
    workspace = folder / "ros2_ws"
    repo = workspace / "src" / "icuas26_evaluation"
    for part in parts:
        shutil.copytree(REPO / part, repo / part, ignore=shutil.ignore_patterns(*_NOT_MOUNTED))
    return workspace, repo, make_host(workspace / "src" / host)


def make_host(package):
    """The competition's package or, under any other name, one with the other host's setup files."""
    for name in ("config", "launch/drone_spawn_list", "startup", "worlds"):
        (package / name).mkdir(parents=True)
    (package / "CMakeLists.txt").write_text(_COMPETITION_CMAKE.replace(COMPETITION, package.name))
    (package / "package.xml").write_text(_COMPETITION_XML.replace(COMPETITION, package.name))
    setups = {"_setup.sh": SETUP} if package.name == COMPETITION else OTHER_SETUPS
    for name, text in setups.items():
        (package / "startup" / name).write_text(text)
    return package
