"""Mission time: the simulator's where its stamps make a clock, else the steady clock's."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Sequence
from math import dist, inf

from icuas26_evaluation.edges.samples import BATTERY, CLOCK, POSE
from icuas26_evaluation.settings import Settings

DEAD_AFTER = 600.0
"""A simulator that stands still for this many real seconds is not merely paused."""

_CLOCK_TOPIC = -1
_LATEST_STAMP = 1e8  # three years; a later stamp is a date, and dates step
_SLOWEST, _FASTEST = 0.01, 20.0  # simulated seconds for each real one
_RATE_WINDOW = 2.0
_AGREEMENT = 1.0
_LEAST_PACE = 0.8  # a clock that got ahead is slowed only this much, or speeds would be inflated
_MOST_AHEAD = 5.0  # seconds, as after a fast simulator has suddenly slowed
_MOVED = 0.05  # metres
_DRAINED = 0.5  # percent
_STAMPS_LOST_AFTER = 3.0
_LONGEST_STAND_IN = 20.0


class _Stream:
    """The recent stamps of one topic."""

    def __init__(self) -> None:
        self.rate: float | None = None
        self.quiet_after = inf
        """When the next stamp is overdue."""
        self._patience = inf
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
                self.rate, self._patience = None, inf
                recent.clear()
            elif is_leap or elapsed > 2 * self._patience:  # a pause or a blackout says nothing about the rate
                self._patience *= 2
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
            self._patience = 2 * span / steps + 0.1
        self.quiet_after = arrival + self._patience

    @property
    def since(self) -> float:
        """From when its rate can be taken to hold. A first stamp of zero is no stamp, so that is a step earlier."""
        return self._recent[0][0] - min(self._patience, _LONGEST_STAND_IN)

    def time_at(self, now: float) -> float:
        return self._stamp + (self.rate or 0.0) * (now - self._arrival)


class MissionClock:
    """Tells how far mission time lags behind the steady clock. Its answers depend only on the samples that it got."""

    def __init__(self, settings: Settings) -> None:
        self.lag = 0.0
        self.rate = 1.0
        """Mission seconds for each real one, lately and apart from pauses."""
        self.slope = 1.0
        """The same, within the last batch."""
        self.running = False
        """Whether the simulator's stamps drove the last batch."""
        self.waiting = False
        """Whether the simulator seemed paused until the last batch, and the stamps have not come back."""
        self.stood_in = 0.0
        """If the stamps became a clock in the last batch: the real seconds for which the steady one had stood in."""
        self.belied = 0.0
        """If the UAVs moved in the last batch, though the stamps had stopped: the mission seconds of that pause."""
        self.restarted = False
        self.paused_for = self.followed_for = 0.0
        """Real seconds: of the present pause, and in which the stamps drove the clock."""
        self._enabled = settings.clock == "auto" and not settings.hardware
        self._uavs = settings.num_robots
        self._streams: dict[float, _Stream] = defaultdict(_Stream)
        self._now: float | None = None
        self._source: int | None = None
        self._stamp = self._offset = 0.0
        self._simulated = False
        self._frozen: dict[tuple[float, float], Sequence[float]] = {}
        self._stirred_for: float | None = None
        self._mission_seconds = 0.0

    @property
    def real_time_factor(self) -> float | None:
        """Over the whole run. None if the simulator's time was never used."""
        return self._mission_seconds / self.followed_for if self.followed_for else None

    def mission_time(self, arrival: float, age: float) -> float:
        """Of a sample that arrived `age` seconds before the last batch was closed, counted as its arrival is."""
        return arrival - self.lag + age * (1 - self.slope)

    def guess_lag(self, now: float) -> float:
        """For a moment from which no batch has come."""
        waited = 0.0 if self._now is None else now - self._now
        return self.lag + waited * (1 - (0.0 if self.paused_for else self.rate))

    def hear(self, rows: Sequence[Sequence[float]], closed_at: float, now: float, *, fresh: bool) -> None:
        """Take a batch's rows. It was closed at `closed_at` on the rows' clock, which is `now` on the caller's."""
        elapsed, self._now = 0.0 if self._now is None else max(now - self._now, 0.0), now
        if not self._enabled:
            return
        self.stood_in = self.belied = 0.0
        latest: dict[float, tuple[float, float]] = {}
        for row in rows:
            if row[1] == BATTERY:
                if row[4]:
                    latest[row[2]] = row[0], row[4]
            elif row[1] == CLOCK:
                latest[_CLOCK_TOPIC] = row[0], row[3]
        for topic, (arrival, stamp) in latest.items():
            if 0 < stamp < _LATEST_STAMP:
                self._streams[topic].add(arrival - closed_at + now, stamp)
        if not self._streams:
            return
        if stream := self._leader(now):
            advance = self._follow(stream, now, elapsed)
        elif self._simulated and all(each.rate is None or now > each.quiet_after for each in self._streams.values()):
            advance = self._wait(rows, elapsed, fresh=fresh)
        else:
            advance = self._give_up() + elapsed
        self.running, self.waiting = stream is not None, self.paused_for > 0 and not self._stirred_for
        self.lag += elapsed - advance
        self.slope = min(advance / elapsed, 1.5 * self.rate) if elapsed else self.rate

    def _leader(self, now: float) -> _Stream | None:
        """`/clock`, unless most batteries contradict it: any node can publish it, and they are the simulator's own."""
        live = {topic: each for topic, each in self._streams.items() if each.rate and now <= each.quiet_after}
        clock = live.pop(_CLOCK_TOPIC, None)
        if not live:
            return clock
        streams = list(live.values())
        times = [each.time_at(now) for each in streams]
        ordered = sorted(times)
        middle = ordered[(len(times) - 1) // 2]
        agreeing = bisect_right(ordered, middle + _AGREEMENT) - bisect_left(ordered, middle - _AGREEMENT)
        if 2 * agreeing > len(times) and not (clock and abs(clock.time_at(now) - middle) <= _AGREEMENT):
            return streams[times.index(middle)]
        return clock

    def _follow(self, stream: _Stream, now: float, elapsed: float) -> float:
        stamp, before = stream.time_at(now), now - elapsed - self.lag
        source = int(stream is self._streams.get(_CLOCK_TOPIC))
        self.rate = stream.rate or 1.0
        self.restarted |= source == self._source and stamp < self._stamp - _AGREEMENT - _RATE_WINDOW * self.rate
        owed = stamp - self._offset - before
        if not self._simulated:
            self._offset = stamp - before - self.rate * elapsed
            self.stood_in = min(max(now - elapsed - stream.since, 0.0), _LONGEST_STAND_IN)
        elif not -_MOST_AHEAD <= owed <= _FASTEST * (elapsed + self.paused_for) + _AGREEMENT:
            passed = elapsed + self.paused_for if owed > 0 else min(elapsed, _RATE_WINDOW)
            self._offset = stamp - before - self.rate * passed
        unpaused = self.running and elapsed <= _RATE_WINDOW
        least = _LEAST_PACE * self.rate * elapsed if unpaused else 0.0
        advance = max(stamp - self._offset - before, least)
        if unpaused:
            self._mission_seconds += advance
            self.followed_for += elapsed
        self._source, self._stamp, self._simulated = source, stamp, True
        self._end_pause()
        return advance

    def _wait(self, rows: Sequence[Sequence[float]], elapsed: float, *, fresh: bool) -> float:
        """The stamps have stopped. Either the simulator has too, or the UAVs will show that it runs on."""
        if self._stirred_for is None and not fresh and not self._stirs(rows):
            self.paused_for += elapsed
            return 0.0
        if self._stirred_for is None:
            self._stirred_for, self.belied = 0.0, self.paused_for * self.rate
        else:
            self._stirred_for += elapsed
        return self.rate * elapsed + (self._give_up() if self._stirred_for > _STAMPS_LOST_AFTER else 0.0)

    def _stirs(self, rows: Sequence[Sequence[float]]) -> bool:
        """The AGV drives on wall time, so it tells nothing."""
        for row in rows:
            if row[1] in (POSE, BATTERY) and row[2] < self._uavs:
                values, limit = (row[3:6], _MOVED) if row[1] == POSE else (row[3:4], _DRAINED)
                if dist(self._frozen.setdefault((row[1], row[2]), values), values) > limit:
                    return True
        return False

    def _give_up(self) -> float:
        """Go back to the steady clock, and give the mission seconds that were wrongly taken for a pause."""
        owed, self.rate, self._simulated = self.paused_for * self.rate, 1.0, False
        self._end_pause()
        return owed

    def _end_pause(self) -> None:
        self.paused_for, self._stirred_for = 0.0, None
        self._frozen.clear()
