"""The scoreboard and the streams' health as standard ROS diagnostics."""

from collections.abc import Mapping, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from icuas26_evaluation.nodes.display.scoreboard import RECALL, Line, Scoreboard
from icuas26_evaluation.nodes.display.stream_health import Health, Stream
from icuas26_evaluation.record.events import Tone

TOPIC = "/diagnostics"
_PREFIX = "icuas26_evaluation"
_LINE_LEVELS = {Tone.WARN: DiagnosticStatus.WARN, Tone.BAD: DiagnosticStatus.ERROR}
_STREAM_LEVELS = {
    Health.AWAITED: DiagnosticStatus.WARN,
    Health.MISSING: DiagnosticStatus.ERROR,
    Health.SILENT: DiagnosticStatus.ERROR,
}


class Diagnostics:
    """One status for the run, one for the network and one for each stream."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, 1)

    @property
    def watched(self) -> bool:
        """Whether anybody subscribes."""
        return bool(self._publisher.get_subscription_count())

    def publish(self, board: Scoreboard, streams: Sequence[Stream]) -> None:
        """Builds nothing unless somebody subscribes."""
        if not self.watched:
            return
        time = "" if board.time is None else f"{board.time:.1f}"
        run = {
            "team": board.team,
            "run time": time,
            "mission time": time,  # the older name, which users' programs may read
            "status": board.standing.status.value,
            "reason": board.standing.reason,
            "alerts": "; ".join([RECALL] * board.recall + [alert.text for alert in board.alerts]),
            "last events": "\n".join(board.events),
        }
        network = {
            "cut off": ", ".join(board.cut_off),
            "seconds until C4": "" if board.outage_left is None else f"{board.outage_left:.1f}",
        }
        message = DiagnosticArray()
        message.status = [
            _line_status("run", board.verdict, run),
            _line_status("network", board.network, network),
            *(_stream_status(stream, board.hearing) for stream in streams),
        ]
        message.header.stamp = self._clock.now().to_msg()
        self._publisher.publish(message)


def _line_status(name: str, line: Line, values: Mapping[str, str]) -> DiagnosticStatus:
    level = _LINE_LEVELS.get(line.tone, DiagnosticStatus.OK)
    return _status(name, "referee", level, line.text, values)


def _stream_status(stream: Stream, hearing: bool) -> DiagnosticStatus:
    if not hearing:
        message = "the edge evaluator does not answer"
        return _status(stream.name, stream.agent, DiagnosticStatus.STALE, message, {})
    values = {
        "rate (Hz)": f"{stream.rate:.1f}",
        "silence (s)": "" if stream.silence is None else f"{stream.silence:.1f}",
    }
    level = _STREAM_LEVELS.get(stream.health, DiagnosticStatus.OK)
    return _status(stream.name, stream.agent, level, stream.health.value, values)


def _status(
    name: str, hardware: str, level: bytes, message: str, values: Mapping[str, str]
) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(
        level=level, name=f"{_PREFIX}: {name}", message=message, hardware_id=hardware, values=pairs
    )
