"""A run in figures."""

from dataclasses import dataclass, fields

from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.score import Score, score
from icuas26_evaluation.record.tally import (
    ConnectivityFigures,
    MarkerFigures,
    MissionFigures,
    Tally,
)


@dataclass(frozen=True, kw_only=True)
class Summary(Measured):
    """What was measured, and what follows from the events."""

    duration: float
    ended_by: str | None
    """The code of the event that ended the run, if one did."""
    connectivity: ConnectivityFigures
    mission: MissionFigures
    markers: MarkerFigures
    score: Score


def summarise(
    header: Header, tally: Tally, measured: Measured, infractions: int, deduction: float
) -> Summary:
    """`measured` may be an earlier summary of the same run."""
    last_seen = max(measured.measured_until, tally.last_timestamp)
    duration = tally.ending.timestamp if tally.ending else last_seen
    mission = tally.mission(duration, measured)
    markers = tally.markers(header.arena.target_ids if header.arena else ())
    return Summary(
        duration=duration,
        ended_by=tally.ending.code if tally.ending else None,
        connectivity=tally.connectivity(duration, measured),
        mission=mission,
        markers=markers,
        score=score(mission, markers, infractions, header.scoring, deduction=deduction),
        **{key.name: getattr(measured, key.name) for key in fields(Measured)},
    )
