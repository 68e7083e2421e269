"""From folders to trials: whose each run is, which world it was in, and its score on one scale."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import printable, shortlist
from icuas26_evaluation.jury.ledger_file import absolute
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.practice.compare.metrics import BUILT_IN, Metric, OwnMetrics, measure
from icuas26_evaluation.practice.compare.reading import RunFinder
from icuas26_evaluation.practice.compare.trial import (
    LEFT_OUT,
    FoundRun,
    Setup,
    Trial,
    TrialStatus,
    setup_of,
)
from icuas26_evaluation.practice.settings import assignments_text
from icuas26_evaluation.practice.suites import SCORING
from icuas26_evaluation.ranking.marks import TableBaseline
from icuas26_evaluation.ranking.scenario import Scenarios
from icuas26_evaluation.ranking.scoring_file import read_scoring, usual_scoring
from icuas26_evaluation.record.run import rescored
from icuas26_evaluation.record.score import ONE_BATTERY


@dataclass(frozen=True)
class Gathered:
    """All that some folders hold."""

    trials: list[Trial]
    metrics: list[Metric]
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


def gather(
    roots: Sequence[Path],
    scoring_file: str,
    own: OwnMetrics,
    labels: Sequence[str],
    *,
    by_folder: bool,
) -> Gathered:
    """Raises InputError for a folder with no run, and for weights that cannot be used.

    `labels` are `NAME=TEXT`. A suite's runs keep the suite's scoring.
    """
    named = read_scoring(scoring_file) if scoring_file else None
    finder = RunFinder()
    for root in roots:
        finder.add(root)
    runs = finder.runs
    others = [found for found in runs if not found.suite]
    scoring = named or usual_scoring([(str(found.path), found.header) for found in others])[0]
    valid = [found.run for found in others if found.run and found.status is TrialStatus.VALID]
    longest = max((run.summary.mission.mission_time for run in valid), default=0.0)
    scoring = replace(scoring, reference_time=scoring.reference_time or longest or ONE_BATTERY)
    if named and len(others) < len(runs):
        finder.warnings.append("--scoring does not apply to a suite, which has its own.")
    tasks, folders = _tasks(runs), _folder_names(roots)
    contenders = _contenders(runs, tasks, folders, by_folder=by_folder)
    shown = _relabelled(_labels(contenders, [folders[found.root] for found in runs]), labels)
    baselines = {
        task: TableBaseline([found.run for _, found in alike if found.run])
        for task, alike in grouped(zip(tasks, runs, strict=True), lambda pair: pair[0]).items()
    }
    trials = []
    for found, task, contender in zip(runs, tasks, contenders, strict=True):
        weights = SCORING if found.suite else scoring
        scored = replace(found, run=found.run and rescored(found.run, weights, ONE_BATTERY))
        trial = Trial(
            **vars(scored),
            name=contender.name,
            contender=shown[contender],
            setup=task.setup,
            world=task.world,
            marks=baselines[task].marks(found.run) if found.run else [],
            scoring=weights,
            values=measure(scored, own if found.status not in LEFT_OUT else {}),
        )
        trials.append(trial)
    return Gathered(trials, [*BUILT_IN, *own], [*finder.warnings, *_mixtures(trials)])


def _tasks(runs: Sequence[FoundRun]) -> list[_Task]:
    """A generated arena follows from its name, and a run that has no log knows no files."""
    headers = [found.header for found in runs]
    scenarios = Scenarios(headers)
    editions: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    numbers = []
    for header in headers:
        is_generated = header.practice and (
            header.practice.suite or re.fullmatch(r"generated_\d+", header.world)
        )
        files, known = () if is_generated else scenarios.of(header).files, editions[header.world]
        numbers.append(known.setdefault(files, len(known) + 1))
    tasks = []
    for found, number in zip(runs, numbers, strict=True):
        world = found.header.world
        edition = f" (files {number})" if len(editions[world]) > 1 else ""
        tasks.append(_Task(setup_of(found), world + edition))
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
        name = folders[found.root] if by_folder else team
        if header.practice and header.practice.parameters:
            name += f" ({assignments_text(header.practice.parameters)})"
        what_if = bool(found.run and found.run.what_if)
        version = found.episode.version if found.episode else ""
        contenders.append(_Contender(name, venue, what_if, version))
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


def _relabelled(names: dict[_Contender, str], labels: Sequence[str]) -> dict[_Contender, str]:
    """A name may itself hold `=`, so the longest that fits is meant."""
    shown = dict(names)
    for label in labels:
        fitting = [one for one, name in names.items() if label.startswith(f"{name}=")]
        if not fitting:
            cause = f"expected NAME=TEXT, with one of {shortlist(list(names.values()), 30)}"
            raise InputError(printable(f"--label {label}: {cause}"))
        meant = max(fitting, key=lambda one: len(names[one]))
        shown[meant] = label.removeprefix(f"{names[meant]}=").strip() or names[meant]
    if len(set(shown.values())) < len(set(names.values())):
        raise InputError("--label: two contenders would have the same label")
    return shown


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
        if len(digests) > 1 and Path(path).is_absolute():
            read = f"The runs of {name} read {len(digests)} versions of {path}"
            yield f"{read}. Run each of its sweeps again."
