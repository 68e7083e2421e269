"""A sweep's results as the terminal shows them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.practice.bench.sweep import BenchResult
from icuas26_evaluation.practice.settings import DEFAULTS, setting_text
from icuas26_evaluation.record.run_status import PlayState
from icuas26_evaluation.record.verdict import Status

_MOST_ROWS = 60
_MOST_CAUSES = 5
_FIGURES = ("Duration", "Connected", "Targets", "Score")
_STYLES: dict[Status | PlayState, str] = {Status.VALID: "green", Status.REVIEW: "yellow"}


def results_text(results: Sequence[BenchResult]) -> str:
    """The runs, if they fit a screen or two, and how many of each algorithm's ended how."""
    lines = [_table(results), ""] if len(results) <= _MOST_ROWS else []
    for algorithm, own in grouped(results, lambda result: result.algorithm).items():
        counts = Counter(result.status.replace("_", " ") for result in own)
        totals = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        lines.append(f"{algorithm}: {totals}")
    return "\n".join(lines)


def lost_run_warnings(results: Sequence[BenchResult]) -> Iterator[str]:
    """A line for each of the commonest causes, with where to read more."""
    lost = [result for result in results if result.status is PlayState.LOST]
    by_cause = grouped(lost, lambda result: (result.algorithm, result.why))
    for alike in sorted(by_cause.values(), key=len, reverse=True)[:_MOST_CAUSES]:
        first = alike[0]
        see = f"; see {first.output}" if first.output else ""
        yield f"{first.algorithm} lost {counted(len(alike), 'run')}: {first.why}{see}"
    if len(by_cause) > _MOST_CAUSES:
        yield f"Runs were lost to {len(by_cause) - _MOST_CAUSES} more causes; --json has them all."


def _table(results: Sequence[BenchResult]) -> str:
    swept = [
        name
        for name in sorted({name for result in results for name in result.settings})
        if len({repr(result.settings.get(name)) for result in results}) > 1
    ]
    numbers = ("Seed", *swept, *_FIGURES)
    rows = [_row(result, swept) for result in results]
    return table_text(("Algorithm", "World", *numbers, "Status"), rows, right=numbers)


def _row(result: BenchResult, swept: Sequence[str]) -> list[object]:
    row: list[object] = [result.algorithm, result.world, result.seed]
    row += [
        setting_text(result.settings.get(name, DEFAULTS.get(name, "default"))) for name in swept
    ]
    if result.log:
        connected = f"{result.connected_share or 0:.1%}"
        row += [f"{result.duration:.0f} s", connected, result.targets_found, f"{result.score:.2f}"]
    else:
        row += ["-" for _ in _FIGURES]
    status = result.status.replace("_", " ") + (f": {result.why:.60}" if result.why else "")
    return [*row, styled(status, _STYLES.get(result.status, "red"))]
