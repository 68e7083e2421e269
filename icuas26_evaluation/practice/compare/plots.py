"""The plots, as PDF and SVG, at the width of a paper's column or page."""

import io
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from itertools import cycle, islice
from math import ceil, isfinite
from pathlib import Path
from textwrap import fill
from typing import Any, TypeAlias, cast

import numpy as np
from matplotlib import lines, style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes, write_own_file
from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.compare.blocks import suite_title
from icuas26_evaluation.practice.compare.comparison import Comparison, Mean, mean_of_runs
from icuas26_evaluation.practice.compare.intervals import profile
from icuas26_evaluation.practice.compare.metrics import CONNECTED, MISSION_TIME, Metric
from icuas26_evaluation.practice.compare.trial import (
    BY_SUITE,
    LowestBattery,
    Setup,
    TrialStatus,
    varied,
)
from icuas26_evaluation.practice.settings import setting_text
from icuas26_evaluation.record.score import ONE_BATTERY, Scoring

MOST_PANELS = 24
MOST_CONTENDERS = 14
_CREATOR = "icuas26-eval compare"
_METADATA = {
    "pdf": {"Creator": _CREATOR, "CreationDate": None},
    "svg": {"Creator": _CREATOR, "Date": None},
}
_STYLE = {
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
}
# Okabe and Ito's colours. The markers and dashes tell lines apart in grey print too.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^DvPX<>ph*dH"
_DASHES = ("-", "--", "-.", ":")
_TITLES = {"comm_range": "range {} m", "num_robots": "swarm of {}", "mode": "{}"}
_GREY = "#555555"
_BAND = {"color": _GREY, "alpha": 0.25, "lw": 6, "solid_capstyle": "butt"}
_NEVER_OUT = LowestBattery(1.0, np.zeros(1))
_CURVE_POINTS = 400
_PROFILE_POINTS = 201
_MOST_TICKS = 8


_LineStyles: TypeAlias = dict[str, dict[str, Any]]
"""For each label of a legend, matplotlib's keywords for its line."""
_DrawPanel: TypeAlias = Callable[[Axes, list[Mean], _LineStyles], _LineStyles]
"""Draws means in their contenders' styles, and gives the legend's further entries."""


@dataclass(frozen=True)
class _MetricPlot:
    """A metric against a setting."""

    setting: str
    x_label: str
    metric: Metric
    y_label: str
    scale: float

    def draw(self, axes: Axes, means: list[Mean], styles: _LineStyles) -> _LineStyles:
        scoring = means[0].trials[0].scoring if means else Scoring()
        reference = max(scoring.reference_time or ONE_BATTERY, scoring.share_time)
        axes.set(xlabel=self.x_label, ylabel=self.y_label.format(reference=reference))
        curves: dict[str, dict[float, Mean]] = defaultdict(dict)
        for mean in means:
            for x, runs in grouped(mean.trials, lambda run: run.settings[self.setting]).items():
                if isinstance(x, (int, float)):  # a suite has several sizes of swarm
                    curves[mean.contender][x] = mean_of_runs(runs, [self.metric])
        ticks = sorted({x for curve in curves.values() for x in curve})
        if not ticks:
            return _draw_note(axes, f"No run gives its {self.setting}.")

        # Contenders stand a little apart, so that their intervals do not cover each other.
        span, tick_gap = ticks[-1] - ticks[0], min(np.diff(ticks), default=1)
        if span:
            offset = min(0.025 * span, 0.4 * tick_gap / len(curves))
            margin = max(0.06 * span, offset * len(curves) / 2)
        else:
            offset, margin = min(0.15, 1 / len(curves)), 0.6
        legend: _LineStyles = {}
        for index, (contender, curve) in enumerate(curves.items()):
            xs = np.array(sorted(curve)) + (index - (len(curves) - 1) / 2) * offset
            legend |= self._draw_curve(
                axes, xs, [curve[x] for x in sorted(curve)], styles[contender]
            )

        axes.set_xlim(ticks[0] - margin, ticks[-1] + margin)
        top = self.metric.most * self.scale
        axes.set_ylim(0, top if isfinite(top) else max(axes.dataLim.y1 * 1.05, 0.1))
        ticks_fit = len(ticks) <= _MOST_TICKS and tick_gap >= span / 12
        locator = ticker.FixedLocator(ticks) if ticks_fit else ticker.MaxNLocator(6, integer=True)
        axes.xaxis.set_major_locator(locator)
        return legend

    def _draw_curve(
        self, axes: Axes, xs: Floats, means: list[Mean], line: dict[str, Any]
    ) -> _LineStyles:
        legend: _LineStyles = {}
        ys = [mean.estimates[self.metric].mean * self.scale for mean in means]
        axes.plot(xs, ys, color=line["color"], ls=line["ls"])
        for x, y, mean in zip(xs, ys, means, strict=True):
            estimate, colour = mean.estimates[self.metric], line["color"]
            if estimate.low is not None and estimate.high is not None:
                ends = [estimate.low * self.scale, estimate.high * self.scale]
                axes.plot([x, x], ends, color=colour, marker="_", lw=0.7, mew=0.7, clip_on=False)
                legend["95% interval"] = {"color": _GREY, "marker": "|", "ms": 8, "ls": ""}
            if any(trial.status != TrialStatus.VALID for trial in mean.trials):
                colour = "white"
                legend["not all runs valid"] = {"color": _GREY, "marker": "o", "mfc": "w", "ls": ""}
            axes.plot(x, y, **line, mfc=colour, clip_on=False, zorder=3)
        return legend


_RANGE = _MetricPlot(
    "comm_range",
    "Communication range (m)",
    CONNECTED,
    "Time connected (% of {reference:.0f} s)",
    100,
)
_SIZE = _MetricPlot("num_robots", "Number of UAVs", MISSION_TIME, "Mission time (min)", 1 / 60)


def write_plots(folder: Path, comparison: Comparison) -> tuple[list[Path], list[str]]:
    """The files, and a sentence on each thing that the plots leave out."""
    contenders, remarks, paths = comparison.contenders, [], []
    if len(contenders) > MOST_CONTENDERS:
        remarks.append(
            f"The plots show {MOST_CONTENDERS} of {len(contenders)} contenders; try --by folder."
        )
    choices = zip(contenders[:MOST_CONTENDERS], cycle(_COLOURS), _MARKERS, cycle(_DASHES))
    styles = {
        name: {"color": colour, "marker": marker, "ls": dashes}
        for name, colour, marker, dashes in choices
    }
    means = [mean for mean in comparison.means if mean.estimates and mean.contender in styles]
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # an SVG's viewer has fonts of its own
        for name, x_setting, draw in (
            ("connectivity_vs_range", _RANGE.setting, _RANGE.draw),
            ("mission_time_vs_swarm_size", _SIZE.setting, _SIZE.draw),
            ("battery_over_time", None, _draw_battery),
            ("performance_profile", None, _draw_profile),
        ):
            panels = _panels(means, x_setting)
            if len(panels) > MOST_PANELS:
                remarks.append(
                    f"{name} shows {MOST_PANELS} of {len(panels)} combinations of settings."
                )
            figure = _figure(dict(islice(panels.items(), MOST_PANELS)), draw, styles)
            paths += [_save(figure, folder / f"{name}.{kind}") for kind in _METADATA]
    return paths, remarks


def _panels(means: Sequence[Mean], x_setting: str | None) -> dict[str, list[Mean]]:
    """By title, one for each combination of the other settings."""
    titles: dict[Setup, str] = {}
    for alike in grouped(means, lambda mean: dict(mean.setup)["suite"]).values():
        names = [name for name in varied(mean.setup for mean in alike) if name != x_setting]
        titles |= {mean.setup: _title(suite_title(alike), mean.setup, names) for mean in alike}
    return grouped(means, lambda mean: titles[mean.setup]) or {"": []}


def _title(suite: str, setup: Setup, names: list[str]) -> str:
    values = {name: setting_text(value) for name, value in setup if value != BY_SUITE}
    parts = [
        _TITLES.get(name, f"{name} {{}}").format(values[name]) for name in names if name in values
    ]
    return ", ".join(filter(None, [suite, *parts]))


def _figure(panels: dict[str, list[Mean]], draw: _DrawPanel, styles: _LineStyles) -> Figure:
    """Panels in a grid under one legend. Those with the same y label share their limits."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows, width = ceil(len(panels) / columns), 3.5 if columns == 1 else 7.16
    figure = Figure()
    further: _LineStyles = {}
    for index, (title, means) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, index)
        axes.set_title(fill(printable(title), 110 // max(columns, 2) - 4))
        further |= draw(axes, means, styles)
    drawn = [axes for axes in figure.axes if axes.lines]
    for alike in grouped(drawn, lambda axes: axes.get_ylabel()).values():
        lefts, rights, bottoms, tops = zip(*(axes.axis() for axes in alike), strict=True)
        for axes in alike:
            axes.axis((min(lefts), max(rights), min(bottoms), max(tops)))

    labels = [*map(_shortened, styles), *further]
    per_row = max(1, min(len(labels), int(width / (0.5 + 0.062 * max(map(len, labels))))))
    handles = [lines.Line2D([], [], **line) for line in (*styles.values(), *further.values())]
    legend = figure.legend(
        handles,
        ["-"] * len(labels),
        loc="upper center",
        ncol=per_row,
        frameon=False,
        borderaxespad=0,
    )
    for entry, label in zip(legend.get_texts(), labels, strict=True):
        entry.set_text(label)  # given at once, a label that starts with _ would be dropped
    legend_height = 0.17 * ceil(len(labels) / per_row) + 0.02
    height = legend_height + rows * (2.2 if columns < 3 else 1.9)
    for text in cast(list[Text], figure.findobj(Text)):
        text.set_parse_math(False)  # users' names stay text
    figure.set_size_inches(width, height)
    figure.tight_layout(pad=0.5, h_pad=1.2, w_pad=1.2, rect=(0, 0, 1, 1 - legend_height / height))
    return figure


def _shortened(name: str) -> str:
    text = printable(name)
    return text if len(text) <= 46 else f"{text[:24]}...{text[-19:]}"


def _draw_battery(axes: Axes, means: list[Mean], styles: _LineStyles) -> _LineStyles:
    settings = means[0].trials[0].settings if means else {}
    is_voltage = settings.get("mode") == "hardware"
    axes.set(
        xlabel="Time out of the base and connected (min)",
        ylabel=f"Lowest battery ({'V' if is_voltage else '%'}), 0 once ended",
    )
    legend: _LineStyles = {}
    for mean in means:
        unflown = [run for run in mean.trials if not run.run or run.status is TrialStatus.NO_START]
        curves = [trial.battery for trial in mean.trials if trial.battery]
        if curves := curves + [_NEVER_OUT for trial in unflown if not trial.battery]:
            times, (low, median, high) = battery_quartiles(curves)
            line = styles[mean.contender]
            axes.plot(times / 60, median, **line, markevery=[np.argmax(median == 0)], clip_on=False)
            if len(curves) > 1:
                axes.fill_between(times / 60, low, high, color=line["color"], alpha=0.18, lw=0)
                legend["middle half of runs"] = _BAND
    if not axes.lines:
        return _draw_note(axes, "No run gives its batteries.")
    if isinstance(critical := settings["min_battery"], (int, float)):
        legend["critical level"] = {"color": _GREY, "ls": (0, (1, 2)), "lw": 0.8}
        axes.axhline(critical, **legend["critical level"])
    axes.set_xlim(left=0)
    axes.set_ylim(0, None if is_voltage else 100)
    return legend


def _draw_profile(axes: Axes, means: list[Mean], styles: _LineStyles) -> _LineStyles:
    units = " or ".join(sorted({f"{mean.unit}s" for mean in means}))
    axes.set(xlabel="Score", ylabel=f"{units.capitalize()} with a higher score (%)", ylim=(0, 100))
    for mean in means:
        scores = np.linspace(0, mean.trials[0].scoring.most_points, _PROFILE_POINTS)
        points = profile(mean.strata, scores)
        share, low, high = 100 * np.array([astuple(point) for point in points], float).T
        line = styles[mean.contender]
        axes.step(scores, share, where="post", **line, markevery=20, clip_on=False)
        axes.fill_between(scores, low, high, step="post", color=line["color"], alpha=0.18, lw=0)
        axes.margins(x=0)
    return {"95% interval": _BAND}


def battery_quartiles(curves: Sequence[LowestBattery]) -> tuple[Floats, Floats]:
    """Times, and the quartiles at each. A run that has ended has no battery left to work with."""
    end = max(curve.times[-1] + curve.step for curve in curves)
    times = np.linspace(0.0, end, _CURVE_POINTS)
    levels = []
    for run in curves:
        known = np.isfinite(run.levels)
        levels.append(np.interp(times, run.times[known], run.levels[known], right=0.0))
    # Each is some run's level: halfway to one that has ended would look like a flat battery.
    ranks = np.round(np.array([0.25, 0.5, 0.75]) * (len(levels) - 1)).astype(int)
    return times, np.sort(levels, axis=0)[ranks]


def _draw_note(axes: Axes, text: str) -> _LineStyles:
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", color=_GREY)
    axes.set(xticks=[], yticks=[])
    return {}


def _save(figure: Figure, path: Path) -> Path:
    kind, drawn = path.suffix[1:], io.BytesIO()
    figure.savefig(drawn, format=kind, metadata=_METADATA[kind])
    if path.exists() and _CREATOR.encode() not in read_bytes(path, 128 * MEGABYTE):
        raise InputError(
            f"{path}: exists and is not as this command writes it; move it away, or give --out"
        )
    write_own_file(path, drawn.getvalue(), opening=b"")
    return path
