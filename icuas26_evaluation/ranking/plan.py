"""`contest.yaml`: the teams, the scenarios and the scoring that an organiser has declared."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable, shortlist
from icuas26_evaluation.common.values import as_flag, as_number, as_text
from icuas26_evaluation.common.yaml_file import Yaml, read_yaml
from icuas26_evaluation.jury.conditions import DEFAULTS
from icuas26_evaluation.jury.ledger_file import absolute
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.ranking.scenario import FlownScenario
from icuas26_evaluation.ranking.scoring_file import parse_scoring
from icuas26_evaluation.record.header import SettingChange, SettingValues
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings.layers import combine, from_mapping
from icuas26_evaluation.settings.schema import Settings

PLAN = "contest.yaml"
DEFINING = ("world", "mode", "num_robots", "comm_range")
"""A run that differs in one of these is of another scenario, whatever the jury says."""
_MOST_RUNS = 1000


@dataclass(frozen=True)
class PlannedScenario:
    """One task of the competition."""

    name: str
    settings: Settings
    runs: int
    """How many each team gets."""
    closed: bool
    """Whether no one will fly it again, so that its scores may be published."""

    @property
    def scenario(self) -> FlownScenario:
        settings = self.settings
        return FlownScenario(
            settings.world, settings.mode, settings.num_robots, settings.comm_range
        )

    @property
    def title(self) -> str:
        return self.name or self.scenario.title()

    def changes_in(self, flown: SettingValues) -> list[SettingChange]:
        """How a run's settings depart from it. One that the run does not state agrees."""
        planned = self.settings.effective()
        return [
            SettingChange(name, planned[name], flown[name])
            for name in ("world", *DEFAULTS)
            if name in flown and flown[name] != planned[name]
        ]


@dataclass(frozen=True)
class Plan:
    """A declared competition."""

    names: dict[str, str]
    """Each team's name, by the key of each of its spellings."""
    scenarios: tuple[PlannedScenario, ...]
    scoring: Scoring | None

    @property
    def teams(self) -> list[str]:
        return list(dict.fromkeys(self.names.values()))

    def nearest(self, flown: SettingValues) -> PlannedScenario:
        """The scenario that a run with these settings was most likely meant for."""

        def distance(scenario: PlannedScenario) -> tuple[int, int]:
            changes = scenario.changes_in(flown)
            return sum(change.name in DEFINING for change in changes), len(changes)

        return min(self.scenarios, key=distance)

    def objections(self, team: str, flown: SettingValues) -> Iterator[str]:
        """Why a run of this team with these settings is outside the plan."""
        if team_key(team) not in self.names:
            yield f"the plan has no team {team!r}, only {shortlist(self.teams)}"
        scenario = self.nearest(flown)
        if changes := scenario.changes_in(flown):
            yield f"it has {'; '.join(map(str, changes))} for {scenario.title}"


def read_plan(folder: Path) -> Plan | None:
    """The plan in this folder, if it has one."""
    path = folder / PLAN
    if not os.path.lexists(path):
        if os.path.lexists(misnamed := path.with_suffix(".yml")):
            raise InputError(f"{misnamed}: must be named {PLAN}")
        return None
    try:
        keys = _mapping(read_yaml(path), "the plan", ("teams", "scenarios", "scoring"))
        scoring = parse_scoring(keys["scoring"], path) if keys.get("scoring") else None
        entries = _entries(keys, "scenarios")
        scenarios = tuple(_scenario(entry, path, scoring or Scoring()) for entry in entries)
        if len({repr(scenario.settings) for scenario in scenarios}) < len(scenarios):
            raise ValueError("two scenarios have the same settings; give one of them more `runs`")
        return Plan(_names(_entries(keys, "teams")), _told_apart(scenarios), scoring)
    except ValueError as error:
        raise InputError(printable(f"{path}: {error}")) from error


def _told_apart(scenarios: tuple[PlannedScenario, ...]) -> tuple[PlannedScenario, ...]:
    """Scenarios that would share a title are also named for the settings in which they differ."""
    named = []
    for scenario in scenarios:
        namesakes = [
            other.settings.effective() for other in scenarios if other.title == scenario.title
        ]
        changes = (change for other in namesakes for change in scenario.changes_in(other))
        own = ", ".join(dict.fromkeys(change.before for change in changes))
        named.append(replace(scenario, name=f"{scenario.title}, {own}") if own else scenario)
    return tuple(named)


def plan_warnings(settings: Settings, results_dir: Path) -> list[str]:
    """Before a flight: why it would have to wait for the jury. A bad plan stops no flight."""
    folders = absolute(results_dir), *absolute(results_dir).parents
    root = next((up for up in folders if os.path.lexists(up / PLAN)), results_dir)
    try:
        plan = read_plan(root)
    except InputError as error:
        return [str(error)]
    if plan is None:
        return []
    flown = settings.effective()
    objections = list(plan.objections(settings.team_name, flown))
    if not objections and plan.nearest(flown).closed:
        objections.append("its scenario is closed")
    return [printable(f"This run is outside {root / PLAN}: {why}") for why in objections]


def _mapping(document: Yaml, what: str, known: tuple[str, ...]) -> dict[str, Yaml]:
    if not isinstance(document, dict):
        raise ValueError(f"{what} must be lines of the form `name: value`")
    for key in document:
        if key not in known:
            raise ValueError(f"{what} has the unknown key {key[:60]!r}; try {shortlist(known)}")
    return document


def _entries(keys: dict[str, Yaml], key: str) -> list[Yaml]:
    entries = keys.get(key)
    if not (isinstance(entries, list) and any(entries)):
        raise ValueError(f"`{key}` must be a list, with a line that starts with `- ` for each")
    return [entry for entry in entries if entry]


def _names(teams: list[Yaml]) -> dict[str, str]:
    names: dict[str, str] = {}
    for team in teams:
        entry: Yaml = team if isinstance(team, dict) else {"name": team}
        keys = _mapping(entry, "a team", ("name", "spellings"))
        name, others = " ".join(as_text(keys.get("name", "")).split()), keys.get("spellings") or []
        if not name:
            raise ValueError("a team has no name")
        for spelling in map(as_text, [name, *(others if isinstance(others, list) else [others])]):
            if (owner := names.setdefault(team_key(spelling), name)) != name:
                raise ValueError(f"{spelling!r} names both {owner!r} and {name!r}")
    return names


def _scenario(entry: Yaml, path: Path, scoring: Scoring) -> PlannedScenario:
    keys = dict(_mapping(entry, "a scenario", ("name", "runs", "closed", "world", *DEFAULTS)))
    name, runs, closed = (keys.pop(key, "") for key in ("name", "runs", "closed"))
    settings = combine(from_mapping(keys, path)).settings
    if not (world := settings.world):
        raise ValueError("a scenario names no world; give it `world:`, as in `world: icuas26_1`")
    try:
        count = int(as_number(runs or scoring.best_runs, 1, _MOST_RUNS, whole=True))
        return PlannedScenario(as_text(name), settings, count, as_flag(closed or False))
    except ValueError as error:
        raise ValueError(f"`runs` or `closed` of a scenario in {world}: {error}") from error
