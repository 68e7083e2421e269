"""A team's reports and `mission_done`: none lost, none twice, and none from an earlier run."""

import os
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icuas26_evaluation.edges.samples import Notice, Report
from icuas26_evaluation.nodes.inbox import Inbox, message_class
from icuas26_evaluation.nodes.referee.unique_reports import MAX_REMEMBERED, Stamped, UniqueReports
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.topics import MISSION_DONE, REPORTS, Role

_DEPTH = 5000  # Fast DDS's own limit for one reader
_FLOOD = 200  # messages in one tick; a burst with every marker's report has 28, in two copies


class TeamInput(NamedTuple):
    """The team's part of a tick."""

    reports: tuple[Report, ...]
    mission_done: bool
    notices: tuple[Notice, ...]


class Announcements:
    """Hears the team's two topics. Call `listen` and then `take` once in each tick."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._reports = _AnyQosInbox(node, REPORTS, settings)
        self._done = _AnyQosInbox(node, MISSION_DONE, settings)
        self._unique = UniqueReports()
        self._started = time.monotonic() - _age_of_process()
        self._done_waiting = False
        self._stale_noticed = False

    @property
    def flooded(self) -> bool:
        """Whether the team sent far too much, when we last looked."""
        return self._reports.last_count + self._done.last_count > _FLOOD

    def listen(self, *, catching_up: bool) -> None:
        """While the referee catches up it takes no more than it holds, or a flood would win."""
        earliest = _on_wall_clock(self._started)
        for inbox in (self._done, self._reports):
            if not (catching_up and inbox.held):
                inbox.listen(earliest)

    def take(self, until: float) -> TeamInput:
        """What was heard, if it was sent by this time on the steady clock.

        `mission_done` comes one call late, so that reports sent just before it still count.
        """
        latest = _on_wall_clock(until)
        flags, stale_flags = self._done.take(latest)
        reports, stale_reports = self._reports.take(latest)
        done, self._done_waiting = self._done_waiting, any(map(_is_true, flags))
        notices: tuple[Notice, ...] = ()
        if not self._stale_noticed and (stale_reports or any(map(_is_true, stale_flags))):
            notices, self._stale_noticed = (Notice.STALE_MESSAGE,), True
        return TeamInput(self._unique.among(reports), done, notices)


class _AnyQosInbox:
    """Loses no message, whatever the publisher's QoS. A message may come in several copies.

    No single subscription will do: a reliable one ignores best-effort publishers, a best-effort
    one may drop, and only a transient-local one gets what was sent earlier. That last kind is added
    once such a publisher shows, since it makes every volatile publisher print a warning.
    """

    def __init__(self, node: Node, role: Role, settings: Settings) -> None:
        self._node, self._type = node, message_class(role.message_type)
        self._topic = topic_of(getattr(settings, role.setting))
        self._volatile = [
            self._subscribe(reliability, DurabilityPolicy.VOLATILE)
            for reliability in (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)
        ]
        self._latched: dict[ReliabilityPolicy, Inbox] = {}
        self._early_but_new: set[int] = set()
        self._stale: list[Stamped] = []
        self.held: list[Stamped] = []
        self.last_count = 0

    def take(self, latest: float) -> tuple[list[Stamped], list[Stamped]]:
        """This run's messages up to `latest`, and the stale ones."""
        messages, stale, self._stale = self.held, self._stale, []
        self.held = [message for message in messages if message.stamp > latest]
        return [message for message in messages if message.stamp <= latest], stale

    def listen(self, earliest: float) -> None:
        """Empty the queues. A latched message from before `earliest` is stale."""
        for publisher in self._node.get_publishers_info_by_topic(self._topic):
            qos = publisher.qos_profile
            is_latched = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
            if is_latched and qos.reliability not in self._latched:
                self._latched[qos.reliability] = self._subscribe(qos.reliability, qos.durability)
        latched = _take_all(*self._latched.values())
        # A volatile subscription gets only what is sent while it exists, whatever the stamp says.
        new = _take_all(*self._volatile)
        self.last_count = len(new)
        if len(self._early_but_new) < MAX_REMEMBERED:
            self._early_but_new.update(stamp for stamp, _ in new if stamp < earliest)
        self.held += new
        for message in latched:
            if message.stamp < earliest and message.stamp not in self._early_but_new:
                self._stale.append(message)
            else:
                self.held.append(message)

    def _subscribe(self, reliability: ReliabilityPolicy, durability: DurabilityPolicy) -> Inbox:
        qos = QoSProfile(depth=_DEPTH, reliability=reliability, durability=durability)
        return Inbox(self._node, self._type, self._topic, qos)


def _on_wall_clock(steady_time: float) -> float:
    """In nanoseconds, as a message's stamp is."""
    return time.time_ns() - (time.monotonic() - steady_time) * 1e9


def _take_all(*inboxes: Inbox) -> list[Stamped]:
    return [
        Stamped(info.source_timestamp, data) for inbox in inboxes for data, info in inbox.take()
    ]


def _is_true(flag: Stamped) -> bool:
    with suppress(struct.error):
        return wire.flag(flag.data)
    return False


def _age_of_process() -> float:
    """The run starts with the referee's process, seconds before that can listen.

    psutil's start time is only good to a second, and moves with the wall clock.
    """
    after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
    started = (int(after_name[19]) + 1) / os.sysconf("SC_CLK_TCK")  # field 22, rounded down
    return time.clock_gettime(time.CLOCK_BOOTTIME) - started
