"""A sweep's results as the terminal shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.common.text import printable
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
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        statuses[result.algorithm][result.status.replace("_", " ")] += 1
    lines = [_table(results), ""] if len(results) <= _MOST_ROWS else []
    for algorithm, counts in statuses.items():
        totals = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        lines.append(f"{algorithm}: {totals}")
    return "\n".join(lines)


def lost_run_warnings(results: Sequence[BenchResult]) -> Iterator[str]:
    """A line for each of the commonest causes, with where to read more."""
    by_cause: dict[tuple[str, str], list[BenchResult]] = defaultdict(list)
    for result in results:
        if result.status is PlayState.LOST:
            by_cause[result.algorithm, result.why].append(result)
    for first, *others in sorted(by_cause.values(), key=len, reverse=True)[:_MOST_CAUSES]:
        runs = f"{1 + len(others)} runs" if others else "1 run"
        see = f"; see {first.output}" if first.output else ""
        yield printable(f"{first.algorithm} lost {runs}: {first.why}{see}")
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
    row += [setting_text(result.settings.get(name, DEFAULTS[name])) for name in swept]
    if result.log:
        connected = f"{result.connected_share or 0:.1%}"
        row += [f"{result.duration:.0f} s", connected, result.targets_found, f"{result.score:.2f}"]
    else:
        row += ["-" for _ in _FIGURES]
    status = result.status.replace("_", " ") + (f": {result.why:.60}" if result.why else "")
    return [*row, styled(status, _STYLES.get(result.status, "red"))]
