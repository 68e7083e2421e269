"""The published site: a leaderboard of the teams' figures, and for each team a folder with its own runs alone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from icuas26_evaluation.batch.jobs import Failed
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import safe_name, starts_with, unused_names, write_own_file
from icuas26_evaluation.ranking.scenario import FlownScenario
from icuas26_evaluation.ranking.standings import OverallPlace, Standings
from icuas26_evaluation.ranking.tables import Entry
from icuas26_evaluation.report import pages
from icuas26_evaluation.report.run.secrecy import without_seed
from icuas26_evaluation.report.run.verdict_words import VerdictWords, verdict_words
from icuas26_evaluation.report.writing import OPENING, ReportOrder, write_reports

_INDEX_OPENING = pages.opening("public page")
_ORGANISERS_FILES = ("*.mcap", "*.db3", "log_*", "leaderboard.csv")


@dataclass(frozen=True)
class Published:
    """What `publish` did."""

    index: Path
    teams: int
    reports: int
    warnings: list[str]


@dataclass(frozen=True)
class _Row:
    """One run on its team's page."""

    number: int
    scenario: int
    started_at: str
    words: VerdictWords
    score: float
    counted: bool
    why: str
    marks: list[str]
    link: str | None


def publish(standings: Standings, site: Path) -> Published:
    """What-ifs are left out. Pages of an earlier publishing that no longer belong are removed."""
    _refuse_organisers_files(site)
    index, folders = site / "index.html", _folders(site, standings.overall)
    scenario_of = {entry.path: number for number, table in enumerate(standings.scenarios) for entry in table.entries}
    by_team: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted((each for table in standings.scenarios for each in table.entries), key=_as_flown):
        by_team[entry.team].append(entry)
    orders = [
        ReportOrder(entry.path, entry.run, folders[team] / f"run-{number}.html", leaderboard=index)
        for team, entries in by_team.items()
        for number, entry in enumerate(entries, start=1)
    ]
    places = [place for place in standings.overall if place.team in by_team]
    shared = {
        "scenarios": [_title(table.scenario) for table in standings.scenarios],
        "provisional": standings.provisional,
    }
    links = {place.team: pages.link(index, folders[place.team] / "index.html") for place in places}
    rules = [table.rule for table in standings.scenarios]
    _write(index, pages.render("standings.html", places=places, links=links, rules=rules, **shared))

    reports, warnings = {}, []
    for order, result in zip(orders, write_reports(orders), strict=True):
        if isinstance(result, Failed):
            warnings.append(f"{order.log}: no report: {result.message}")
        else:
            reports[order.log] = result.path
            warnings += [f"{order.log}: {each}" for each in result.warnings]
    team_pages = [folders[place.team] / "index.html" for place in places]
    for place, path in zip(places, team_pages, strict=True):
        rows = [
            _row(number, entry, scenario_of[entry.path], reports.get(entry.path))
            for number, entry in enumerate(by_team[place.team], start=1)
        ]
        _write(path, pages.render("team.html", place=place, rows=rows, **shared))
    _remove_stale(site, {*team_pages, *reports.values()})
    return Published(index, len(places), len(reports), warnings)


def _refuse_organisers_files(site: Path) -> None:
    """Whoever uploads the site uploads all that is in it."""
    for folder, subfolders, names in os.walk(site):
        subfolders[:] = [each for each in subfolders if not each.startswith(".")]
        for path in (Path(folder, name) for name in names):
            if any(map(path.match, _ORGANISERS_FILES)) or _is_private_page(path, site):
                raise InputError(
                    f"{site}: holds {path.relative_to(site)}, which must stay private; give --out a folder of its own"
                )


def _is_private_page(path: Path, site: Path) -> bool:
    """A report in a team's folder is replaced or removed, so only one elsewhere could be a jury's copy."""
    in_teams = path.parent.parent == site / "teams"
    return path.suffix == ".html" and _opens_with(path, [pages.opening("leaderboard"), *[OPENING] * (not in_teams)])


def _opens_with(path: Path, openings: Iterable[bytes]) -> bool:
    try:
        return any(starts_with(path, each) for each in openings)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error


def _folders(site: Path, places: Iterable[OverallPlace]) -> dict[str, Path]:
    """Names that differ in letter case alone would be one folder on many disks."""
    folders, taken = {}, set()
    for team in sorted((place.team for place in places), key=lambda name: (safe_name(name) != name, name)):
        name = next(each for each in unused_names(safe_name(team), "_") if each.casefold() not in taken)
        taken.add(name.casefold())
        folders[team] = site / "teams" / name
    return folders


def _as_flown(entry: Entry) -> tuple[str, str]:
    """So that a later run changes no earlier report's address."""
    return entry.run.header.started_at or "", entry.name


def _title(scenario: FlownScenario) -> str:
    """Without the hashes that tell two worlds of one name apart: they would confirm a guessed seed."""
    return without_seed(scenario.title([]))


def _row(number: int, entry: Entry, scenario: int, report: Path | None) -> _Row:
    run = entry.run
    marks = ["judged with other settings" if each.startswith("judged with") else each for each in entry.marks]
    started_at, link = run.header.dated[:16].replace("T", " "), report.name if report else None
    return _Row(number, scenario, started_at, verdict_words(run), entry.score, entry.counted, entry.why, marks, link)


def _write(path: Path, page: bytes) -> None:
    write_own_file(path, _INDEX_OPENING + page, _INDEX_OPENING)


def _remove_stale(site: Path, current: set[Path]) -> None:
    """A run whose team was corrected must not stay in the other team's folder."""
    for path in _stale_pages(site, current):
        try:
            path.unlink()
        except OSError as error:
            raise InputError(f"{path}: is out of date, and cannot be removed: {error.strerror}") from error
        with suppress(OSError):  # the folder holds more
            path.parent.rmdir()


def _stale_pages(site: Path, current: set[Path]) -> Iterator[Path]:
    for path in sorted((site / "teams").glob("*/*.html")):
        is_current = path in current or any(
            path.samefile(each) for each in current if str(each).casefold() == str(path).casefold()
        )
        if not is_current and _opens_with(path, [OPENING, _INDEX_OPENING]):
            yield path
