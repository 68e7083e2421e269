"""The folder that `generate` fills. It is whole after every run."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from icuas26_evaluation.common.files import replace_file, unused_names, write_file, writing
from icuas26_evaluation.rulebooks.output import strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import CaseStudy, format_case
from icuas26_evaluation.rulebooks.uav_testing.drawing import draw_run
from icuas26_evaluation.rulebooks.uav_testing.generation.candidates import Candidate
from icuas26_evaluation.rulebooks.uav_testing.generation.search import FlownTest

TEST, LOG, OUTPUT, PICTURE = "test.yaml", "flight.ulg", "runner.txt", "flight.svg"
_RANKING = "ranking.json"


@dataclass(frozen=True)
class ListedTest:
    """A test in `ranking.json`."""

    file: str
    boxes: int
    forecast: float


@dataclass(frozen=True)
class ListedFailure(ListedTest):
    """A test in `ranking.json` that was flown."""

    run: int
    min_distance: float
    verdict: str
    points: int
    score: float


@dataclass(frozen=True)
class LostRun:
    """A run that gave no flight."""

    run: int
    cause: str


@dataclass
class SearchReport:
    """What `ranking.json` holds."""

    mission: str
    folder: str
    seed: int
    flown: bool
    budget: int = 0
    runs: int = 0
    finished: bool = False
    failed_runs: list[LostRun] = field(default_factory=list)
    tests: Sequence[ListedTest] = ()


class GeneratedSuite:
    """Claims a folder that holds nothing, and writes the tests and runs into it."""

    def __init__(self, wanted: Path, study: CaseStudy) -> None:
        with writing(wanted):
            self.folder = _claim(wanted)
        self._study = study
        self._published: dict[str, FlownTest] = {}

    def _run_folder(self, number: int) -> Path:
        """Where a run's test, log and output lie."""
        return self.folder / "runs" / f"{number:03}"

    def prepare_run(self, number: int, candidate: Candidate) -> Path:
        """Makes the run's folder, with its test."""
        folder = self._run_folder(number)
        self._write_test(folder / TEST, candidate, f"Run {number}")
        return folder

    def write_unflown(self, ranked: list[Candidate]) -> list[ListedTest]:
        """Writes the tests in this order."""
        listed = []
        for rank, candidate in enumerate(ranked, 1):
            name = f"{_stem(rank)}.yaml"
            comment = f"Not flown. Forecast: {candidate.forecast:.2f} m"
            self._write_test(self.folder / name, candidate, comment)
            listed.append(ListedTest(name, len(candidate.layout), candidate.forecast))
        return listed

    def publish(self, listing: SearchReport, ranked: list[FlownTest]) -> None:
        """Writes and lists the failing tests in this order, with their logs and pictures."""
        wanted = {_stem(rank): test for rank, test in enumerate(ranked, 1)}
        with writing(self.folder):
            for stem in self._published.keys() - wanted.keys():
                self._remove(stem, (".ulg", ".svg", ".yaml"))
            for stem, test in wanted.items():
                if self._published.get(stem) is not test:
                    self._write_failure(stem, test)
        listing.tests = [_listed_failure(stem, test) for stem, test in wanted.items()]
        self.write_listing(listing)

    def write_listing(self, listing: SearchReport) -> None:
        """Replaces `ranking.json`."""
        write_file(self.folder / _RANKING, f"{strict_json(asdict(listing))}\n".encode())

    def _write_test(self, path: Path, candidate: Candidate, comment: str) -> None:
        write_file(path, format_case(self._study, candidate.layout, comment).encode())

    def _remove(self, stem: str, suffixes: tuple[str, ...]) -> None:
        self._published.pop(stem, None)
        for suffix in suffixes:
            (self.folder / f"{stem}{suffix}").unlink(missing_ok=True)

    def _write_failure(self, stem: str, test: FlownTest) -> None:
        self._remove(stem, (".ulg", ".svg"))  # first, so that no log ever lies beside another test
        layout, approach, title = test.candidate.layout, test.approach, f"Run {test.run_number}"
        comment = f"{title}: {approach.verdict} at {approach.min_distance:.3f} m"
        self._write_test(self.folder / f"{stem}.yaml", test.candidate, comment)

        source = self._run_folder(test.run_number)
        if not (source / PICTURE).exists():
            replace_file(source / PICTURE, draw_run(title, layout, approach).encode())
        for name in (LOG, PICTURE):
            shutil.copyfile(source / name, self.folder / ".partial")
            (self.folder / ".partial").replace(self.folder / f"{stem}{Path(name).suffix}")
        self._published[stem] = test


def _claim(wanted: Path) -> Path:
    """The folder if it is new or empty, else the next that is. No two searches get the same."""
    base = wanted if wanted.name not in ("", "..") else wanted.resolve()
    names = unused_names(base.name)
    base.parent.mkdir(parents=True, exist_ok=True)
    while True:
        folder = base.parent / next(names)
        with suppress(FileExistsError):
            folder.mkdir(exist_ok=True)
            if not any(folder.iterdir()):
                with (folder / _RANKING).open("x") as claim:
                    claim.write(strict_json({"tests": []}))
                return folder


def _stem(rank: int) -> str:
    return f"test_{rank:02}"


def _listed_failure(stem: str, test: FlownTest) -> ListedFailure:
    return ListedFailure(
        file=f"{stem}.yaml",
        boxes=len(test.candidate.layout),
        forecast=test.candidate.forecast,
        run=test.run_number,
        min_distance=test.approach.min_distance,
        verdict=test.approach.verdict,
        points=test.approach.points,
        score=test.score,
    )
