"""The log's timeline as points in time that agree with the events.

The timeline holds the lowest value of each interval, and an event has its own exact time and
measurement.
"""

from bisect import bisect_right
from typing import TypeAlias, TypeGuard

from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import DetectionMethod, Finding, ObstacleFinding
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
        starts = [outage.start for outage in outages]

        def is_in_outage(time: float, slack: float) -> bool:
            latest = bisect_right(starts, time + slack) - 1
            return latest >= 0 and time <= outages[latest].end + slack

        points = self._points(self._timeline.fiedler)
        kept = [
            (time, value)
            for time, value in points
            if not is_in_outage(time, reach if value == 0 else 0.0)
        ]
        exact: Curve = [(start, 0.0) for start in starts]
        exact += [
            (event.timestamp, event.evidence.fiedler)
            for event in self._run.events
            if event.kind is Kind.RECONNECTED
        ]
        return _merged(kept, exact)

    def battery(self, uav: str) -> Curve:
        """With each reading that was called as too low."""
        called = [(time, finding.measured) for time, finding in self._findings("battery", uav)]
        return _merged(self._points(self._timeline.battery.get(uav, ())), called)

    def clearance(self, uav: str) -> tuple[Curve, list[Span]]:
        """The curve, and the stays on pads that it leaves out, since another limit holds there."""
        points, stays = self._points(self._timeline.clearance.get(uav, ())), []
        times = [time for time, _ in points]
        landings = (event for event in self._run.events if event.kind is Kind.LANDED_ON_PAD)
        for landing in (event for event in landings if uav in event.agents):
            first = end = bisect_right(times, landing.timestamp)
            while first and self._is_near(points[first - 1][1]):
                first -= 1
            while end < len(points) and self._is_near(points[end][1]):
                end += 1
            if first < end:
                points[first:end] = [(time, None) for time in times[first:end]]
                left_at = times[end] if end < len(times) else self._run.summary.duration
                stays.append((times[first], left_at))
        called = [
            (time, finding.measured)
            for time, finding in self._findings("collision", uav)
            if is_proximity(finding)
        ]
        return _merged(points, called), stays

    def _is_near(self, clearance: float | None) -> bool:
        return clearance is not None and clearance < self._near

    def _points(self, values: Series) -> Curve:
        """Each at the last tick of its interval, so that none shows before it was measured."""
        step, end = self._timeline.step, self._run.summary.duration
        points: Curve = []
        for index, value in enumerate(values):
            # Ticks jitter, so one empty interval between two full ones is no gap.
            next_is_empty = values[index + 1 : index + 2] == (None,)
            if value is not None or (next_is_empty and points and points[-1][1] is not None):
                points.append((round(min((index + 1) * step - self._tick, end), 2), value))
        return points

    def _findings(self, event_type: str, uav: str) -> list[tuple[float, Finding]]:
        """With their events' times. An event's first finding comes last, so that it prevails."""
        return [
            (event.timestamp, finding)
            for event in self._run.events
            if event.type == event_type
            for finding in reversed(event.evidence.findings)
            if finding.agent == uav
        ]


def is_proximity(finding: Finding) -> TypeGuard[ObstacleFinding]:
    """Whether it measures what the clearance curve does: from the UAV's centre to an obstacle."""
    return isinstance(finding, ObstacleFinding) and finding.method is DetectionMethod.PROXIMITY


def _merged(points: Curve, exact: Curve) -> Curve:
    """An exact point replaces one at the same time."""
    by_time = dict(points) | {time: value for time, value in exact if value is not None}
    return sorted(by_time.items())
