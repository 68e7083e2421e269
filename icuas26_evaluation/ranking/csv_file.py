"""The leaderboard as CSV: a row for each run, with its team's standing."""

from pathlib import Path

from icuas26_evaluation.common.spreadsheet import write_rows
from icuas26_evaluation.ranking.standings import OverallPlace, Standings
from icuas26_evaluation.ranking.tables import Entry, RankingTable, Standing


def write_csv(path: Path, standings: Standings) -> None:
    """Replaces an earlier leaderboard, and no other file."""
    places = {place.team: place for place in standings.overall}
    rows = [
        {"table": number, **_row(table, standing, entry, places[standing.team]), "provisional": standings.provisional}
        for number, table in enumerate(standings.tables, start=1)
        for standing in table.standings
        for entry in standing.entries
    ]
    write_rows(path, list(rows[0]), rows)


def _row(table: RankingTable, standing: Standing, entry: Entry, place: OverallPlace) -> dict[str, object]:
    summary = entry.run.summary
    return {
        "rank": standing.rank,
        "team": standing.team,
        "unofficial_average": standing.average,
        "averaged_over": standing.counted,
        "log": entry.name,
        "status": entry.status,
        "counted": entry.counted,
        "unofficial_score": entry.score,
        "void_reasons": "; ".join(entry.reasons),
        "marks": "; ".join(entry.marks),
        "duration": summary.duration,
        "targets_found": len(summary.markers.targets_found),
        "connected_share": summary.connectivity.connected_share,
        "agv_connected_time": summary.connectivity.agv_connected_time,
        "world": table.scenario.world,
        "differences": "; ".join(table.differences),
        "mission_time": summary.mission.mission_time,
        "infractions": summary.score.infractions,
        "deduction": summary.score.deduction,
        "what_if": table.what_if,
        "overall_rank": None if table.what_if else place.rank,
        "overall_total": None if table.what_if else place.total,
    }
