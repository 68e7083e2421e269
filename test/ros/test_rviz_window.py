"""When RViz opens and closes. rviz2 is not on PyPI, and any process of that name will do."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml
from visualization_msgs.msg import MarkerArray

from icuas26_evaluation.nodes.launch_plan import OPEN_RVIZ
from support.live import LiveFlight

SCRIPT = '#!/bin/sh\necho $$ "$2" >>"$0.opened"\nwhile sleep 0.1; do :; done\n'


def is_open(window):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(window).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def opened(ros):
    """Gives the configuration of each window so far, by its process id."""
    program, record = ros.folder / "rviz2", ros.folder / "rviz2.opened"
    program.write_text(SCRIPT)
    program.chmod(0o755)
    record.touch()
    ros.environment |= {OPEN_RVIZ: "1", "PATH": f"{ros.folder}:{os.environ['PATH']}"}

    def opened():
        return {int(pid): path for pid, path in map(str.split, record.read_text().splitlines())}

    yield opened
    for window in filter(is_open, opened()):
        os.kill(window, signal.SIGKILL)


def test_the_final_verdict_stays_on_the_screen_until_the_next_run(ros, opened):
    boards = []
    ros.node.create_subscription(MarkerArray, "/visualization/scoreboard", boards.append, 1)
    flight = LiveFlight(ros)
    flight.begin()
    flight.climb(1.0)
    ros.until(lambda: boards and opened(), flight.emit)
    flight.mission_done()
    flight.land()
    flight.until_ended()  # which reads its output to the end, as a waiting script would
    ros.until(lambda: "Final: VALID" in [marker.text for marker in boards[-1].markers])
    assert not any(marker.lifetime.sec for marker in boards[-1].markers)
    (first,) = opened()
    assert is_open(first)

    referee = ros.start("eval_node", **flight.settings, bounds=[0.0, 0.0, 5.0, 4.0])
    ros.until(lambda: len(opened()) == 2 and not is_open(first))
    second, config = list(opened().items())[1]
    view = yaml.safe_load(Path(config).read_text())["Visualization Manager"]["Views"]["Current"]
    assert (view["Distance"], view["Focal Point"]["X"]) == pytest.approx((9.0, 4.075))
    ros.until(lambda: "Waiting for" in referee.output)
    referee.send(signal.SIGINT)
    ros.until(lambda: not is_open(second))


@pytest.mark.parametrize(
    ("script", "said"), [("#!/bin/sh\nexit 1", "RViz has closed"), ("", "RViz cannot be opened")]
)
def test_judging_goes_on_without_rviz(ros, opened, script, said):
    (ros.folder / "rviz2").write_text(script)
    ros.environment["PATH"] = f"{ros.folder}:{Path(sys.executable).parent}"
    flight = LiveFlight(ros)
    flight.until_said(said)
    flight.until_said("Judging since time zero")
