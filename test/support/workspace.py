"""A scratch colcon workspace like the container's, with a copy of this repository mounted in it."""

import shutil

from support.paths import REPO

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


def make_workspace(folder):
    """The workspace, the mounted repository and the competition package."""
    workspace = folder / "ros2_ws"
    repo, competition = workspace / "src" / "icuas26_evaluation", workspace / "src" / "icuas26_competition"
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "log_*", "test")
    shutil.copytree(REPO, repo, ignore=unwanted)
    for name in ("config", "launch", "startup", "worlds"):
        (competition / name).mkdir(parents=True)
    (competition / "CMakeLists.txt").write_text(_COMPETITION_CMAKE)
    (competition / "package.xml").write_text(_COMPETITION_XML)
    (competition / "startup" / "_setup.sh").write_text(SETUP)
    return workspace, repo, competition
