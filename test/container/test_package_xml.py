"""One key that rosdep does not know fails `rosdep install` for the whole workspace."""

import re
from xml.etree import ElementTree as ET

from support.paths import REPO

# Look a key up in ros/rosdistro, in rosdep/python.yaml or humble/distribution.yaml, before you add it.
KNOWN_TO_ROSDEP = [
    "ament_cmake",
    "ament_index_python",
    "builtin_interfaces",
    "crazyflie_interfaces",
    "diagnostic_msgs",
    "geometry_msgs",
    "launch",
    "launch_ros",
    "nav_msgs",
    "rcl_interfaces",
    "rclpy",
    "ros2launch",
    "rosgraph_msgs",
    "rosidl_default_generators",
    "rosidl_default_runtime",
    "rviz2",
    "sensor_msgs",
    "std_msgs",
    "std_srvs",
    "tf2_msgs",
    "visualization_msgs",
    "python3-jinja2",
    "python3-matplotlib",
    "python3-networkx",
    "python3-numba",
    "python3-numpy",
    "python3-psutil",
    "python3-pytest",
    "python3-rich",
    "python3-rosbags-pip",
    "python3-scipy",
    "python3-shapely",
    "python3-yaml",
]
IN_BOTH_HOSTS_WORKSPACES = ["icuas25_msgs", "icuas26_evaluation_interfaces"]


def keys_of(folder):
    return {each.text for each in ET.parse(folder / "package.xml").getroot() if each.tag.endswith("depend")}


def test_every_key_resolves():
    assert keys_of(REPO) | keys_of(REPO / "interfaces") <= {*KNOWN_TO_ROSDEP, *IN_BOTH_HOSTS_WORKSPACES}


def test_every_interface_package_that_the_nodes_import_is_a_key():
    source = "\n".join(file.read_text() for file in (REPO / "icuas26_evaluation" / "nodes").glob("*.py"))
    assert set(re.findall(r"^from (\w+)\.(?:msg|srv) import", source, re.MULTILINE)) - keys_of(REPO) == set()
