"""The charts' geometry. Times and values become percentages, so the page can stretch them to any width."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10, sqrt

from icuas26_evaluation.record.measured import Timeline
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.moments import Moment
from icuas26_evaluation.settings import Settings

_Values = Sequence[float | None]
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400)
_MOST_TIME_TICKS = 7
_HEADROOM = 6


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    hint: str
    paths: list[str]
    """One SVG path a series, in a box of 100 by 100."""
    ticks: list[tuple[float, str]]
    threshold: tuple[float, str] | None


class Charts:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings
        self.duration = max(run.summary.duration, 0.01)

    def at(self, time: float) -> float:
        return float(round(min(100 * time / self.duration, 100), 2))

    def time_ticks(self) -> list[tuple[float, str]]:
        step = next((each for each in _TIME_STEPS if self.duration / each <= _MOST_TIME_TICKS), ceil(self.duration / 4))
        return [(self.at(time), f"{time} s") for time in range(0, int(self.duration * 0.96) + 1, step)]

    def bands(self, spans: Iterable[Sequence[float]]) -> str:
        """One path for all, since there may be thousands. Its stroke keeps the shortest visible."""
        return "".join(
            dict.fromkeys(f"M{self.at(start)} 0H{self.at(end)}V100H{self.at(start)}Z" for start, end in spans)
        )

    def outages(self) -> str:
        return self.bands((each.start, each.end) for each in self._run.summary.connectivity.outages)

    def marks(self, events: list[Moment], tone: str) -> str:
        return "".join(dict.fromkeys(f"M{self.at(each.time)} 0V100" for each in events if each.tone == tone))

    def lines(self) -> list[Chart]:
        timeline = self._run.summary.timeline
        if not timeline:
            return []
        return [self._fiedler(timeline), self._battery(timeline), self._clearance(timeline)]

    def _fiedler(self, timeline: Timeline) -> Chart:
        ticks = _round_ticks(0, max(_known([timeline.fiedler]), default=0) or 1)
        scale = _scale(ticks[0], ticks[-1])
        paths = [self._path(timeline.step, timeline.fiedler, scale, steps=True)]
        return Chart("fiedler", "Fiedler value", "0 when the network is split", paths, _labelled(ticks, scale), None)

    def _battery(self, timeline: Timeline) -> Chart:
        series, limit = timeline.battery.values(), self._settings.critical_battery
        hardware = self._settings.hardware
        values = [*_known(series), limit, *((limit - 0.1, limit + 0.5) if hardware else (0, 100))]
        ticks = _round_ticks(min(values), max(values))
        scale, unit = _scale(ticks[0], ticks[-1]), "V" if hardware else "%"
        paths, threshold = (
            [self._path(timeline.step, each, scale) for each in series],
            (scale(limit), f"minimum {limit:g} {unit}"),
        )
        return Chart(
            "battery", "Battery", "volts" if hardware else "percent", paths, _labelled(ticks, scale), threshold
        )

    def _clearance(self, timeline: Timeline) -> Chart:
        series, limit = timeline.clearance.values(), self._settings.collision_radius
        top = _round_ticks(0, max([*_known(series), 2 * limit, 1]))[-1]
        scale = _scale(0, top, lambda value: sqrt(max(value, 0)))
        paths, ticks = [self._path(timeline.step, each, scale) for each in series], _labelled([0, top / 4, top], scale)
        threshold = (scale(limit), f"crash below {limit:g} m") if limit else None
        return Chart("clearance", "Clearance", "metres to an obstacle, square-root scale", paths, ticks, threshold)

    def _path(self, step: float, values: _Values, scale: Callable[[float], float], *, steps: bool = False) -> str:
        pieces, drawing = [], False
        for index, value in enumerate(values):
            if value is not None:
                x, y = self.at(index * step), scale(value)
                pieces.append(f"M{x} {y}h0" if not drawing else f"H{x}V{y}" if steps else f"L{x} {y}")
            # Ticks jitter, so one empty bucket between two full ones is no gap.
            drawing = value is not None or (drawing and values[index - 1] is not None)
        return "".join(pieces)


def _known(series: Iterable[_Values]) -> list[float]:
    return [value for values in series for value in values if value is not None]


def _round_ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / 3
    power = 10.0 ** floor(log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    return [round(index * step, 6) for index in range(floor(low / step + 1e-9), ceil(high / step - 1e-9) + 1)]


def _scale(low: float, high: float, bend: Callable[[float], float] = float) -> Callable[[float], float]:
    span = bend(high) - bend(low)
    return lambda value: round(100 - _HEADROOM - (100 - 2 * _HEADROOM) * (bend(value) - bend(low)) / span, 1)


def _labelled(ticks: list[float], scale: Callable[[float], float]) -> list[tuple[float, str]]:
    return [(scale(tick), f"{tick:g}") for tick in ticks]
