"""What the events alone say about a run. Hand corrections change these figures."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from icuas26_evaluation.record.events import Effect, Event, Kind
from icuas26_evaluation.record.evidence import Place
from icuas26_evaluation.record.measured import Measured, Span
from icuas26_evaluation.record.spans import Switch, length, without

WELL_LOCATED = 0.5
"""Metres. A guess is seldom this near its marker."""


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

    @property
    def targets_located(self) -> int:
        """How many targets were reported within `WELL_LOCATED` of their places."""
        return sum((find.error or 0.0) <= WELL_LOCATED for find in self.targets_found)


@dataclass(frozen=True)
class MissionFigures:
    """The seconds that the score is made of. Gaps in judging are left out."""

    time_out: float
    """With a UAV out of the base."""
    connected_time: float
    """Of those, with the network whole."""
    mission_time: float
    """Of `time_out`, with the AGV heard and connected. All of it in a run with no AGV."""
    span: float
    """From the first take-off until the swarm is home for good, or the run ends."""
    connected_in_span: float


class Tally:
    """One pass over a run's events."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.ending: Event | None = None
        self.breaches: list[Event] = []
        """The events that may cost the team something."""
        self.last_timestamp = 0.0
        self.too_late = 0
        self._outages = Switch()
        self._agv_outages = Switch()
        self._base_calls: list[Event] = []
        self._reports: dict[int, Event] = {}
        for event in events:
            self._add(event)

    def counts(self, time: float) -> bool:
        """False after an ending that a person set."""
        return not (self.ending and self.ending.evidence.ruling and time > self.ending.timestamp)

    def connectivity(self, duration: float, measured: Measured) -> ConnectivityFigures:
        judged, split = without([(0.0, duration)], measured.gaps), self._outages.until(duration)
        total, connected = length(judged), length(without(judged, split))
        outages = [Outage(*span, _seconds([span], measured.gaps)) for span in split]
        agv_time = None
        if measured.agv_heard_at is not None:
            unheard = [(0.0, measured.agv_heard_at)]
            agv_time = _seconds(judged, unheard, self._agv_outages.until(duration))
        return ConnectivityFigures(
            judged_time=round(total, 2),
            connected_time=round(connected, 2),
            connected_share=round(connected / total, 4) if total > 0 else None,
            agv_connected_time=agv_time,
            outage_count=len(outages),
            longest_outage=max((outage.duration for outage in outages), default=0.0),
            outages=tuple(outages),
        )

    def mission(self, duration: float, measured: Measured) -> MissionFigures:
        outages = self._outages.until(duration)
        away = without(self._someone_out(duration, measured), measured.gaps, measured.all_in_base)
        span = without([(away[0][0], away[-1][1])], measured.gaps) if away else []
        unescorted: list[Span] = []
        if measured.agv_heard_at is not None:
            unescorted = [(0.0, measured.agv_heard_at), *measured.agv_silences]
            unescorted += self._agv_outages.until(duration)
        return MissionFigures(
            time_out=_seconds(away),
            connected_time=_seconds(away, outages),
            mission_time=_seconds(away, unescorted),
            span=_seconds(span),
            connected_in_span=_seconds(span, outages),
        )

    def markers(self, target_ids: Iterable[int]) -> MarkerFigures:
        finds: dict[Kind, list[Find]] = defaultdict(list)
        for marker, report in sorted(self._reports.items()):
            finds[report.kind].append(Find(marker, report.distance, report.timestamp))
        targets = finds[Kind.TARGET_FOUND]
        errors = [find.error or 0.0 for find in targets]
        return MarkerFigures(
            targets_found=tuple(targets),
            targets_missed=tuple(sorted(set(target_ids) - {find.id for find in targets})),
            mean_target_error=round(sum(errors) / len(errors), 3) if errors else None,
            landing_markers_found=tuple(finds[Kind.LANDING_MARKER_FOUND]),
            decoys_reported=tuple(finds[Kind.DECOY_FOUND]),
            unknown_ids_reported=tuple(finds[Kind.NO_SUCH_MARKER]),
        )

    def _someone_out(self, duration: float, measured: Measured) -> tuple[Span, ...]:
        """When a UAV was out of the base, by B1 and B2."""
        at_home = Place.BASE, Place.UNKNOWN
        out: set[str | int] = {
            name for name, uav in measured.uavs.items() if uav.heard.first_place not in at_home
        }
        someone_out = Switch()
        someone_out.set(0.0, on=bool(out))
        for event in self._base_calls:
            if event.kind is Kind.LEFT_BASE:
                out.update(event.agents)
            else:
                out.difference_update(event.agents)
            someone_out.set(event.timestamp, on=bool(out))
        return someone_out.until(duration)

    def _add(self, event: Event) -> None:
        self.last_timestamp = event.timestamp
        # What follows the machine's own ending was added by hand, at an estimated time, and counts.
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
        elif event.kind in (Kind.LEFT_BASE, Kind.ENTERED_BASE):
            self._base_calls.append(event)
        elif event.aruco_id is not None:
            self._reports[event.aruco_id] = event


def _seconds(spans: Sequence[Span], *removed: Iterable[Span]) -> float:
    return round(length(without(spans, *removed)), 2)


def _cuts_off_agv(event: Event) -> bool:
    """A split added by hand has no evidence; it cuts the AGV off unless it names only UAVs."""
    cut_off = event.evidence.cut_off or event.agents or ["AGV"]
    return "AGV" in cut_off or "base" in cut_off
