"""What a reader should know of a run before trusting its score."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import median_low

from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.record.jury_text import lapse_lines
from icuas26_evaluation.record.measured import AgvRoute
from icuas26_evaluation.record.run import Run

_SPEEDS_AGREE = 0.2
_ROUTES_AGREE = 0.7
_NEIGHBOURS = tuple(product((-1, 0, 1), repeat=2))


class TableBaseline:
    """How most runs of a table were flown and judged."""

    def __init__(self, runs: Sequence[Run]) -> None:
        values: dict[str, list[object]] = defaultdict(list)
        for run in runs:
            for name, value in conditions(run.header).items():
                values[name].append(value)
        self._conditions = {name: _commonest(each) for name, each in values.items()}
        self._newest = max(run.header.release for run in runs)[:1]
        self._all_practice = all(run.header.practice for run in runs)
        self._has_agv = any(
            run.summary.agv_heard_at is not None or "agv_route" in run.header.world_files for run in runs
        )
        routes = [run.summary.agv_route for run in runs if run.summary.agv_route]
        self._speed = median_low([route.speed for route in routes] or [0.0])
        visits = Counter(cell for route in routes for cell in route.cells)
        # The route that shares most with the others, however long an odd one is.
        self._route = max(routes, key=lambda route: sum(visits[cell] - 1 for cell in route.cells), default=None)

    def marks(self, run: Run) -> list[str]:
        """A few words for each thing that sets the run apart."""
        verdict, summary = run.verdict, run.summary
        counted = [
            (len(verdict.touches), "touch", "touches"),
            (len(verdict.violations), "extra recharge", "extra recharges"),
            (len(run.rulings), "hand correction", "hand corrections"),
            (len(lapse_lines(run)), "ruling no longer applies", "rulings no longer apply"),
        ]
        departures = "; ".join(map(str, run.header.changes_from(self._conditions)))
        marks = {
            **{f"{count} {many if count > 1 else one}": count for count, one, many in counted},
            f"slow simulator ({summary.real_time_factor or 0:.2f} of real time)": summary.slow_simulator,
            **dict.fromkeys(self._of_the_agv(run), True),
            f"judged with {departures}": departures,
            f"judged by the rules of release {run.header.version}": run.header.release[:1] < self._newest,
            "practice simulator": run.header.practice and not self._all_practice,
            "upheld by the jury" if verdict.valid else "voided by the jury": verdict.ruled and not verdict.annulled,
            f"{summary.score.deduction:g} deducted by the jury": summary.score.deduction,
            "team's name corrected": run.jury.team,
            "settings adopted by the jury": run.jury.adopted and not run.what_if,
            "cut short": not run.whole,
            "unfinished": run.whole and not verdict.finished,
            f"{len(verdict.unchecked)} not checked": verdict.unchecked,
        }
        return [mark for mark, applies in marks.items() if applies]

    def _of_the_agv(self, run: Run) -> Iterator[str]:
        if self._has_agv and run.summary.agv_heard_at is None and run.summary.uavs:
            yield "no AGV"
        if (route := run.summary.agv_route) and self._route:
            if abs(route.speed - self._speed) > _SPEEDS_AGREE * self._speed:
                yield f"different AGV ({route.speed:g} m/s in place of {self._speed:g})"
            if max(_share_along(route, self._route), _share_along(self._route, route)) < _ROUTES_AGREE:
                yield "different AGV (another route)"


def _commonest(values: list[object]) -> object:
    counts = Counter(map(repr, values))
    return max(values, key=lambda value: counts[repr(value)])


def _share_along(route: AgvRoute, other: AgvRoute) -> float:
    """A short run sees only a part of the route that a long one sees."""
    along = {(x + dx, y + dy) for x, y in other.cells for dx, dy in _NEIGHBOURS}
    return sum(cell in along for cell in route.cells) / max(len(route.cells), 1)
