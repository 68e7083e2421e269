"""Which of our nodes are on the ROS graph. Each latches its team and process id on one topic."""

import os
import socket
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from icuas26_evaluation.common.text import printable
from icuas26_evaluation.nodes.check.running import LONGEST_VALUE, RunningNode
from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.nodes.launch_plan import LAUNCH_PID
from icuas26_evaluation.settings import Settings

TOPIC = "/referee/roll_call"
_QOS = latched(100)


def answer_roll_call(node: Node, executable: str, settings: Settings) -> RunningNode:
    """Announce this process for as long as it lives, and give it as others will see it."""
    values = [
        KeyValue(key="team", value=printable(settings.team_name)),
        KeyValue(key="process", value=str(os.getpid())),
        KeyValue(key="launch", value=os.environ.get(LAUNCH_PID, "")),
    ]
    message = DiagnosticStatus(name=executable, hardware_id=socket.gethostname(), values=values)
    node.create_publisher(DiagnosticStatus, TOPIC, _QOS).publish(message)
    return _running_node(message)


def take_roll_call(node: Node, on_answer: Callable[[RunningNode], None]) -> None:
    """Calls back for each node that runs now or starts later, the caller included."""
    node.create_subscription(
        DiagnosticStatus, TOPIC, lambda message: on_answer(_running_node(message)), _QOS
    )


def _running_node(message: DiagnosticStatus) -> RunningNode:
    values = {pair.key: pair.value for pair in message.values}
    team, process, launch = (values.get(key, "") for key in ("team", "process", "launch"))
    texts = message.name, team, process, launch, message.hardware_id
    return RunningNode(*(printable(text[:LONGEST_VALUE]) for text in texts))
