"""A run's summary and verdict for the terminal."""

from collections.abc import Iterator, Mapping

from icuas26_evaluation.common.text import printable
from icuas26_evaluation.record.jury_text import jury_lines
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.record.tally import ConnectivityFigures, MarkerFigures
from icuas26_evaluation.record.verdict import Status

_UAV_ROW = "  {:<8} {:>9} {:>14} {:>9} {:>9} {:>11} {:>9}"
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


def _verdict(run: Run) -> list[str]:
    header, summary, verdict = run.header, run.summary, run.verdict
    ending = f"ended by {summary.ended_by}" if summary.ended_by else "unfinished"
    overruled = "overruled, " if verdict.valid else ""
    graded = [event for event in run.events if event.evidence.grade and event.agents]
    return [
        f"Team {header.team} in {header.world}: {summary.duration:.1f} s, {ending}",
        *([f"WHAT-IF, which wins no place: {'; '.join(map(str, run.what_if))}"] if run.what_if else []),
        f"Verdict: {'ANNULLED' if verdict.annulled else _STATUSES[verdict.status]}{', by ruling' * verdict.ruled}",
        *(f"  {line}" for line in jury_lines(run)),
        *(f"  {each.timestamp:.2f} s  {overruled}{each.reason}: {each.message}" for each in verdict.reasons),
        *(f"  Unseen at {each.timestamp:.2f} s: {each.message}" for each in verdict.unseen),
        *(f"  Touch at {each.timestamp:.2f} s: {each.message}" for each in verdict.touches),
        *(f"  X1 at {each.timestamp:.2f} s, {each.agents[0]}: {each.evidence.grade}" for each in graded),
        *(f"  Violation at {each.timestamp:.2f} s: {each.message}" for each in verdict.violations),
        *(f"  Note: {note}" for note in verdict.notes),
        *(f"  World: {note}" for note in (header.arena.notes if header.arena else ())),
        *(f"  Input: {choice}" for choice in header.choices),
        *(f"  Not checked: {what}" for what in verdict.unchecked),
    ]


def _clock(summary: Summary) -> Iterator[str]:
    if summary.real_time_factor is not None:
        slow = ", which is slow enough to change the scenario" if summary.slow_simulator else ""
        yield f"Times are the simulator's. It ran at {summary.real_time_factor:.2f} of real time{slow}."


def _score(run: Run) -> Iterator[str]:
    score = run.summary.score
    yield f"Unofficial score: {score.total:g}" + ("" if run.verdict.valid else " (does not count)")
    for item in score.items:
        yield f"  {item.name:<24} {item.quantity:>7.1%} of {item.points_each:<5g} = {item.points:>6.2f}"
    if score.infractions:
        yield f"  Times {score.factor:g}, for {score.infractions} infraction(s)"
    if score.deduction:
        yield f"  Less {score.deduction:g}, by ruling"
    if score.provisional:
        yield f"  Provisional: against {score.reference_time:g} s, where a ranking takes the longest valid mission"


def _connectivity(figures: ConnectivityFigures) -> Iterator[str]:
    if figures.connected_share is not None:
        outages = f"{figures.outage_count} outage(s), the longest {figures.longest_outage:.1f} s"
        yield f"Connected: {figures.connected_share:.1%} of the time; {outages}"
    if figures.agv_connected_time is not None:
        yield f"AGV connected: {figures.agv_connected_time:.1f} s"


def _markers(figures: MarkerFigures) -> Iterator[str]:
    found = ", ".join(f"{each.id} (off by {each.error:.3f} m)" for each in figures.targets_found)
    yield f"Targets found: {found or 'none'}"
    yield f"Targets missed: {', '.join(map(str, figures.targets_missed)) or 'none'}"
    for title, finds in (("Decoys", figures.decoys_reported), ("Unknown ids", figures.unknown_ids_reported)):
        if finds:
            yield f"{title} reported: {', '.join(str(each.id) for each in finds)}"


def _uavs(summary: Summary, battery_unit: str) -> Iterator[str]:
    if summary.uavs:
        yield _UAV_ROW.format("UAV", "flight", "lowest battery", "recharges", "on pads", "to obstacle", "to a UAV")
    for name, uav in summary.uavs.items():
        closest = [_figure(each.distance if each else None, 2, "m") for each in (uav.closest_obstacle, uav.closest_uav)]
        flight, pads = _figure(uav.flight_time, 1, "s"), _figure(uav.pad_time, 1, "s")
        battery, recharges = _figure(uav.lowest_battery, 2, battery_unit), _figure(uav.recharges, 0, "")
        yield _UAV_ROW.format(name, flight, battery, recharges, pads, *closest)
    if summary.near_misses:
        yield f"Near misses (voxel alarms that the mesh cleared): {len(summary.near_misses)}"


def _figure(value: float | None, decimals: int, unit: str) -> str:
    return "-" if value is None else f"{value:.{decimals}f} {unit}".rstrip()
