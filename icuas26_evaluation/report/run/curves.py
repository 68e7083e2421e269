"""The log's timeline as points in time that agree with the events.

The timeline holds the lowest value of each interval, and an event has its own exact time and measurement.
"""

from bisect import bisect_right
from collections.abc import Iterable
from typing import TypeAlias

from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.measured import Series, Span, Timeline
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.settings import Settings

Curve: TypeAlias = list[tuple[float, float | None]]
"""Times and values, in order. None begins a stretch in which nothing was measured."""


class Curves:
    """The curves of one run that has a timeline."""

    def __init__(self, run: Run, timeline: Timeline, settings: Settings) -> None:
        self._run, self._timeline = run, timeline
        self._tick = min(1 / settings.eval_rate, timeline.step)
        self._near = 2 * settings.collision_radius

    def fiedler(self) -> Curve:
        """Zero for exactly as long as each outage."""
        outages, reach = self._run.summary.connectivity.outages, self._timeline.step + self._tick
        starts = [each.start for each in outages]

        def is_in_outage(time: float, slack: float) -> bool:
            latest = bisect_right(starts, time + slack) - 1
            return latest >= 0 and time <= outages[latest].end + slack

        points = self._points(self._timeline.fiedler)
        kept = [(time, value) for time, value in points if not is_in_outage(time, reach if value == 0 else 0.0)]
        mended = [(each.timestamp, each.evidence.fiedler) for each in self._run.events if each.kind is Kind.RECONNECTED]
        return _merged(kept, [(start, 0.0) for start in starts], mended)

    def battery(self, uav: str) -> Curve:
        """With each reading that was called as too low."""
        return _merged(self._points(self._timeline.battery.get(uav, ())), self._called(uav, "battery"))

    def clearance(self, uav: str) -> tuple[Curve, list[Span]]:
        """And the stays on pads, which it leaves out: there the pillar is near by design, and another limit holds."""
        points, stays = self._points(self._timeline.clearance.get(uav, ())), []
        times = [time for time, _ in points]
        for landing in (each for each in self._run.events if each.kind is Kind.LANDED_ON_PAD and uav in each.agents):
            first = end = bisect_right(times, landing.timestamp)
            while first and self._is_near(points[first - 1][1]):
                first -= 1
            while end < len(points) and self._is_near(points[end][1]):
                end += 1
            if first < end:
                points[first:end] = [(time, None) for time in times[first:end]]
                stays.append((times[first], times[end] if end < len(times) else self._run.summary.duration))
        return _merged(points, self._called(uav, "distance to an obstacle")), stays

    def _is_near(self, clearance: float | None) -> bool:
        return clearance is not None and clearance < self._near

    def _points(self, values: Series) -> Curve:
        """Each at the last tick of its interval, so that none shows before it was measured."""
        step, end = self._timeline.step, self._run.summary.duration
        points: Curve = []
        for index, value in enumerate(values):
            # Ticks jitter, so one empty interval between two full ones is no gap.
            if value is not None or (points and points[-1][1] is not None and values[index + 1 : index + 2] == (None,)):
                points.append((round(min((index + 1) * step - self._tick, end), 2), value))
        return points

    def _called(self, uav: str, quantity: str) -> Curve:
        return [
            (event.timestamp, finding.measured)
            for event in self._run.events
            if event.type in ("battery", "collision")
            for finding in event.evidence.findings[::-1]
            if (finding.agent, finding.quantity) == (uav, quantity)
        ]


def _merged(points: Curve, *exact: Iterable[tuple[float, float | None]]) -> Curve:
    """An exact point replaces one at the same time."""
    by_time = dict(points) | {time: value for each in exact for time, value in each if value is not None}
    return sorted(by_time.items())
