"""W1 for another publisher, and a review if the real one or the true time is unknown."""

from collections.abc import Sequence

from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.edges.messages import IntrusionMessage, Message
from icuas26_evaluation.edges.samples import BATTERY, CLOCK, Intrusion
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings.schema import Settings, topic_of


class PublisherRule:
    """The edge evaluator chooses whom to believe (`nodes/evaluator/publishers.py`)."""

    def __init__(self, settings: Settings, queue: EventQueue) -> None:
        self.mixed: BlindSpot | None = None
        self.doubted_clock: BlindSpot | None = None
        self._settings = settings
        self._queue = queue
        self._logged: set[tuple[Kind, str]] = set()

    def judge(self, time: float, messages: Sequence[Message], clock: ClockReading) -> None:
        for message in messages:
            if type(message) is IntrusionMessage and message.intrusion == Intrusion.MIXED:
                self.note_mixed(time, self._topic(message))
            elif type(message) is IntrusionMessage:
                self._log_once(Kind.OTHER_PUBLISHER, time, self._topic(message))
        if clock.late_clock_topic:
            self._log_once(Kind.LATE_CLOCK, time, topic_of(self._settings.clock_topic))
        if clock.in_doubt and not self.doubted_clock:
            self.doubted_clock = ReviewReason.CLOCK_IN_DOUBT.at(time)

    def note_mixed(self, time: float, topic: str) -> None:
        self._log_once(Kind.MIXED_PUBLISHERS, time, topic)
        self.mixed = self.mixed or ReviewReason.MIXED_PUBLISHERS.at(time, topic=topic)

    def _log_once(self, kind: Kind, time: float, topic: str) -> None:
        if (kind, topic) not in self._logged:
            self._logged.add((kind, topic))
            self._queue.add(kind, Finding(time), topic=topic)

    def _topic(self, message: IntrusionMessage) -> str:
        settings = self._settings
        if message.stream == CLOCK or message.agent == settings.num_robots:
            return topic_of(settings.clock_topic if message.stream == CLOCK else settings.agv_topic)
        battery_topic = settings.status_topic if settings.hardware else settings.battery_topic
        template = battery_topic if message.stream == BATTERY else settings.pose_topic
        return topic_of(template, settings.uavs[message.agent])
