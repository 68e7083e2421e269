"""One key that rosdep does not know fails `rosdep install` for the whole workspace."""

import re
from xml.etree import ElementTree as ET

from support.paths import REPO

# Before you add a key, look it up in ros/rosdistro: rosdep/python.yaml or humble/distribution.yaml.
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
    "octomap_msgs",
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
    "python3-opencv",
    "python3-psutil",
    "python3-pytest",
    "python3-rich",
    "python3-rosbags-pip",
    "python3-scipy",
    "python3-shapely",
    "python3-yaml",
]
IN_BOTH_HOSTS_WORKSPACES = [
    "icuas25_msgs",
    "icuas26_evaluation_interfaces",
    "ros2_aruco_interfaces",
]


def keys_of(folder):
    package = ET.parse(folder / "package.xml").getroot()
    return {element.text for element in package if element.tag.endswith("depend")}


def test_every_key_resolves():
    keys = keys_of(REPO) | keys_of(REPO / "interfaces")
    assert keys <= {*KNOWN_TO_ROSDEP, *IN_BOTH_HOSTS_WORKSPACES}


def test_every_interface_package_that_the_nodes_import_is_a_key():
    nodes = REPO / "icuas26_evaluation" / "nodes"
    source = "\n".join(file.read_text() for file in nodes.rglob("*.py"))
    imported = set(re.findall(r"^from (\w+)\.(?:msg|srv) import", source, re.MULTILINE))
    assert "geometry_msgs" in imported
    assert imported <= keys_of(REPO)
