"""What a reader should know of a run before trusting its score."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median_low

from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.record.header import SettingValue
from icuas26_evaluation.record.jury_text import lapse_lines
from icuas26_evaluation.record.measured import AgvRoute
from icuas26_evaluation.record.run import Run

_SPEEDS_AGREE = 0.2
_ROUTES_AGREE = 0.7
_NEIGHBOURS = tuple(product((-1, 0, 1), repeat=2))


@dataclass(frozen=True)
class Mark:
    """Something that sets a run apart."""

    text: str
    unfair: str = ""
    """Where the run had other conditions than the rest, the same without any figure or hash."""

    @property
    def public(self) -> str:
        return self.unfair or self.text


class TableBaseline:
    """How most runs of a table were flown and judged."""

    def __init__(self, runs: Sequence[Run]) -> None:
        values: dict[str, list[SettingValue]] = defaultdict(list)
        for run in runs:
            for name, value in conditions(run.header).items():
                values[name].append(value)
        self.conditions = {name: _commonest(found) for name, found in values.items()}
        self._newest = max((run.header.release[:1] for run in runs), default=())
        self._has_agv = any(
            run.summary.agv_heard_at is not None or "agv_route" in run.header.world_files
            for run in runs
        )
        routes = [run.summary.agv_route for run in runs if run.summary.agv_route]
        self._speed = median_low([route.speed for route in routes] or [0.0])
        visits = Counter(cell for route in routes for cell in route.cells)
        # The route that shares most with the others, however long an odd one is.
        self._route = max(
            routes, key=lambda route: sum(visits[cell] - 1 for cell in route.cells), default=None
        )

    def marks(self, run: Run) -> list[Mark]:
        """A few words for each thing that sets the run apart."""
        verdict, summary, jury = run.verdict, run.summary, run.jury
        counts = [
            (len(verdict.touches), "touch", "touches"),
            (len(verdict.violations), "extra recharge", "extra recharges"),
            (len(run.rulings), "hand correction", "hand corrections"),
            (len(lapse_lines(run)), "ruling no longer applies", "rulings no longer apply"),
        ]
        is_older = run.header.release[:1] < self._newest
        remarks = {
            f"judged by the rules of release {run.header.version}": is_older,
            "upheld by the jury": verdict.ruled and verdict.valid,
            "voided by the jury": verdict.ruled and not (verdict.valid or verdict.annulled),
            f"{summary.score.deduction:g} deducted by the jury": summary.score.deduction,
            "team's name corrected": jury.team,
            "settings adopted by the jury": jury.adoption and not run.what_if,
            "admitted by the jury": any(decision.admits for decision in jury.standing),
            "unfinished": run.whole and not verdict.finished,
            f"{len(verdict.unchecked)} not checked": verdict.unchecked,
        }
        return [
            *(
                Mark(f"{count} {many if count > 1 else one}")
                for count, one, many in counts
                if count
            ),
            *self._other_conditions(run),
            *(Mark(remark) for remark, applies in remarks.items() if applies),
        ]

    def _other_conditions(self, run: Run) -> Iterator[Mark]:
        summary = run.summary
        if summary.slow_simulator:
            factor = f"{summary.real_time_factor:.2f} of real time"
            yield Mark(f"slow simulator ({factor})", "slow simulator")
        if self._has_agv and summary.agv_heard_at is None and summary.uavs:
            yield Mark("no AGV", "no AGV")
        if (route := summary.agv_route) and (usual := self._route):
            if abs(route.speed - self._speed) > _SPEEDS_AGREE * self._speed:
                speed = f"{route.speed:g} m/s in place of {self._speed:g}"
                yield Mark(f"different AGV ({speed})", "different AGV")
            if max(_share_along(route, usual), _share_along(usual, route)) < _ROUTES_AGREE:
                yield Mark("different AGV (another route)", "different AGV")
        if changes := "; ".join(map(str, run.header.changes_from(self.conditions))):
            yield Mark(f"judged with {changes}", "judged with other settings")
        if not run.whole:
            yield Mark("cut short", "cut short")


def _commonest(values: list[SettingValue]) -> SettingValue:
    counts = Counter(map(repr, values))
    return max(values, key=lambda value: counts[repr(value)])


def _share_along(route: AgvRoute, other: AgvRoute) -> float:
    """A short run sees only a part of the route that a long one sees."""
    along = {(x + dx, y + dy) for x, y in other.cells for dx, dy in _NEIGHBOURS}
    return sum(cell in along for cell in route.cells) / max(len(route.cells), 1)
