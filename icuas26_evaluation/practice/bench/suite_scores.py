"""The mean scores of a sweep over a suite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import counted, printable
from icuas26_evaluation.practice.bench.sweep import BenchResult
from icuas26_evaluation.practice.compare.intervals import Estimate, mean_of
from icuas26_evaluation.practice.settings import assignments_text
from icuas26_evaluation.practice.suites import SCORING, TEST_SEEDS
from icuas26_evaluation.record.header import SuiteScenario
from icuas26_evaluation.record.run_status import PlayState
from icuas26_evaluation.record.verdict import Status


@dataclass(frozen=True)
class SuiteScore:
    """One algorithm, with one combination of settings and parameters. `--json` prints it."""

    algorithm: str
    settings: dict[str, object]
    played: str
    """The suite's bare name only if all its test scenarios were played, unchanged."""
    scenarios: int
    score: Estimate

    def __str__(self) -> str:
        name = self.algorithm + (f" ({assignments_text(self.settings)})" if self.settings else "")
        mean, low, high = vars(self.score).values()
        interval = "no interval" if low is None else f"95% interval {low:.1f} to {high:.1f}"
        basis = counted(self.scenarios, "scenario")
        return printable(f"{name} scores {mean:.1f} in {self.played} ({basis}; {interval})")


def suite_scores(results: Sequence[BenchResult], suite: SuiteScenario) -> Iterator[SuiteScore]:
    """As in `compare`, each scenario is one value, and a run that is not valid scores zero."""
    played = [result for result in results if result.status is not PlayState.NOT_PLAYED]
    for alike in grouped(played, lambda result: (result.algorithm, repr(result.settings))).values():
        scores = [
            fmean((run.score or 0.0) if run.status is Status.VALID else 0.0 for run in runs)
            for runs in grouped(alike, lambda result: result.world).values()
        ]
        score = mean_of(scores).within(0.0, SCORING.most_points)
        title = suite.title_of(len(scores), len(TEST_SEEDS))
        yield SuiteScore(alike[0].algorithm, alike[0].settings, title, len(scores), score)
