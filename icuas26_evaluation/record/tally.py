"""What the events alone say about a run. Hand corrections change these figures."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from icuas26_evaluation.record.events import Effect, Event, Kind
from icuas26_evaluation.record.measured import Measured, Span


@dataclass(frozen=True)
class Outage:
    """A stretch in which the network was split. Its duration leaves out the gaps in judging."""

    start: float
    end: float
    duration: float


@dataclass(frozen=True)
class ConnectivityFigures:
    """In seconds, but for the share and the count."""

    judged_time: float
    connected_time: float
    connected_share: float | None
    agv_connected_time: float | None
    outage_count: int
    longest_outage: float
    outages: tuple[Outage, ...]


@dataclass(frozen=True)
class Find:
    """The last report of a marker's id, and how far off it was."""

    id: int
    error: float | None
    time: float


@dataclass(frozen=True)
class MarkerFigures:
    """What the team reported, by the kind of marker."""

    targets_found: tuple[Find, ...]
    targets_missed: tuple[int, ...]
    mean_target_error: float | None
    landing_markers_found: tuple[Find, ...]
    decoys_reported: tuple[Find, ...]
    unknown_ids_reported: tuple[Find, ...]


class _Spans:
    """Stretches of time in which something was so. The last may still be open."""

    def __init__(self) -> None:
        self._edges: list[float] = []

    def set(self, time: float, *, on: bool) -> None:
        if on != bool(len(self._edges) % 2):
            self._edges.append(time)

    def until(self, end: float) -> list[Span]:
        edges = [min(edge, end) for edge in [*self._edges, end]]
        return list(zip(edges[0::2], edges[1::2], strict=False))


class _JudgedTime:
    """Measures time with the gaps in judging left out."""

    def __init__(self, gaps: Sequence[Span]) -> None:
        self._gaps = gaps
        self._starts = [start for start, _ in gaps]
        self._before = [0.0, *accumulate(end - start for start, end in gaps)]

    def between(self, start: float, end: float) -> float:
        return self._up_to(end) - self._up_to(start)

    def _up_to(self, time: float) -> float:
        begun = bisect_right(self._starts, time)
        return time - self._before[begun] + (max(self._gaps[begun - 1][1] - time, 0.0) if begun else 0.0)


class Tally:
    """One pass over a run's events."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.ending: Event | None = None
        self.breaches: list[Event] = []
        """The events that may cost the team something."""
        self.last_timestamp = 0.0
        self.too_late = 0
        self._outages = _Spans()
        self._agv_outages = _Spans()
        self._reports: dict[int, Event] = {}
        for event in events:
            self._add(event)

    def connectivity(self, duration: float, measured: Measured) -> ConnectivityFigures:
        judged, agv_from = _JudgedTime(measured.gaps), measured.agv_heard_at
        outages = [(start, end, judged.between(start, end)) for start, end in self._outages.until(duration)]
        total = judged.between(0.0, duration)
        connected = max(total - sum(length for _, _, length in outages), 0.0)
        agv_time = None
        if agv_from is not None:
            spans = [(max(start, agv_from), max(end, agv_from)) for start, end in self._agv_outages.until(duration)]
            agv_time = round(max(judged.between(agv_from, duration) - sum(judged.between(*s) for s in spans), 0.0), 2)
        return ConnectivityFigures(
            judged_time=round(total, 2),
            connected_time=round(connected, 2),
            connected_share=round(connected / total, 4) if total > 0 else None,
            agv_connected_time=agv_time,
            outage_count=len(outages),
            longest_outage=round(max((length for _, _, length in outages), default=0.0), 2),
            outages=tuple(Outage(start, end, round(length, 2)) for start, end, length in outages),
        )

    def markers(self, target_ids: Iterable[int]) -> MarkerFigures:
        def finds(kind: Kind) -> tuple[Find, ...]:
            reports = sorted(self._reports.items())
            return tuple(Find(key, event.distance, event.timestamp) for key, event in reports if event.kind is kind)

        targets = finds(Kind.TARGET_FOUND)
        return MarkerFigures(
            targets_found=targets,
            targets_missed=tuple(sorted(set(target_ids) - {each.id for each in targets})),
            mean_target_error=round(sum(each.error or 0.0 for each in targets) / len(targets), 3) if targets else None,
            landing_markers_found=finds(Kind.LANDING_MARKER_FOUND),
            decoys_reported=finds(Kind.DECOY_FOUND),
            unknown_ids_reported=finds(Kind.NO_SUCH_MARKER),
        )

    def _add(self, event: Event) -> None:
        self.last_timestamp = event.timestamp
        # After the machine's own ending there is only what a person added, at a time that may be an estimate.
        if self.ending and self.ending.evidence.ruling:
            self.too_late += 1
        elif event.kind.effect is Effect.ENDS:
            self.ending = self.ending or event
        elif event.kind.effect is not Effect.NONE:
            self.breaches.append(event)
        elif event.type == "connectivity":
            is_split = event.kind is not Kind.RECONNECTED
            self._outages.set(event.timestamp, on=is_split)
            self._agv_outages.set(event.timestamp, on=is_split and _cuts_off_agv(event))
        elif event.aruco_id is not None:
            self._reports[event.aruco_id] = event


def _cuts_off_agv(event: Event) -> bool:
    """A split added by hand has no evidence; it cuts the AGV off unless it names only UAVs."""
    cut_off = event.evidence.cut_off or event.agents or ["AGV"]
    return "AGV" in cut_off or "base" in cut_off
