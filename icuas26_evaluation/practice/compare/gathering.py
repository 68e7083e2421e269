"""From folders to trials: whose each run is, which world it was in, and its score on one scale."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from icuas26_evaluation.jury.matching import team_key
from icuas26_evaluation.practice.compare.reading import FoundRun, Reading
from icuas26_evaluation.practice.compare.trial import Trial, setup_of
from icuas26_evaluation.ranking.marks import TableBaseline
from icuas26_evaluation.ranking.scenario import FlownScenario
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.ranking.standings import usual_scoring
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.run import Run, rescored
from icuas26_evaluation.record.score import ONE_BATTERY


@dataclass(frozen=True)
class Gathered:
    """All that some folders hold."""

    trials: list[Trial]
    reference_time: float
    """The mission time that earns all the points for time, in every trial."""
    most_points: float
    warnings: list[str]


class _Identity(NamedTuple):
    """Runs that differ in any of these are never averaged."""

    name: str
    venue: str
    what_if: bool
    version: str
    folder: str = ""


def gather(roots: Sequence[Path], scoring_file: str = "", *, by_folder: bool = False) -> Gathered:
    """Raises InputError for a folder with no run, and for weights that cannot be used."""
    named = read_scoring(scoring_file) if scoring_file else None
    reading = Reading()
    for root in roots:
        reading.add(root)
    finds = reading.finds()
    scoring = named or usual_scoring([(str(find.path), find.header) for find in finds])[0]
    valid = [find.run.summary.mission.mission_time for find in finds if find.run and find.status == "valid"]
    reference = scoring.reference_time or max(valid, default=0.0) or ONE_BATTERY
    trials = [
        Trial(
            "",
            setup_of(find.header),
            world,
            find.header.practice.seed if find.header.practice else None,
            find.status,
            find.why,
            find.path,
            rescored(find.run, scoring, reference).summary if find.run else None,
            find.battery,
        )
        for find, world in zip(finds, _worlds([find.header for find in finds]), strict=True)
    ]
    names = _contenders(finds, trials, _folder_names(roots), by_folder=by_folder)
    named_and_marked = zip(trials, names, _marks(finds, trials), strict=True)
    trials = [replace(trial, contender=name, marks=marks) for trial, name, marks in named_and_marked]
    most_points = scoring.connectivity_points + scoring.mission_time_points + scoring.target_points
    return Gathered(trials, reference, most_points, [*reading.warnings, *_mixtures(finds, names)])


def _worlds(headers: Sequence[Header]) -> list[str]:
    """A generated arena follows from its name, and a ticket does not know its files."""
    files = [
        () if header.practice and re.fullmatch(r"generated_\d+", header.world) else FlownScenario.of(header).files
        for header in headers
    ]
    editions: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    for header, each in zip(headers, files, strict=True):
        editions[header.world].setdefault(each, len(editions[header.world]) + 1)
    return [
        f"{header.world} (files {editions[header.world][each]})" if len(editions[header.world]) > 1 else header.world
        for header, each in zip(headers, files, strict=True)
    ]


def _marks(finds: Sequence[FoundRun], trials: Sequence[Trial]) -> Iterator[list[str]]:
    """What sets each run apart from the others at its task."""
    tasks = [(trial.setup, trial.world) for trial in trials]
    runs: dict[object, list[Run]] = defaultdict(list)
    for task, find in zip(tasks, finds, strict=True):
        if find.run:
            runs[task].append(find.run)
    norms = {task: TableBaseline(each) for task, each in runs.items()}
    return (norms[task].marks(find.run) if find.run else [] for task, find in zip(tasks, finds, strict=True))


def _folder_names(roots: Sequence[Path]) -> dict[Path, str]:
    names = {root: Path(os.path.normpath(root.absolute())).name for root in roots}
    counts = Counter(names.values())
    return {root: name if counts[name] == 1 else str(root) for root, name in names.items()}


def _contenders(
    finds: Sequence[FoundRun], trials: Sequence[Trial], folders: dict[Path, str], *, by_folder: bool
) -> list[str]:
    """A name that has met one task in two folders, or has other code there, is a contender in each."""
    spellings: dict[str, str] = {}
    identities = []
    for find in finds:
        header = find.header
        team = header.team if header.practice else spellings.setdefault(team_key(header.team), header.team)
        venue = "practice" if header.practice else "hardware" if header.hardware else "simulator"
        what_if, version = bool(find.run and find.run.what_if), find.ticket.version if find.ticket else ""
        identities.append(_Identity(folders[find.root] if by_folder else team, venue, what_if, version))

    places: dict[tuple[object, ...], set[Path]] = defaultdict(set)
    for identity, find, trial in zip(identities, finds, trials, strict=True):
        places[identity, trial.setup, trial.world, trial.seed].add(find.root)
    repeated = {task[0] for task, roots in places.items() if len(roots) > 1}
    homes: dict[_Identity, set[str]] = defaultdict(set)
    for index, find in enumerate(finds):
        if identities[index] in repeated:
            identities[index] = identities[index]._replace(folder=folders[find.root])
        homes[identities[index]].add(folders[find.root])
    namesakes: dict[str, list[_Identity]] = defaultdict(list)
    for identity in homes:
        namesakes[identity.name].append(identity)
    labels = {identity: _label(identity, namesakes[identity.name], homes) for identity in homes}
    return [labels[identity] for identity in identities]


def _label(identity: _Identity, namesakes: list[_Identity], homes: dict[_Identity, set[str]]) -> str:
    """The name, and as much more as it takes to tell it from the others."""
    marks = [identity.venue] * any(each.venue != identity.venue for each in namesakes) + ["what-if"] * identity.what_if
    alike = [each for each in namesakes if each != identity and each[:3] == identity[:3]]
    if any(homes[each] != homes[identity] for each in alike):
        marks += sorted(homes[identity])
    if any(homes[each] == homes[identity] for each in alike):
        marks.append(f"code {identity.version[:6] or 'unknown'}")
    return f"{identity.name} ({', '.join(marks)})" if marks else identity.name


def _mixtures(finds: Sequence[FoundRun], names: Sequence[str]) -> Iterator[str]:
    """What differs among runs that are compared all the same."""
    if len(releases := sorted({find.header.version for find in finds if find.run})) > 1:
        yield f"Releases {' and '.join(releases)} judged these runs, by rules that may differ. Judge them all again."
    contents: dict[tuple[str, str], set[str]] = defaultdict(set)
    for find, name in zip(finds, names, strict=True):
        for path, digest in find.ticket.data.items() if find.ticket else ():
            contents[name, path].add(digest)
    for (name, path), digests in contents.items():
        if len(digests) > 1:
            yield f"The runs of {name} read {len(digests)} versions of {path}. Run each of its sweeps again."
