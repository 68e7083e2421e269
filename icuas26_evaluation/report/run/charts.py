"""The charts' geometry. Times and values become percentages, so a chart fits any width."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, log10, sqrt
from typing import NamedTuple

from icuas26_evaluation.record.measured import Span
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.run.curves import Curve, Curves
from icuas26_evaluation.report.run.moments import Moment
from icuas26_evaluation.settings import Settings

_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400)
_MOST_TIME_TICKS = 7
_HEADROOM = 6
_Scale = Callable[[float], float]


@dataclass(frozen=True)
class ChartReadings:
    """What the script shows under the playhead. The curves are by UAV, or one with no name."""

    unit: str
    curves: dict[str, Curve]
    on_pads: dict[str, list[Span]] = field(default_factory=dict)
    cap: float | None = None
    """A value that stands for all greater ones too."""


class AxisLabel(NamedTuple):
    """A label, and its place along its axis in percent."""

    at: float
    text: str


@dataclass(frozen=True)
class Chart:
    """One lane of curves."""

    key: str
    title: str
    hint: str
    readings: ChartReadings
    paths: dict[str, str]
    """An SVG path for each curve, in a box of 100 by 100."""
    ticks: list[AxisLabel]
    threshold: AxisLabel | None = None


class RunCharts:
    """The lanes of one run. `cap` is the greatest clearance that the run was left with."""

    def __init__(self, run: Run, settings: Settings, cap: float | None) -> None:
        self._run, self._settings, self._cap = run, settings, cap
        self._duration = max(run.summary.duration, 0.01)
        self.lines: list[Chart] = []
        if timeline := run.summary.timeline:
            curves = Curves(run, timeline, settings)
            self.lines = [self._fiedler(curves), self._battery(curves)]
            if cap != 0:
                self.lines.append(self._clearance(curves))

    def at(self, time: float) -> float:
        """The time as a percentage of the run."""
        return float(round(min(100 * time / self._duration, 100), 3))

    def time_ticks(self) -> list[AxisLabel]:
        """The places and labels of the time axis."""
        duration = self._duration
        fitting = (step for step in _TIME_STEPS if duration / step <= _MOST_TIME_TICKS)
        times = range(0, int(duration * 0.96) + 1, next(fitting, ceil(duration / 4)))
        return [AxisLabel(self.at(time), f"{time} s") for time in times]

    def bands(self, spans: Iterable[Sequence[float]]) -> str:
        """One path for all, since there may be thousands. Its stroke keeps the shortest visible."""
        boxes = (
            f"M{self.at(start)} 0H{self.at(end)}V100H{self.at(start)}Z" for start, end in spans
        )
        return "".join(dict.fromkeys(boxes))

    def outages(self) -> str:
        """The bands in which the network was split."""
        outages = self._run.summary.connectivity.outages
        return self.bands((outage.start, outage.end) for outage in outages)

    def marks(self, events: list[Moment], tone: str) -> str:
        """A stroke for each event of one tone."""
        strokes = (f"M{self.at(event.time)} 0V100" for event in events if event.tone == tone)
        return "".join(dict.fromkeys(strokes))

    def _fiedler(self, curves: Curves) -> Chart:
        readings = ChartReadings("", {"": curves.fiedler()})
        ticks = _round_ticks(0, max([*_values(readings), 1]))
        scale = _scale(ticks[0], ticks[-1])
        paths = self._paths(readings, scale, steps=True)
        hint = "the Fiedler value: 0 is split, and more is sturdier"
        return Chart("fiedler", "Network strength", hint, readings, paths, _labelled(ticks, scale))

    def _battery(self, curves: Curves) -> Chart:
        header, limit = self._run.header, self._settings.critical_battery
        readings = ChartReadings(
            header.battery_unit, {name: curves.battery(name) for name in header.uavs}
        )
        always_shown = (limit - 0.1, limit + 0.5) if header.hardware else (0, 100)
        values = [*_values(readings), limit, *always_shown]
        ticks = _round_ticks(min(values), max(values))
        scale, hint = _scale(ticks[0], ticks[-1]), "volts" if header.hardware else "percent"
        paths = self._paths(readings, scale)
        threshold = AxisLabel(scale(limit), f"minimum {limit:g} {readings.unit}")
        return Chart(
            "battery", "Battery", hint, readings, paths, _labelled(ticks, scale), threshold
        )

    def _clearance(self, curves: Curves) -> Chart:
        limit, cap = self._settings.collision_radius, self._cap
        both = {name: curves.clearance(name) for name in self._run.header.uavs}
        on_pads = {name: stays for name, (_, stays) in both.items() if stays}
        readings = ChartReadings(
            "m", {name: curve for name, (curve, _) in both.items()}, on_pads, cap
        )
        if cap:
            scale, hint = _scale(0, cap), f"metres, shown up to {cap:g}"
            ticks = _labelled([0, cap], scale)
        else:
            top = _round_ticks(0, max([*_values(readings), 2 * limit, 1]))[-1]
            scale = _scale(0, top, lambda value: sqrt(max(value, 0)))
            ticks, hint = _labelled([0, top / 4, top], scale), "metres, on a square-root scale"
        hint += "; stays on pads are shaded, and left out" if on_pads else ""
        paths = self._paths(readings, scale)
        threshold = AxisLabel(scale(limit), f"too close below {limit:g} m") if limit else None
        return Chart("clearance", "Distance to obstacles", hint, readings, paths, ticks, threshold)

    def _paths(
        self, readings: ChartReadings, scale: _Scale, *, steps: bool = False
    ) -> dict[str, str]:
        paths = {}
        for name, curve in readings.curves.items():
            pieces, drawing = [], False
            for time, value in curve:
                if value is not None:
                    x, y = self.at(time), scale(value)
                    line = f"H{x}V{y}" if steps else f"L{x} {y}"
                    pieces.append(line if drawing else f"M{x} {y}h0")
                drawing = value is not None
            paths[name] = "".join(pieces) + ("H100" if steps and drawing else "")
        return paths


def _values(readings: ChartReadings) -> list[float]:
    return [value for curve in readings.curves.values() for _, value in curve if value is not None]


def _round_ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / 3
    power = 10.0 ** floor(log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
    return [round(index * step, 6) for index in range(first, last + 1)]


def _scale(low: float, high: float, transform: _Scale = float) -> _Scale:
    """From a value to its distance from the chart's top, in percent."""
    least, span = transform(low), transform(high) - transform(low)
    bottom, height = 100 - _HEADROOM, 100 - 2 * _HEADROOM
    return lambda value: round(bottom - height * (transform(value) - least) / span, 1)


def _labelled(ticks: list[float], scale: _Scale) -> list[AxisLabel]:
    return [AxisLabel(scale(tick), f"{tick:g}") for tick in ticks]
