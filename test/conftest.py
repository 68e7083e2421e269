"""How the tests are written.

`test/` mirrors the package, and shared helpers are in `support/`. Tests that need rclpy are in
`ros/`, which is left out only where rclpy is absent. No test gets a second try.

- To test a rule, script a flight with `support.flights.Flight`. It feeds the real referee.
- To test a command, use `support.commands.icuas26_eval`, which forks from a process that has
  imported the libraries. Pass `fresh=True` where start-up itself matters. Live tests fork their
  nodes in the same way, unless `ros.fresh` is set.
- A live test has a DDS domain of its own. Wait for what you expect, not for a fixed time.
- Mark a test `realtime` if its processes must keep up with the wall clock, and `slow` if it takes
  over a second. Live, browser and cluster tests are slow without a mark.

The code is written for Humble and tested on Jazzy. So `ros/test_humble_names.py` lists the rclpy
names that the nodes may use, and `container/test_package_xml.py` the keys that rosdep knows.
"""

import importlib.util
import os
import shutil
import signal

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.settings.layers import VARIABLES
from support.flights import eventful_flight

collect_ignore = [] if importlib.util.find_spec("rclpy") else ["ros"]

# Set on import, so that fixtures of any scope and every subprocess see the same.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # Jazzy then checks field types, as Humble always does
for variable in (*VARIABLES, "CFS_TYPE", "AGV_VEL", "SPAWN_POSE_DOC"):
    os.environ.pop(variable, None)
# A shell's background job ignores Ctrl+C, and so would every program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The same goes for a hang-up under nohup. A handler keeps us running, and is not inherited.
if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)

LIVE_TESTS = "test/ros/"
SLOW_FIXTURES = {"browser", "cluster"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The live tests take longest, so they start first and the rest fill the gaps."""
    items.sort(key=lambda item: not item.nodeid.startswith(LIVE_TESTS))
    for item in items:
        waits = item.nodeid.startswith(LIVE_TESTS) or item.get_closest_marker("realtime")
        if waits or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A file's tests share a process and its fixtures. Live tests spread out: they mostly wait."""
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return nodeid if nodeid.startswith(LIVE_TESTS) else super()._split_scope(nodeid)

    config.option.loadscopereorder = False
    return Scheduling(config, log)


@pytest.fixture(scope="session")
def pristine_run(tmp_path_factory):
    return eventful_flight(team_name="Aeras").write_logs(tmp_path_factory.mktemp("run"))


@pytest.fixture
def text_log(pristine_run, tmp_path):
    """A run's text log, with its JSON log and recording beside it, for the test to spoil."""
    return shutil.copytree(pristine_run.parent, tmp_path / "run") / pristine_run.name


@pytest.fixture
def command(capsys):
    """Runs `icuas26-eval` in this process, and gives all that it printed."""

    def command(*words, status=0):
        capsys.readouterr()
        result = main([str(word) for word in words])
        printed = "".join(capsys.readouterr())
        assert result == status, printed
        return printed

    return command
