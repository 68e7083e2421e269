"""Mission time: the simulator's where its stamps make a clock, else the steady clock's.

The model. Samples arrive on the steady clock. In simulation `/clock` and the batteries also carry
the simulator's time, which may run slow, pause or restart. At each batch, mission time is in one
of three states:

- Following. A topic's stamps advance at a plausible rate, and most batteries agree with them.
  Mission time advances as they do, and never goes back.
- Paused. The stamps that were followed have stopped and the UAVs stand still. Mission time
  stands still too. If the UAVs move, the pause was false: only the stamps were lost. Mission
  time then goes on at its last rate, and after 3 s it adds the pause and falls back.
- Fallback. There are no such stamps, as on hardware. Mission time advances as the steady clock.

The simulator's topics are there from the start. So a `/clock` that begins later than the poses is
ignored, and so is one from a process that has no part in the UAVs, if the batteries have stamps.
If they have none, such a clock is followed, but it is in doubt once it departs from real time.
So are batteries that begin late and run ahead of real time.

The result is the lag of mission time behind the steady clock, in a `ClockReading`.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Sequence
from math import dist, inf
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.messages import BatteryMessage, ClockMessage, Message, PoseMessage
from icuas26_evaluation.settings import Settings

DISCOVERY_TIME = 3.0
"""Real seconds within which all publishers that are running have been heard."""
_CLOCK_TOPIC = -1  # the other topics are the UAVs' batteries
_LATEST_STAMP = 1e8  # three years; a later stamp is a date, and dates step
_SLOWEST, _FASTEST = 0.01, 30.0  # simulated seconds for each real one
_RATE_WINDOW = 2.0
_AGREEMENT = 1.0
_LEAST_PACE = 0.8  # a clock that got ahead is slowed only this much, or speeds would be inflated
_MOST_AHEAD = 5.0  # seconds, as after a fast simulator has suddenly slowed
_MOVED = 0.05  # metres
_DRAINED = 0.5  # percent
_STAMPS_LOST_AFTER = 3.0
_LONGEST_FALLBACK = 20.0
_MOST_UNVOUCHED = 2.0  # seconds that a clock of unknown origin may add or take away


class ClockReading(NamedTuple):
    """Mission time as of one batch. The defaults are the steady clock's."""

    real_time: float = 0.0
    """When the batch was taken, on the caller's steady clock."""
    lag: float = 0.0
    rate: float = 1.0
    """Mission seconds for each real one, lately and apart from pauses."""
    batch_rate: float = 1.0
    """The same, within this batch."""
    running: bool = False
    """Whether the simulator's stamps drove this batch."""
    seems_paused: bool = False
    """Whether the simulator seemed paused until this batch, and the stamps have not come back."""
    paused_for: float = 0.0
    """Real seconds of the present pause."""
    false_pause_seconds: float = 0.0
    """If the UAVs moved in this batch without stamps: the mission seconds taken for a pause."""
    fallback_seconds: float = 0.0
    """If the stamps became a clock in this batch: the real seconds in which they already ran."""
    restarted: bool = False
    """Whether the simulator's time has ever gone back."""
    followed_real_seconds: float = 0.0
    followed_mission_seconds: float = 0.0
    """For how long the stamps have driven the clock, in both measures."""
    late_clock_topic: bool = False
    """Whether `/clock` is ignored, since it was not there at the start."""
    in_doubt: bool = False
    """Whether stamps that may be a team's have changed the time."""

    @property
    def real_time_factor(self) -> float | None:
        """Over the whole run. None if the simulator's time was never used."""
        real_seconds = self.followed_real_seconds
        return self.followed_mission_seconds / real_seconds if real_seconds else None

    def time_of_sample(self, arrival: float, age: float) -> float:
        """The mission time of a sample that arrived `age` seconds before the batch was closed."""
        return arrival - self.lag + age * (1 - self.batch_rate)

    def time_at(self, real_time: float) -> float:
        """The mission time at this batch or later, if the simulator goes on as it is."""
        rate = 0.0 if self.paused_for else self.rate
        return real_time - (self.lag + (real_time - self.real_time) * (1 - rate))


class _StampStream:
    """The recent stamps of one topic."""

    def __init__(self) -> None:
        self.rate: float | None = None
        """None unless it is plausible."""
        self.overdue_after = inf
        self._longest_wait = inf
        self._arrival = self._stamp = 0.0
        self._recent: deque[tuple[float, float]] = deque()

    def add(self, arrival: float, stamp: float) -> None:
        recent = self._recent
        if recent:
            elapsed, advance = arrival - self._arrival, stamp - self._stamp
            if advance == 0 or elapsed <= 0:
                return
            is_leap = advance > _FASTEST * elapsed + _AGREEMENT
            if advance < 0 or (is_leap and elapsed <= _RATE_WINDOW):
                self.rate, self._longest_wait = None, inf
                recent.clear()
            elif is_leap or elapsed > 2 * self._longest_wait:  # a silence tells nothing of the rate
                self._longest_wait *= 2
                recent.clear()
        self._arrival, self._stamp = arrival, stamp
        recent.append((arrival, stamp))

        steps = len(recent) - 1
        while steps > 1 and arrival - recent[1][0] >= _RATE_WINDOW:
            recent.popleft()
            steps -= 1
        if steps:
            first_arrival, first_stamp = recent[0]
            span = arrival - first_arrival
            rate = (stamp - first_stamp) / span
            self.rate = rate if _SLOWEST <= rate <= _FASTEST else None
            self._longest_wait = 2 * span / steps + 0.1
        self.overdue_after = arrival + self._longest_wait

    @property
    def rate_holds_since(self) -> float:
        """A step before the first stamp, since a stamp of zero is no stamp."""
        return self._recent[0][0] - min(self._longest_wait, _LONGEST_FALLBACK)

    def stamp_at(self, now: float) -> float:
        return self._stamp + (self.rate or 0.0) * (now - self._arrival)


class _Pause:
    """A stretch without stamps."""

    def __init__(self) -> None:
        self.still_for = 0.0
        """Real seconds in which the UAVs stood still."""
        self.moving_for: float | None = None
        """Real seconds since they moved; None until they do."""
        self._positions: dict[int, Point] = {}
        self._levels: dict[int, float] = {}

    def shows_motion(self, messages: Sequence[Message], uav_count: int) -> bool:
        """Whether a UAV has moved or drained. The AGV drives on wall time, so it tells nothing."""
        for message in messages:
            if isinstance(message, PoseMessage) and message.agent < uav_count:
                first_position = self._positions.setdefault(message.agent, message.position)
                if dist(first_position, message.position) > _MOVED:
                    return True
            elif isinstance(message, BatteryMessage):
                first_level = self._levels.setdefault(message.uav, message.level)
                if abs(first_level - message.level) > _DRAINED:
                    return True
        return False


class MissionClock:
    """Its readings depend only on the messages that it got."""

    def __init__(self, settings: Settings) -> None:
        self._enabled = settings.clock == "auto" and not settings.hardware
        self._uav_count = settings.num_robots
        self._streams: dict[int, _StampStream] = defaultdict(_StampStream)
        self._last = ClockReading()
        self._now: float | None = None
        self._rate = 1.0
        self._in_fallback = True
        self._pause = _Pause()
        self._followed_clock_topic: bool | None = None
        self._stamp = self._offset = 0.0
        self._restarted = False
        self._followed_real_seconds = self._followed_mission_seconds = 0.0
        self._first_pose_at = inf
        self._is_late: dict[type, bool] = {}
        """By the type of message, once one has come."""
        self._foreign_clock_topic = False

    def read(
        self, messages: Sequence[Message], closed_at: float, now: float, *, fresh: bool
    ) -> ClockReading:
        """Take a batch that was closed at `closed_at` on its own clock, `now` on the caller's."""
        elapsed = 0.0 if self._now is None else max(now - self._now, 0.0)
        self._now = now
        if self._enabled:
            self._take_stamps(messages, closed_at, now)
        late_clock_topic = self._is_late.get(ClockMessage, False)
        if not self._streams:
            return ClockReading(late_clock_topic=True) if late_clock_topic else self._last

        fallback_seconds = false_pause_seconds = 0.0
        if leader := self._leader(now):
            if self._in_fallback:
                unused = now - elapsed - leader.rate_holds_since
                fallback_seconds = min(max(unused, 0.0), _LONGEST_FALLBACK)
            advance = self._follow(leader, now, elapsed)
        elif self._in_fallback or self._live_streams(now):
            advance = self._fall_back() + elapsed
        else:
            advance, false_pause_seconds = self._wait(messages, elapsed, fresh=fresh)

        lag = self._last.lag + (elapsed - advance)
        self._last = ClockReading(
            real_time=now,
            lag=lag,
            rate=self._rate,
            batch_rate=min(advance / elapsed, 1.5 * self._rate) if elapsed else self._rate,
            running=leader is not None,
            seems_paused=self._pause.still_for > 0 and not self._pause.moving_for,
            paused_for=self._pause.still_for,
            false_pause_seconds=false_pause_seconds,
            fallback_seconds=fallback_seconds,
            restarted=self._restarted,
            followed_real_seconds=self._followed_real_seconds,
            followed_mission_seconds=self._followed_mission_seconds,
            late_clock_topic=late_clock_topic,
            in_doubt=self._is_in_doubt(lag),
        )
        return self._last

    def _is_in_doubt(self, lag: float) -> bool:
        if self._has_battery_stamps:
            return self._is_late[BatteryMessage] and lag < -_MOST_UNVOUCHED
        return self._foreign_clock_topic and (abs(lag) > _MOST_UNVOUCHED or self._restarted)

    @property
    def _has_battery_stamps(self) -> bool:
        return len(self._streams) > (_CLOCK_TOPIC in self._streams)

    def _take_stamps(self, messages: Sequence[Message], closed_at: float, now: float) -> None:
        latest: dict[int, tuple[float, float]] = {}
        if self._first_pose_at == inf and any(map(self._is_uav_pose, messages)):
            self._first_pose_at = now
        is_late = now - self._first_pose_at > DISCOVERY_TIME
        for message in messages:
            if type(message) is BatteryMessage:
                self._is_late.setdefault(BatteryMessage, is_late)
                if message.stamp:
                    latest[message.uav] = message.arrival, message.stamp
            elif type(message) is ClockMessage:
                self._foreign_clock_topic = message.foreign
                is_overruled = message.foreign and self._has_battery_stamps
                if not (self._is_late.setdefault(ClockMessage, is_late) or is_overruled):
                    latest[_CLOCK_TOPIC] = message.arrival, message.seconds
        for topic, (arrival, stamp) in latest.items():
            if 0 < stamp < _LATEST_STAMP:
                self._streams[topic].add(arrival - closed_at + now, stamp)

    def _is_uav_pose(self, message: Message) -> bool:
        return type(message) is PoseMessage and message.agent < self._uav_count

    def _live_streams(self, now: float) -> dict[int, _StampStream]:
        return {
            topic: stream
            for topic, stream in self._streams.items()
            if stream.rate and now <= stream.overdue_after
        }

    def _leader(self, now: float) -> _StampStream | None:
        """`/clock`, which any node can publish, unless most of the batteries contradict it."""
        live = self._live_streams(now)
        clock = live.pop(_CLOCK_TOPIC, None)
        if not live:
            return clock
        batteries = list(live.values())
        stamps = [battery.stamp_at(now) for battery in batteries]
        ordered = sorted(stamps)
        median = ordered[(len(stamps) - 1) // 2]
        if clock and abs(clock.stamp_at(now) - median) <= _AGREEMENT:
            return clock
        earliest, latest = median - _AGREEMENT, median + _AGREEMENT
        agreeing = bisect_right(ordered, latest) - bisect_left(ordered, earliest)
        return batteries[stamps.index(median)] if 2 * agreeing > len(stamps) else clock

    def _follow(self, leader: _StampStream, now: float, elapsed: float) -> float:
        """The mission seconds of a batch with stamps. Mission time is the stamp less `_offset`."""
        stamp, mission_time = leader.stamp_at(now), now - elapsed - self._last.lag
        rate = self._rate = leader.rate or 1.0
        is_clock_topic = leader is self._streams.get(_CLOCK_TOPIC)
        went_back = stamp < self._stamp - _AGREEMENT - _RATE_WINDOW * rate
        self._restarted |= went_back and is_clock_topic == self._followed_clock_topic

        behind, waited = stamp - self._offset - mission_time, elapsed + self._pause.still_for
        if self._in_fallback:
            self._offset = stamp - mission_time - rate * elapsed
        elif not -_MOST_AHEAD <= behind <= _FASTEST * waited + _AGREEMENT:  # the stamps leapt
            passed = waited if behind > 0 else min(elapsed, _RATE_WINDOW)
            self._offset = stamp - mission_time - rate * passed
        advance = max(stamp - self._offset - mission_time, 0.0)
        if self._last.running and elapsed <= _RATE_WINDOW:
            advance = max(advance, _LEAST_PACE * rate * elapsed)
            self._followed_mission_seconds += advance
            self._followed_real_seconds += elapsed
        self._followed_clock_topic, self._stamp = is_clock_topic, stamp
        self._in_fallback, self._pause = False, _Pause()
        return advance

    def _wait(
        self, messages: Sequence[Message], elapsed: float, *, fresh: bool
    ) -> tuple[float, float]:
        """The mission seconds of a batch without stamps, and of a pause that it proves false."""
        pause, advance = self._pause, self._rate * elapsed
        if pause.moving_for is not None:
            pause.moving_for += elapsed
            if pause.moving_for > _STAMPS_LOST_AFTER:
                advance += self._fall_back()
            return advance, 0.0
        if fresh or pause.shows_motion(messages, self._uav_count):
            pause.moving_for = 0.0
            return advance, pause.still_for * self._rate
        pause.still_for += elapsed
        return 0.0, 0.0

    def _fall_back(self) -> float:
        """Go by the steady clock, and give the mission seconds that were taken for a pause."""
        missed = self._pause.still_for * self._rate
        self._rate, self._in_fallback, self._pause = 1.0, True, _Pause()
        return missed
