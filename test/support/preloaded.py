"""The libraries that the server in `forks.py` imports once, so that no command or node has to."""

import gc
import importlib
import importlib.util

import numba

for library in (
    "jinja2",
    "mcap.writer",
    "networkx",
    "rich.console",
    "rosbags.typesys.stores.ros2_humble",
    "scipy.linalg",
    "scipy.spatial",
    "trimesh",
    "yaml",
):
    importlib.import_module(library)

if importlib.util.find_spec("rclpy"):
    for library in (
        "rclpy.node",
        "rclpy.executors",
        "diagnostic_msgs.msg",
        "sensor_msgs.msg",
        "visualization_msgs.msg",
    ):
        importlib.import_module(library)

numba.njit(lambda: 0)()  # numba loads most of itself at the first call
gc.freeze()  # or each child's collector would copy every page
