"""A run's summary and verdict for the terminal."""

from collections.abc import Iterable, Iterator, Mapping

from icuas26_evaluation.common.text import printable
from icuas26_evaluation.record.jury_text import jury_lines
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.record.tally import ConnectivityFigures, MarkerFigures
from icuas26_evaluation.record.verdict import Status

_UAV_ROW = "  {:<8} {:>9} {:>14} {:>9} {:>9} {:>11} {:>9}"
_UAV_TITLES = "UAV", "flight", "lowest battery", "recharges", "on pads", "to obstacle", "to a UAV"
_STATUSES = {
    Status.VALID: "VALID",
    Status.VOID: "VOID",
    Status.NO_START: "NO START",
    Status.REVIEW: "REVIEW (it counts only after a ruling)",
}


def summary_text(run: Run, paths: Mapping[str, object] | None = None) -> str:
    """The verdict, the figures, the score and the run's files."""
    summary = run.summary
    lines = [
        *_verdict(run),
        *_clock(summary),
        *_connectivity(summary.connectivity),
        *_markers(summary.markers),
        *_uavs(summary, run.header.battery_unit),
        *_score(run),
        *(f"{title}: {path}" for title, path in (paths or {}).items()),
    ]
    return "\n".join(map(printable, lines))


def verdict_text(run: Run) -> str:
    """The verdict with its rulings, and the score."""
    return "\n".join(map(printable, [*_verdict(run), *_score(run)]))


def _verdict(run: Run) -> Iterator[str]:
    header, summary, verdict = run.header, run.summary, run.verdict
    ending = f"ended by {summary.ended_by}" if summary.ended_by else "unfinished"
    length = f"{summary.duration:.1f} s, {ending}"
    yield f"Team {header.team} in {header.world}: {length} ({header.run_name})"
    if run.what_if:
        yield f"WHAT-IF, which wins no place: {'; '.join(map(str, run.what_if))}"
    status = "ANNULLED" if verdict.annulled else _STATUSES[verdict.status]
    yield f"Verdict: {status}, by ruling" if verdict.ruled else f"Verdict: {status}"
    yield from (f"  {line}" for line in _grounds(run))


def _grounds(run: Run) -> list[str]:
    header, verdict = run.header, run.verdict
    overruled = "overruled, " if verdict.valid else ""
    graded = [event for event in run.events if event.evidence.grade and event.agents]
    return [
        *jury_lines(run),
        *(f"{r.timestamp:.2f} s  {overruled}{r.reason}: {r.message}" for r in verdict.reasons),
        *(f"Unseen at {spot.timestamp:.2f} s: {spot.message}" for spot in verdict.unseen),
        *(f"Touch at {touch.timestamp:.2f} s: {touch.message}" for touch in verdict.touches),
        *(f"X1 at {x1.timestamp:.2f} s, {x1.agents[0]}: {x1.evidence.grade}" for x1 in graded),
        *(f"Violation at {v.timestamp:.2f} s: {v.message}" for v in verdict.violations),
        *(f"Note: {note}" for note in verdict.notes),
        *(f"World: {note}" for note in (header.arena.notes if header.arena else ())),
        *(f"Input: {choice}" for choice in header.choices),
        *(f"Not checked: {what}" for what in verdict.unchecked),
    ]


def _clock(summary: Summary) -> Iterator[str]:
    if (factor := summary.real_time_factor) is not None:
        slow = ", which is slow enough to change the scenario" if summary.slow_simulator else ""
        yield f"Times are the simulator's. It ran at {factor:.2f} of real time{slow}."


def _score(run: Run) -> Iterator[str]:
    score = run.summary.score
    yield f"Unofficial score: {score.total:g}" + ("" if run.verdict.valid else " (does not count)")
    for item in score.items:
        share = f"{item.quantity:>7.1%} of {item.points_each:<5g}"
        yield f"  {item.name:<24} {share} = {item.points:>6.2f}"
    if score.infractions:
        yield f"  Times {score.factor:g}, for {score.infractions} infraction(s)"
    if score.deduction:
        yield f"  Less {score.deduction:g}, by ruling"
    if score.provisional:
        full = f"{score.reference_time:g} s earns all the points for time"
        yield f"  Provisional: {full}. In a ranking, the longest valid mission does."


def _connectivity(figures: ConnectivityFigures) -> Iterator[str]:
    if figures.connected_share is not None:
        outages = f"{figures.outage_count} outage(s), the longest {figures.longest_outage:.1f} s"
        yield f"Connected: {figures.connected_share:.1%} of the time; {outages}"
    if figures.agv_connected_time is not None:
        yield f"AGV connected: {figures.agv_connected_time:.1f} s"


def _markers(figures: MarkerFigures) -> Iterator[str]:
    found = (f"{find.id} (off by {find.error:.3f} m)" for find in figures.targets_found)
    yield f"Targets found: {_listed(found)}"
    yield f"Targets missed: {_listed(figures.targets_missed)}"
    if figures.decoys_reported:
        yield f"Decoys reported: {_listed(find.id for find in figures.decoys_reported)}"
    if figures.unknown_ids_reported:
        yield f"Unknown ids reported: {_listed(find.id for find in figures.unknown_ids_reported)}"


def _uavs(summary: Summary, battery_unit: str) -> Iterator[str]:
    if summary.uavs:
        yield _UAV_ROW.format(*_UAV_TITLES)
    for name, uav in summary.uavs.items():
        yield _UAV_ROW.format(
            name,
            _figure(uav.flight_time, 1, "s"),
            _figure(uav.lowest_battery, 2, battery_unit),
            _figure(uav.recharges, 0, ""),
            _figure(uav.pad_time, 1, "s"),
            _distance(uav.closest_obstacle),
            _distance(uav.closest_uav),
        )
    if summary.near_misses:
        yield f"Near misses (close to a voxel, but not to the mesh): {len(summary.near_misses)}"


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items)) or "none"


def _distance(closest: Closest | None) -> str:
    return _figure(closest.distance if closest else None, 2, "m")


def _figure(value: float | None, decimals: int, unit: str) -> str:
    return "-" if value is None else f"{value:.{decimals}f} {unit}".rstrip()
