"""A first `contest.yaml`, from the runs that a folder already holds or from the settings."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from icuas26_evaluation.jury.conditions import DEFAULTS
from icuas26_evaluation.ranking.marks import TableBaseline
from icuas26_evaluation.ranking.plan import DEFINING
from icuas26_evaluation.ranking.standings import Standings
from icuas26_evaluation.ranking.tables import RankingTable
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings.schema import Settings

_HEAD = """\
# The plan of this competition. A run of another team, with other settings, or beyond a team's
# number of runs waits for the jury. A deciding setting that a scenario leaves out has its default.
"""


def draft_from_runs(standings: Standings) -> str:
    """A scenario that a minority of the teams flew may be a mistake, and is commented out."""
    teams = {place.team: standings.spellings.get(place.team, []) for place in standings.overall}
    busiest = max(len(table.standings) for table in standings.scenarios)
    scenarios, seen = [], set()
    for table in standings.scenarios:
        usual = TableBaseline([entry.run for entry in table.entries]).conditions
        lines = list(_scenario(usual, _most_runs(table)))
        if 2 * len(table.standings) <= busiest or table.scenario.title() in seen:
            lines = [
                f"  # Flown by {len(table.standings)} team(s):",
                *(f"  #{line}" for line in lines),
            ]
        seen.add(table.scenario.title())
        scenarios += lines
    return _draft(teams, scenarios, standings.scoring)


def draft_from_settings(settings: Settings, scoring: Scoring) -> str:
    """Before the first run."""
    flown = settings.effective() | {"world": settings.world or "icuas26_1"}
    scenario = _scenario(flown, scoring.best_runs)
    return _draft({settings.team_name: []}, list(scenario), scoring)


def _most_runs(table: RankingTable) -> int:
    flown = Counter(entry.team for entry in table.entries if not entry.run.verdict.annulled)
    return max(flown.values(), default=1)


def _draft(teams: Mapping[str, list[str]], scenarios: list[str], scoring: Scoring) -> str:
    lines = [_HEAD, "teams:"]
    for name, spellings in teams.items():
        lines += [f"  - name: {_yaml(name)}", f"    spellings: {_yaml(spellings)}"]
    lines += ["", "scenarios:", *scenarios, "", "scoring:"]
    lines += [f"  {name}: {_yaml(value)}" for name, value in asdict(scoring).items()]
    return "\n".join([*lines, ""])


def _scenario(flown: Mapping[str, object], runs: int) -> Iterator[str]:
    defaults = Settings(mode=str(flown["mode"])).effective()
    yield f"  - runs: {runs}  # for each team"
    yield "    closed: false  # true once no one will fly it again; publish then shows its scores"
    for name in dict.fromkeys((*DEFINING, *DEFAULTS)):
        if name in DEFINING or flown[name] not in (defaults[name], None):
            yield f"    {name}: {_yaml(flown[name])}"


def _yaml(value: object) -> str:
    """JSON is YAML, and keeps any team's name as text."""
    return json.dumps(value, ensure_ascii=False)
