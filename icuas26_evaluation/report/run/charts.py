"""The charts' geometry. Times and values become percentages, so the page can stretch them to any width."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, log10, sqrt

from icuas26_evaluation.record.measured import Span
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.run.curves import Curve, Curves
from icuas26_evaluation.report.run.moments import Moment
from icuas26_evaluation.settings import Settings

_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400)
_MOST_TIME_TICKS = 7
_HEADROOM = 6


@dataclass(frozen=True)
class Readings:
    """What the page's script shows under the playhead. The curves are by UAV, or one with no name."""

    unit: str
    curves: dict[str, Curve]
    on_pads: dict[str, list[Span]] = field(default_factory=dict)
    cap: float | None = None
    """A value that stands for all greater ones too."""


@dataclass(frozen=True)
class Chart:
    """One lane of curves. Ticks and the threshold are a height and a label."""

    key: str
    title: str
    hint: str
    readings: Readings
    paths: dict[str, str]
    """An SVG path for each curve, in a box of 100 by 100."""
    ticks: list[tuple[float, str]]
    threshold: tuple[float, str] | None = None


class Charts:
    """The lanes of one run. `cap` is the greatest clearance that the run was left with."""

    def __init__(self, run: Run, settings: Settings, cap: float | None) -> None:
        self._run, self._settings, self._cap = run, settings, cap
        self._duration = max(run.summary.duration, 0.01)
        self.lines: list[Chart] = []
        if timeline := run.summary.timeline:
            curves = Curves(run, timeline, settings)
            self.lines = [
                self._fiedler(curves),
                self._battery(curves),
                *([] if cap == 0 else [self._clearance(curves)]),
            ]

    def at(self, time: float) -> float:
        """The time as a percentage of the run."""
        return float(round(min(100 * time / self._duration, 100), 3))

    def time_ticks(self) -> list[tuple[float, str]]:
        """The places and labels of the time axis."""
        duration = self._duration
        step = next((each for each in _TIME_STEPS if duration / each <= _MOST_TIME_TICKS), ceil(duration / 4))
        return [(self.at(time), f"{time} s") for time in range(0, int(duration * 0.96) + 1, step)]

    def bands(self, spans: Iterable[Sequence[float]]) -> str:
        """One path for all, since there may be thousands. Its stroke keeps the shortest visible."""
        return "".join(
            dict.fromkeys(f"M{self.at(start)} 0H{self.at(end)}V100H{self.at(start)}Z" for start, end in spans)
        )

    def outages(self) -> str:
        """The bands in which the network was split."""
        return self.bands((each.start, each.end) for each in self._run.summary.connectivity.outages)

    def marks(self, events: list[Moment], tone: str) -> str:
        """A stroke for each event of one tone."""
        return "".join(dict.fromkeys(f"M{self.at(each.time)} 0V100" for each in events if each.tone == tone))

    def _fiedler(self, curves: Curves) -> Chart:
        readings = Readings("", {"": curves.fiedler()})
        ticks = _round_ticks(0, max([*_known(readings), 1]))
        scale = _scale(ticks[0], ticks[-1])
        paths, hint = self._paths(readings, scale, steps=True), "the Fiedler value: 0 is split, and more is sturdier"
        return Chart("fiedler", "Network strength", hint, readings, paths, _labelled(ticks, scale))

    def _battery(self, curves: Curves) -> Chart:
        header, limit = self._run.header, self._settings.critical_battery
        readings = Readings(header.battery_unit, {name: curves.battery(name) for name in header.uavs})
        values = [*_known(readings), limit, *((limit - 0.1, limit + 0.5) if header.hardware else (0, 100))]
        ticks = _round_ticks(min(values), max(values))
        scale, hint = _scale(ticks[0], ticks[-1]), "volts" if header.hardware else "percent"
        paths, threshold = self._paths(readings, scale), (scale(limit), f"minimum {limit:g} {readings.unit}")
        return Chart("battery", "Battery", hint, readings, paths, _labelled(ticks, scale), threshold)

    def _clearance(self, curves: Curves) -> Chart:
        limit, cap = self._settings.collision_radius, self._cap
        both = {name: curves.clearance(name) for name in self._run.header.uavs}
        on_pads = {name: stays for name, (_, stays) in both.items() if stays}
        readings = Readings("m", {name: curve for name, (curve, _) in both.items()}, on_pads, cap)
        top = cap or _round_ticks(0, max([*_known(readings), 2 * limit, 1]))[-1]
        scale = _scale(0, top) if cap else _scale(0, top, lambda value: sqrt(max(value, 0)))
        hint = f"metres, shown up to {cap:g}" if cap else "metres, on a square-root scale"
        hint += "; stays on pads are shaded, and left out" if on_pads else ""
        paths, ticks = self._paths(readings, scale), _labelled([0, top] if cap else [0, top / 4, top], scale)
        threshold = (scale(limit), f"too close below {limit:g} m") if limit else None
        return Chart("clearance", "Distance to obstacles", hint, readings, paths, ticks, threshold)

    def _paths(self, readings: Readings, scale: Callable[[float], float], *, steps: bool = False) -> dict[str, str]:
        paths = {}
        for name, curve in readings.curves.items():
            pieces, drawing = [], False
            for time, value in curve:
                if value is not None:
                    x, y = self.at(time), scale(value)
                    pieces.append(f"M{x} {y}h0" if not drawing else f"H{x}V{y}" if steps else f"L{x} {y}")
                drawing = value is not None
            paths[name] = "".join(pieces) + ("H100" if steps and drawing else "")
        return paths


def _known(readings: Readings) -> list[float]:
    return [value for curve in readings.curves.values() for _, value in curve if value is not None]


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
