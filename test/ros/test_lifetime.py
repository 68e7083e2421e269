"""No referee lives on unseen, to judge the next team's flight."""

import signal
import sys
import time
from importlib.util import find_spec

import pytest
from std_msgs.msg import Bool

from icuas26_evaluation.nodes.launch_plan import LAUNCH_PID
from support.live import LiveFlight

EXITING_NODE = """
import ctypes, sys
from icuas26_evaluation.nodes.runtime import run_node
from std_msgs.msg import Bool

def body(runtime):
    publisher = runtime.node.create_publisher(Bool, "/exiting", 1)
    runtime.spin(until=publisher.get_subscription_count)
    print("matched", flush=True)
    runtime.spin()
    sys.exit(7)

if sys.argv.pop() == "wheels":  # this handler is older than Fast DDS's, so it runs after them
    libc = ctypes.CDLL(None)
    libc.on_exit(libc.abort, None)
run_node("exiting", body)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["kill", "kill -9"])
def test_the_referee_ends_with_its_launch_and_the_safety_node_does_not(ros, number):
    """`launch` is not on PyPI. The nodes know only its process id, so any process will do."""
    launch = ros.run(sys.executable, "-c", "import signal; signal.pause()")
    ros.environment |= {LAUNCH_PID: str(launch.pid), "TMPDIR": str(ros.folder)}
    safety = ros.start("hardware_safety_node", num_robots=1)
    flight = LiveFlight(ros, mode="hardware")
    flight.begin()
    flight.climb(1.0)
    flight.until_said("[B2]")
    assert list(ros.folder.glob("icuas26_rviz_*"))
    launch.send(number)
    flight.until_ended()
    assert flight.evaluator.wait() == 0
    assert "Verdict: REVIEW" in flight.referee.output
    assert not list(ros.folder.glob("icuas26_rviz_*"))
    ros.until(lambda: "/return_to_base is True" in safety.output)
    assert safety.running


def test_a_node_exits_and_withdraws_its_topics_while_the_graph_changes(ros):
    """On the wheels, Fast DDS's own teardown would hang at one such exit in twenty."""
    ros.node.create_subscription(Bool, "/exiting", lambda _: None, 1)
    build = "wheels" if find_spec("fastrtps") else "sourced"
    node = ros.run(sys.executable, "-c", EXITING_NODE, build)
    ros.until(lambda: "matched" in node.output and ros.node.count_publishers("/exiting"))
    node.send(signal.SIGTERM)
    ros.until(
        lambda: not node.running,
        lambda: ros.node.destroy_publisher(ros.node.create_publisher(Bool, "/passing", 1)),
    )
    assert (node.wait(), node.output) == (7, "matched\n")
    deadline = time.monotonic() + 10  # half of the time after which DDS drops a silent peer
    ros.until(lambda: not ros.node.count_publishers("/exiting"))
    assert time.monotonic() < deadline


def test_check_and_a_new_referee_name_the_one_that_is_running(ros):
    ros.environment["TMPDIR"] = str(ros.folder)
    killed = ros.start("eval_node", world="empty")
    ros.until(lambda: killed.lines)
    killed.stop(signal.SIGKILL)
    (abandoned,) = ros.folder.glob("icuas26_rviz_*")

    old = ros.start("eval_node", world="empty", team_name="Aeras")
    new = ros.start("eval_node", world="empty", team_name="Borealis")
    named = f"eval_node of team Aeras, process {old.pid} on "
    ros.until(lambda: f"another referee is running: {named}" in new.output)
    assert "team Borealis, process" not in new.output
    assert not abandoned.exists()
    check = ros.run("icuas26-eval", "check", "--world", "empty", "--listen", "4")
    assert check.wait() == 2
    assert f"a referee is running already ({named}" in check.output
