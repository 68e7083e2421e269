"""A sweep's results as the terminal shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.bench.sweep import Result
from icuas26_evaluation.practice.bench.ticket import State
from icuas26_evaluation.practice.settings import DEFAULTS

_MOST_ROWS = 60
_MOST_CAUSES = 5
_FIGURES = ("Seed", "Duration", "Connected", "Targets", "Score")
_STYLES = {"valid": "green", "review": "yellow"}


def results_text(results: Sequence[Result]) -> str:
    """The runs, if they fit a screen or two, and how many of each algorithm's ended how."""
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        statuses[result.algorithm][result.status.replace("_", " ")] += 1
    totals = [
        f"{algorithm}: {', '.join(f'{count} {status}' for status, count in counts.most_common())}"
        for algorithm, counts in statuses.items()
    ]
    return "\n".join([_table(results), "", *totals] if len(results) <= _MOST_ROWS else totals)


def losses(results: Sequence[Result]) -> Iterator[str]:
    """A line for each of the commonest causes, with where to read more."""
    causes: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        if result.status == State.LOST:
            causes[result.algorithm, result.why].append(result)
    for (algorithm, why), lost in sorted(causes.items(), key=lambda each: -len(each[1]))[:_MOST_CAUSES]:
        see = f"; see {lost[0].output}" if lost[0].output else ""
        yield printable(f"{algorithm} lost {len(lost)} run{'s' * (len(lost) > 1)}: {why}{see}")
    if len(causes) > _MOST_CAUSES:
        yield f"Runs were lost to {len(causes) - _MOST_CAUSES} more causes; --json has them all."


def _table(results: Sequence[Result]) -> str:
    given = sorted({name for result in results for name in result.settings})
    swept = [name for name in given if len({repr(result.settings.get(name)) for result in results}) > 1]
    rows = [
        (
            result.algorithm,
            result.world,
            result.seed,
            *(str(result.settings.get(name, DEFAULTS[name])).removesuffix(".0") for name in swept),
            *_figures(result),
            styled(
                result.status.replace("_", " ") + (f": {result.why:.60}" if result.why else ""),
                _STYLES.get(result.status, "red"),
            ),
        )
        for result in results
    ]
    return table_text(("Algorithm", "World", "Seed", *swept, *_FIGURES[1:], "Status"), rows, (*_FIGURES, *swept))


def _figures(result: Result) -> Sequence[str]:
    if result.log is None:
        return "----"
    share = f"{result.connected_share or 0:.1%}"
    return f"{result.duration:.0f} s", share, str(result.targets_found), f"{result.score:.2f}"
