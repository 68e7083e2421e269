import importlib.util
import os

from icuas26_evaluation.settings.layers import VARIABLES

collect_ignore = [] if importlib.util.find_spec("rclpy") else ["ros"]

# Set on import, so that fixtures of any scope and every subprocess see the same.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # Jazzy then refuses a field of the wrong type, as Humble always does
for variable in VARIABLES:
    os.environ.pop(variable, None)
