"""No referee lives on unseen, to judge the next team's flight."""

import signal
import sys

import pytest

from icuas26_evaluation.nodes.launch_plan import LAUNCH_PID
from support.live import LiveFlight


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["kill", "kill -9"])
def test_the_referee_ends_with_its_launch_and_the_safety_node_does_not(ros, number):
    """`launch` is not on PyPI. All that the nodes know of it is its process id, so any process will do."""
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
    check = ros.run("icuas26-eval", "check", "--world", "empty", "--set", f"results_dir={ros.results}")
    assert check.wait() == 2
    assert f"a referee is running already ({named}" in check.output
