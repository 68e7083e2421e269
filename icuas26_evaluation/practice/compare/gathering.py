"""From folders to trials: whose each run is, which world it was in, and its score on one scale."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.jury.ledger_file import absolute
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.practice.compare.reading import RunFinder
from icuas26_evaluation.practice.compare.trial import FoundRun, Setup, Trial, TrialStatus, setup_of
from icuas26_evaluation.ranking.marks import TableBaseline
from icuas26_evaluation.ranking.scenario import Scenarios
from icuas26_evaluation.ranking.scoring_file import read_scoring, usual_scoring
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.run import rescored
from icuas26_evaluation.record.score import ONE_BATTERY


@dataclass(frozen=True)
class Gathered:
    """All that some folders hold."""

    trials: list[Trial]
    reference_time: float
    """The mission time that earns all the points for time, in every trial."""
    most_points: float
    warnings: list[str]


class _Task(NamedTuple):
    setup: Setup
    world: str


class _Contender(NamedTuple):
    """Runs that differ in any of these are never averaged."""

    name: str
    venue: str
    what_if: bool
    version: str
    folder: str = ""


def gather(roots: Sequence[Path], scoring_file: str = "", *, by_folder: bool = False) -> Gathered:
    """Raises InputError for a folder with no run, and for weights that cannot be used."""
    named = read_scoring(scoring_file) if scoring_file else None
    finder = RunFinder()
    for root in roots:
        finder.add(root)
    runs = finder.runs
    scoring = named or usual_scoring([(str(found.path), found.header) for found in runs])[0]
    valid = [found.run for found in runs if found.run and found.status is TrialStatus.VALID]
    longest = max((run.summary.mission.mission_time for run in valid), default=0.0)
    reference = scoring.reference_time or longest or ONE_BATTERY
    tasks, folders = _tasks([found.header for found in runs]), _folder_names(roots)
    contenders = _contenders(runs, tasks, folders, by_folder=by_folder)
    labels = _labels(contenders, [folders[found.root] for found in runs])
    baselines = {
        task: TableBaseline([found.run for _, found in alike if found.run])
        for task, alike in grouped(zip(tasks, runs, strict=True), lambda pair: pair[0]).items()
    }
    trials = [
        Trial(
            **vars(replace(found, run=found.run and rescored(found.run, scoring, reference))),
            name=contender.name,
            contender=labels[contender],
            setup=task.setup,
            world=task.world,
            marks=baselines[task].marks(found.run) if found.run else [],
        )
        for found, task, contender in zip(runs, tasks, contenders, strict=True)
    ]
    most_points = scoring.connectivity_points + scoring.mission_time_points + scoring.target_points
    return Gathered(trials, reference, most_points, [*finder.warnings, *_mixtures(trials)])


def _tasks(headers: Sequence[Header]) -> list[_Task]:
    """A generated arena follows from its name, and a run that has no log knows no files."""
    scenarios = Scenarios(headers)
    editions: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    numbers = []
    for header in headers:
        is_generated = header.practice and re.fullmatch(r"generated_\d+", header.world)
        files, known = () if is_generated else scenarios.of(header).files, editions[header.world]
        numbers.append(known.setdefault(files, len(known) + 1))
    tasks = []
    for header, number in zip(headers, numbers, strict=True):
        edition = f" (files {number})" if len(editions[header.world]) > 1 else ""
        tasks.append(_Task(setup_of(header), header.world + edition))
    return tasks


def _folder_names(roots: Sequence[Path]) -> dict[Path, str]:
    names = {root: absolute(root).name for root in roots}
    counts = Counter(names.values())
    return {root: name if counts[name] == 1 else str(root) for root, name in names.items()}


def _contenders(
    runs: Sequence[FoundRun], tasks: Sequence[_Task], folders: dict[Path, str], *, by_folder: bool
) -> list[_Contender]:
    """A name that has met one task in two folders, or has other code there, is one in each."""
    spellings: dict[str, str] = {}
    contenders = []
    met_in: dict[tuple[_Contender, _Task, int | None], set[Path]] = defaultdict(set)
    for found, task in zip(runs, tasks, strict=True):
        header = found.header
        team, venue = header.team, "practice"
        if not header.practice:
            team = spellings.setdefault(team_key(team), team)
            venue = "hardware" if header.hardware else "simulator"
        what_if = bool(found.run and found.run.what_if)
        version = found.episode.version if found.episode else ""
        contenders.append(
            _Contender(folders[found.root] if by_folder else team, venue, what_if, version)
        )
        met_in[contenders[-1], task, found.seed].add(found.root)
    repeated = {contender for (contender, _, _), roots in met_in.items() if len(roots) > 1}
    return [
        contender._replace(folder=folders[found.root]) if contender in repeated else contender
        for contender, found in zip(contenders, runs, strict=True)
    ]


def _labels(contenders: Sequence[_Contender], folders: Sequence[str]) -> dict[_Contender, str]:
    """The name, and as much more as it takes to tell it from the others."""
    homes: dict[_Contender, set[str]] = defaultdict(set)
    for contender, folder in zip(contenders, folders, strict=True):
        homes[contender].add(folder)
    labels = {}
    for one, home in homes.items():
        namesakes = [other for other in homes if other.name == one.name and other != one]
        alike = [o for o in namesakes if (o.venue, o.what_if) == (one.venue, one.what_if)]
        details = {
            one.venue: any(other.venue != one.venue for other in namesakes),
            "what-if": one.what_if,
            ", ".join(sorted(home)): any(homes[other] != home for other in alike),
            f"code {one.version[:6] or 'unknown'}": any(homes[other] == home for other in alike),
        }
        needed = ", ".join(detail for detail, is_needed in details.items() if is_needed)
        labels[one] = f"{one.name} ({needed})" if needed else one.name
    return labels


def _mixtures(trials: Sequence[Trial]) -> Iterator[str]:
    """What differs among runs that are compared all the same."""
    if len(releases := sorted({trial.header.version for trial in trials if trial.run})) > 1:
        judged = f"Releases {' and '.join(releases)} judged these runs"
        yield f"{judged}, by rules that may differ. Judge them all again."
    contents: dict[tuple[str, str], set[str]] = defaultdict(set)
    for trial in trials:
        for path, digest in trial.episode.data.items() if trial.episode else ():
            contents[trial.contender, path].add(digest)
    for (name, path), digests in contents.items():
        if len(digests) > 1:
            read = f"The runs of {name} read {len(digests)} versions of {path}"
            yield f"{read}. Run each of its sweeps again."
