import importlib.util
import os
import shutil

import pytest

from icuas26_evaluation.settings.layers import VARIABLES
from support.flights import eventful_flight

collect_ignore = [] if importlib.util.find_spec("rclpy") else ["ros"]

# Set on import, so that fixtures of any scope and every subprocess see the same.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # Jazzy then refuses a field of the wrong type, as Humble always does
for variable in VARIABLES:
    os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def pristine_run(tmp_path_factory):
    return eventful_flight(team_name="Aeras").write_logs(tmp_path_factory.mktemp("run"))


@pytest.fixture
def text_log(pristine_run, tmp_path):
    """A run's text log, with its JSON log and recording beside it, for the test to spoil."""
    return shutil.copytree(pristine_run.parent, tmp_path / "run") / pristine_run.name
