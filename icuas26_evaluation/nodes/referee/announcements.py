"""What a team announces: its reports and `mission_done`, none lost, none twice, and none from an earlier run."""

import os
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icuas26_evaluation.edges.samples import Notice, Report
from icuas26_evaluation.nodes.inbox import Inbox, message_class
from icuas26_evaluation.nodes.referee.unique_reports import UniqueReports
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.topics import MISSION_DONE, REPORTS, Role

_DEPTH = 5000  # Fast DDS's own limit for one reader
_REMEMBERED = 50_000

_Stamped: TypeAlias = tuple[int, bytes]
"""A message with its publisher's time stamp, in nanoseconds, which tells copies from repeats."""


class Announced(NamedTuple):
    """The team's part of a tick."""

    reports: tuple[Report, ...]
    mission_done: bool
    notices: tuple[Notice, ...]


class Announcements:
    """Hears the team's two topics. Call `take` once in each tick."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._reports = _AnyQos(node, REPORTS, settings)
        self._done = _AnyQos(node, MISSION_DONE, settings)
        self._unique = UniqueReports()
        self._started = time.monotonic() - _age_of_process()
        self._done_waiting = False
        self._stale_noticed = False

    def take(self) -> Announced:
        """`mission_done` comes one call late, so that reports sent just before it are in before the run can end."""
        earliest = time.time_ns() - (time.monotonic() - self._started) * 1e9
        flags, stale_flags = self._done.take(earliest)
        reports, stale_reports = self._reports.take(earliest)
        done, self._done_waiting = self._done_waiting, any(map(_is_true, flags))
        notices: tuple[Notice, ...] = ()
        if not self._stale_noticed and (stale_reports or any(map(_is_true, stale_flags))):
            notices, self._stale_noticed = (Notice.STALE_MESSAGE,), True
        return Announced(self._unique.among(reports), done, notices)


class _AnyQos:
    """A topic whose messages must not be lost, whatever the publisher's QoS. A message may come in several copies.

    No single subscription will do: a reliable one ignores best-effort publishers, a best-effort one may drop, and only
    a transient-local one gets what was sent earlier. That last kind is added once such a publisher shows, since it
    makes every volatile publisher print a warning.
    """

    def __init__(self, node: Node, role: Role, settings: Settings) -> None:
        self._node, self._type = node, message_class(role.message_type)
        self._topic = topic_of(getattr(settings, role.setting))
        reliabilities = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT
        self._volatile = [self._subscribe(each, DurabilityPolicy.VOLATILE) for each in reliabilities]
        self._latched: dict[Any, Inbox] = {}
        self._early_but_new: set[int] = set()

    def take(self, earliest: float) -> tuple[list[_Stamped], list[_Stamped]]:
        """The messages of this run, and the stale ones: latched, and stamped before `earliest`."""
        for publisher in self._node.get_publishers_info_by_topic(self._topic):
            qos = publisher.qos_profile
            if qos.durability == DurabilityPolicy.TRANSIENT_LOCAL and qos.reliability not in self._latched:
                self._latched[qos.reliability] = self._subscribe(qos.reliability, qos.durability)
        latched = [each for inbox in self._latched.values() for each in _stamped(inbox)]
        # A volatile subscription gets only what is sent while it exists, whatever the stamp says.
        new = [each for inbox in self._volatile for each in _stamped(inbox)]
        if len(self._early_but_new) < _REMEMBERED:
            self._early_but_new.update(stamp for stamp, _ in new if stamp < earliest)
        stale = []
        for stamp, data in latched:
            if stamp < earliest and stamp not in self._early_but_new:
                stale.append((stamp, data))
            else:
                new.append((stamp, data))
        return new, stale

    def _subscribe(self, reliability: Any, durability: Any) -> Inbox:
        qos = QoSProfile(depth=_DEPTH, reliability=reliability, durability=durability)
        return Inbox(self._node, self._type, self._topic, qos)


def _stamped(inbox: Inbox) -> list[_Stamped]:
    return [(info["source_timestamp"], data) for data, info in inbox.take()]


def _is_true(flag: _Stamped) -> bool:
    with suppress(struct.error):
        return wire.flag(flag[1])
    return False


def _age_of_process() -> float:
    """The referee starts with its process, seconds before it has loaded a world and can listen."""
    after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
    started = (int(after_name[19]) + 1) / os.sysconf("SC_CLK_TCK")  # field 22, which is rounded down
    return time.clock_gettime(time.CLOCK_BOOTTIME) - started
