"""The published site: the standings, and for each team a folder with its own runs alone.

While a scenario can still be flown, a rival's replay or an exact score would give its targets
away. So a team's folder has a name that cannot be guessed, nothing links to it, and until every
scenario in a world is closed the pages show ranks but no points for its targets.
"""

import hmac
import os
from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.batch import Failed
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import reading, safe_name, starts_with, write_own_file, writing
from icuas26_evaluation.jury.ledger_file import LEDGER
from icuas26_evaluation.jury.results_folder import open_results
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.ranking.plan import PLAN
from icuas26_evaluation.ranking.standings import OverallPlace, Standings
from icuas26_evaluation.ranking.tables import Entry, RankedStatus, RankingTable
from icuas26_evaluation.record.run import Run, rescored
from icuas26_evaluation.report import pages
from icuas26_evaluation.report.run.secrecy import without_seed
from icuas26_evaluation.report.run.verdict_words import VerdictWords, verdict_words
from icuas26_evaluation.report.writing import OPENING, ReportOrder, write_reports

_PAGE_OPENING = pages.opening("public page")
_ORGANISERS_FILES = ("*.mcap", "*.db3", "log_*", "leaderboard.csv", LEDGER, PLAN)
_TOKEN_DIGITS = 24
_NO_LISTING = b'<meta charset="utf-8"><title>Teams</title><a href="../index.html">Leaderboard</a>\n'
_WITHHELD = "The points for targets are left out here until the scenario is closed."


@dataclass(frozen=True)
class Published:
    """What `publish` did."""

    index: Path
    team_pages: dict[str, Path]
    reports: int
    warnings: list[str]


@dataclass(frozen=True)
class _PublicScenario:
    title: str
    rule: str
    shows_scores: bool


@dataclass(frozen=True)
class _PublicPlace:
    """A team in the public standings. A figure that must stay secret is None."""

    team: str
    rank: int | None
    total: float | None
    results: list[str]
    """In each scenario, its figure or else its rank."""
    remarks: list[str]


@dataclass(frozen=True)
class _PublicRun:
    """One run on its team's page."""

    scenario: int
    entry: Entry
    run: Run
    """The entry's, less what the team may not see yet."""
    report: Path

    @property
    def words(self) -> VerdictWords:
        return verdict_words(self.run)


def publish(standings: Standings, site: Path, *, is_open: bool) -> Published:
    """What-ifs are left out. Pages of an earlier publishing that no longer belong are removed."""
    _refuse_organisers_files(site)
    index, secret = site / "index.html", _secret_of(standings.results.folder)
    flyable = {table.scenario.world for table in standings.scenarios if not table.closed}
    scenarios = _public_scenarios(standings.scenarios, () if is_open else flyable)
    places = [_public_place(place, standings, scenarios) for place in standings.overall]
    homes = {place.team: _team_folder(site, place.team, secret) / "index.html" for place in places}
    shared = {"places": places, "scenarios": scenarios, "provisional": standings.provisional}
    links = {team: pages.link(index, home) for team, home in homes.items() if is_open}
    _write(index, pages.render("standings.html", links=links, **shared))
    _write(site / "teams/index.html", _NO_LISTING)  # or a web server would list the folders

    runs = _public_runs(standings, scenarios, homes)
    orders = [
        ReportOrder(
            run.entry.path, run.run, run.report, leaderboard=homes[team], marks=run.entry.marks
        )
        for team, own in runs.items()
        for run in own
        if run.entry.status is not RankedStatus.LOST
    ]
    reports, warnings = set(), []
    for order, result in zip(orders, write_reports(orders), strict=True):
        if isinstance(result, Failed):
            warnings.append(f"{order.log}: no report: {result.message}")
        else:
            reports.add(result.path)
            warnings += [f"{order.log}: {warning}" for warning in result.warnings]
    for place in places:
        penalties = [penalty for penalty in standings.penalties if penalty.team == place.team]
        own = {"place": place, "runs": runs[place.team], "penalties": penalties}
        page = pages.render("team.html", reports=reports, links={}, **own, **shared)
        _write(homes[place.team], page)
    _remove_stale(site, {*homes.values(), *reports})
    return Published(index, homes, len(reports), warnings)


def _secret_of(folder: Path) -> str:
    with open_results(folder) as results:
        results.start()
        return results.save().secret


def _team_folder(site: Path, team: str, secret: str) -> Path:
    key = team_key(team).encode(errors="backslashreplace")
    token = hmac.new(secret.encode(), key, "sha256").hexdigest()[:_TOKEN_DIGITS]
    earlier = (site / "teams").glob(f"*-{token}")  # under another spelling of the name
    return next(earlier, site / "teams" / f"{safe_name(team)}-{token}")


def _public_scenarios(
    tables: list[RankingTable], secret_worlds: Container[str]
) -> list[_PublicScenario]:
    """A number tells two worlds of one name apart, since their hashes would confirm a seed."""
    titles = [without_seed(table.name or table.scenario.title()) for table in tables]
    return [
        _PublicScenario(
            f"{title}, arena {titles[:index].count(title) + 1}"
            if titles.count(title) > 1
            else title,
            table.rule,
            table.scenario.world not in secret_worlds,
        )
        for index, (title, table) in enumerate(zip(titles, tables, strict=True))
    ]


def _public_place(
    place: OverallPlace, standings: Standings, scenarios: list[_PublicScenario]
) -> _PublicPlace:
    results = []
    for table, scenario in zip(standings.scenarios, scenarios, strict=True):
        row = next((row for row in table.standings if row.team == place.team), None)
        if row is None or row.rank is None:
            results.append("\N{EN DASH}")
        else:
            results.append(f"{row.average:.2f}" if scenario.shows_scores else f"rank {row.rank}")
    penalties = [penalty for penalty in standings.penalties if penalty.team == place.team]
    to_fly = sum(owed.runs for owed in standings.to_fly if owed.team == place.team)
    is_out = any(penalty.disqualified for penalty in penalties)
    remarks = {
        "disqualified" if is_out else "penalised": penalties,
        "no valid run": not (place.rank or is_out or to_fly),
        f"{to_fly} yet to fly": to_fly,
    }
    total = place.total if all(scenario.shows_scores for scenario in scenarios) else None
    shown = [remark for remark, applies in remarks.items() if applies]
    return _PublicPlace(place.team, place.rank, total, results, shown)


def _public_runs(
    standings: Standings, scenarios: list[_PublicScenario], homes: dict[str, Path]
) -> dict[str, list[_PublicRun]]:
    """In the order flown. A report's address is its run's name, so no other run changes it."""
    entries = [
        (entry, scenario)
        for scenario, table in enumerate(standings.scenarios)
        for entry in table.entries
    ]
    entries.sort(key=lambda pair: (pair[0].run.header.started_at or "", pair[0].name))
    runs: dict[str, list[_PublicRun]] = defaultdict(list)
    for entry, scenario in entries:
        run = entry.run if scenarios[scenario].shows_scores else _without_target_points(entry.run)
        stem, home = entry.run_name.lower().replace(" ", "-"), homes[entry.team]
        if any(earlier.report.stem == stem for earlier in runs[entry.team]):
            stem += f"-{entry.run.header.capture}"  # one id on two flights, as in a replayed bag
        runs[entry.team].append(_PublicRun(scenario, entry, run, home.with_name(f"{stem}.html")))
    return runs


def _without_target_points(run: Run) -> Run:
    """A team knows its own reports, so a few exact scores would locate a target to millimetres."""
    scoring = replace(run.header.scoring, target_points=0.0)
    run = rescored(run, scoring, run.summary.score.reference_time)
    return replace(run, verdict=replace(run.verdict, notes=(*run.verdict.notes, _WITHHELD)))


def _refuse_organisers_files(site: Path) -> None:
    """Whoever uploads the site uploads all that is in it."""
    for folder, subfolders, names in os.walk(site):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names):
            if any(map(path.match, _ORGANISERS_FILES)) or _is_private_page(path, site):
                found = f"holds {path.relative_to(site)}, which must stay private"
                raise InputError(f"{site}: {found}; give --out a folder of its own")


def _is_private_page(path: Path, site: Path) -> bool:
    """A report in a team's folder is replaced or removed. One elsewhere may be a jury's copy."""
    private = [pages.opening("leaderboard")]
    if path.parent.parent != site / "teams":
        private.append(OPENING)
    return path.suffix == ".html" and _opens_with(path, private)


def _opens_with(path: Path, openings: Iterable[bytes]) -> bool:
    with reading(path):
        return any(starts_with(path, opening) for opening in openings)


def _write(path: Path, page: bytes) -> None:
    write_own_file(path, _PAGE_OPENING + page, _PAGE_OPENING)


def _remove_stale(site: Path, current: set[Path]) -> None:
    """A run whose team was corrected must not stay in the other team's folder."""
    for path in sorted(set((site / "teams").glob("*/*.html")) - current):
        if _opens_with(path, [OPENING, _PAGE_OPENING]):
            with writing(path):
                path.unlink()
            with suppress(OSError):  # the folder holds more
                path.parent.rmdir()
