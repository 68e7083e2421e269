"""The standings as `rank --json` prints them."""

import json

from icuas26_evaluation.common.codec import encode
from icuas26_evaluation.ranking.standings import Standings
from icuas26_evaluation.ranking.tables import Entry, RankingTable


def standings_json(standings: Standings) -> str:
    """One JSON object. Every list is in rank order."""
    document = {
        "provisional": standings.provisional,
        "overall": encode(standings.overall),
        "scenarios": list(map(_table, standings.scenarios)),
        "what_ifs": list(map(_table, standings.what_ifs)),
        "review": encode(standings.questions),
        "notes": standings.notes,
        "warnings": standings.problems,
        "scoring": encode(standings.scoring),
    }
    return json.dumps(document, indent=2)


def _table(table: RankingTable) -> dict[str, object]:
    scenario = table.scenario
    return {
        "title": table.title,
        "world": scenario.world,
        "mode": scenario.mode,
        "num_robots": scenario.uavs,
        "comm_range": scenario.comm_range,
        "differences": table.differences,
        "standings": [
            {"team": each.team, "rank": each.rank, "average": each.average, "runs": list(map(_run, each.entries))}
            for each in table.standings
        ],
    }


def _run(entry: Entry) -> dict[str, object]:
    return {
        "log": entry.name,
        "status": entry.status,
        "counted": entry.counted,
        "score": entry.score,
        "reasons": entry.reasons,
        "marks": entry.marks,
    }
