"""The standings for other programs: as JSON, and as CSV with a row for each run."""

import json
from pathlib import Path

from icuas26_evaluation.common.codec import encode
from icuas26_evaluation.common.spreadsheet import write_rows
from icuas26_evaluation.ranking.standings import OverallPlace, Standings
from icuas26_evaluation.ranking.tables import Entry, RankingTable, Standing, TableKind

_FIRST_COLUMNS = ("table", "rank", "team", "unofficial_average")


def standings_json(standings: Standings) -> str:
    """One JSON object. Every list is in rank order."""
    document = {
        "provisional": standings.provisional,
        "overall": encode(standings.overall),
        "scenarios": list(map(_table, standings.scenarios)),
        "unplanned": list(map(_table, standings.unplanned)),
        "what_ifs": list(map(_table, standings.what_ifs)),
        "penalties": encode(standings.penalties),
        "to_fly": encode(standings.to_fly),
        "review": encode(standings.questions),
        "notes": standings.notes,
        "warnings": standings.problems,
        "scoring": encode(standings.scoring),
    }
    return json.dumps(document, indent=2)


def write_csv(path: Path, standings: Standings) -> None:
    """Replaces an earlier leaderboard, and no other file."""
    places = {place.team: place for place in standings.overall}
    rows = [
        {"table": number}
        | _row(table, standing, entry, places[standing.team])
        | {"provisional": standings.provisional}
        for number, table in enumerate(standings.tables, start=1)
        for standing in table.standings
        for entry in standing.entries
    ]
    write_rows(path, list(rows[0]) if rows else _FIRST_COLUMNS, rows)


def _table(table: RankingTable) -> dict[str, object]:
    scenario = table.scenario
    return {
        "title": table.title,
        "world": scenario.world,
        "mode": scenario.mode,
        "num_robots": scenario.num_robots,
        "comm_range": scenario.comm_range,
        "differences": table.differences,
        "standings": list(map(_standing, table.standings)),
    }


def _standing(standing: Standing) -> dict[str, object]:
    runs = list(map(_run, standing.entries))
    return {"team": standing.team, "rank": standing.rank, "average": standing.average, "runs": runs}


def _run(entry: Entry) -> dict[str, object]:
    return {
        "name": entry.run_name,
        "log": entry.name,
        "status": entry.status,
        "counted": entry.counted,
        "score": entry.score,
        "reasons": entry.reasons,
        "marks": [mark.text for mark in entry.marks],
    }


def _row(
    table: RankingTable, standing: Standing, entry: Entry, place: OverallPlace
) -> dict[str, object]:
    summary, is_ranked = entry.run.summary, table.kind is TableKind.SCENARIO
    return {
        "rank": standing.rank,
        "team": standing.team,
        "unofficial_average": standing.average,
        "averaged_over": standing.places,
        "log": entry.name,
        "status": entry.status.value,
        "counted": entry.counted,
        "unofficial_score": entry.score,
        "void_reasons": "; ".join(entry.reasons),
        "marks": "; ".join(mark.text for mark in entry.marks),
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
        "overall_rank": place.rank if is_ranked else None,
        "overall_total": place.total if is_ranked else None,
        "name": entry.run_name,
    }
