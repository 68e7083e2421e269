"""The three plots, as PDF and SVG, at the width of a paper's column or page."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path
from statistics import median_high
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import figure, lines, style, ticker

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes, write_own_file
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.compare.comparison import Comparison, Mean, grouped
from icuas26_evaluation.practice.compare.trial import (
    CONNECTED,
    MISSION_TIME,
    Curve,
    Figure,
    Setup,
    setting_text,
    varied,
)

MOST_PANELS = 24
MOST_CONTENDERS = 14
_CREATOR = "icuas26-eval compare"
_METADATA = {"pdf": {"Creator": _CREATOR, "CreationDate": None}, "svg": {"Creator": _CREATOR, "Date": None}}
_STYLE = {
    "text.parse_math": False,  # users' names stay text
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
# Okabe and Ito's colours. With the markers and dashes, they also part in grey print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^DvPX<>ph*dH"
_DASHES = ("-", "--", "-.", ":")
_TITLES = {"comm_range": "range {} m", "num_robots": "swarm of {}", "mode": "{}"}
_GREY = "#555555"
_CURVE_POINTS = 400
_MOST_TICKS = 8


@dataclass(frozen=True)
class _Axis:
    """A figure against a setting."""

    setting: str
    label: str
    figure: Figure
    figure_label: str
    scale: float


_RANGE = _Axis("comm_range", "Communication range (m)", CONNECTED, "Time connected (%)", 100)
_SIZE = _Axis("num_robots", "Number of UAVs", MISSION_TIME, "Mission time (min)", 1 / 60)
_Looks = dict[str, dict[str, str]]
"""Each contender's colour, marker and dashes."""
_Keys = dict[str, dict[str, Any]]
"""What the legend must explain besides the contenders, and how each is drawn."""


def write_plots(folder: Path, comparison: Comparison) -> tuple[list[Path], list[str]]:
    """The files, and a sentence on each thing that the plots leave out."""
    names, remarks, paths = comparison.contenders[:MOST_CONTENDERS], [], []
    if len(comparison.contenders) > len(names):
        remarks.append(f"The plots show {len(names)} of {len(comparison.contenders)} contenders; try --by folder.")
    looks = {
        name: {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index], "ls": _DASHES[index % len(_DASHES)]}
        for index, name in enumerate(names)
    }
    means = [mean for mean in comparison.means if mean.estimates and mean.contender in looks]
    plots: dict[str, tuple[str | None, Callable[[Any, list[Mean], _Looks], _Keys]]] = {
        "connectivity_vs_range": (_RANGE.setting, partial(_draw_against, _RANGE)),
        "mission_time_vs_swarm_size": (_SIZE.setting, partial(_draw_against, _SIZE)),
        "battery_over_time": (None, _draw_battery),
    }
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the SVG has the letters, for the viewer's fonts
        for name, (across, draw) in plots.items():
            panels = _panels(means, across)
            if len(panels) > MOST_PANELS:
                remarks.append(f"{name} shows {MOST_PANELS} of {len(panels)} combinations of settings.")
            page = _page(dict(list(panels.items())[:MOST_PANELS]), draw, looks)
            paths += [_save(page, folder / f"{name}.{kind}") for kind in _METADATA]
    return paths, remarks


def _panels(means: Sequence[Mean], across: str | None) -> dict[str, list[Mean]]:
    """By title, one for each combination of the other settings."""

    def others(mean: Mean) -> Setup:
        return tuple(each for each in mean.setup if each[0] != across)

    groups = grouped(means, others)
    names = varied(groups)
    return {_title(setup, names): each for setup, each in groups.items()} or {"": []}


def _title(setup: Setup, names: list[str]) -> str:
    values = dict(setup)
    return ", ".join(_TITLES.get(name, f"{name} {{}}").format(setting_text(values[name])) for name in names)


def _page(panels: dict[str, list[Mean]], draw: Callable[[Any, list[Mean], _Looks], _Keys], looks: _Looks) -> Any:
    columns = len(panels) if len(panels) < 4 else 2 if len(panels) == 4 else 3
    rows, width = ceil(len(panels) / columns), 3.5 if columns == 1 else 7.16
    page = figure.Figure()
    views = []
    keys: _Keys = {}
    for index, (title, means) in enumerate(panels.items(), start=1):
        views.append(page.add_subplot(rows, columns, index))
        views[-1].set_title(fill(printable(title), 110 // max(columns, 2) - 4))
        keys |= draw(views[-1], means, looks)
    for alike in grouped([view for view in views if view.lines], lambda view: view.get_ylabel()).values():
        corners = np.array([view.axis() for view in alike])
        (left, _, bottom, _), (_, right, _, top) = corners.min(axis=0), corners.max(axis=0)
        for view in alike:
            view.axis((left, right, bottom, top))

    entries = [*((_short(name), look) for name, look in looks.items()), *keys.items()]
    across = max(1, min(len(entries), int(width / (0.5 + 0.062 * max(len(label) for label, _ in entries)))))
    handles = [lines.Line2D([], [], **look) for _, look in entries]
    legend = page.legend(handles, ["-"] * len(entries), loc="upper center", ncol=across, frameon=False, borderaxespad=0)
    for text, (label, _) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)  # given at once, a label that starts with _ would be dropped
    above = 0.17 * ceil(len(entries) / across) + 0.02
    height = above + rows * (2.2 if columns < 3 else 1.9)
    page.set_size_inches(width, height)
    page.tight_layout(pad=0.5, h_pad=1.2, w_pad=1.2, rect=(0, 0, 1, 1 - above / height))
    return page


def _short(name: str) -> str:
    text = printable(name)
    return text if len(text) <= 46 else f"{text[:24]}...{text[-19:]}"


def _draw_against(axis: _Axis, view: Any, means: list[Mean], looks: _Looks) -> _Keys:
    """Contenders stand a little apart, so that their intervals can be told apart."""
    view.set(xlabel=axis.label, ylabel=axis.figure_label)
    placed = [(x, mean) for mean in means if isinstance(x := dict(mean.setup)[axis.setting], (int, float))]
    ticks = sorted({x for x, _ in placed})
    if not ticks:
        return _say(view, f"No run gives its {axis.setting}.")
    span, keys = ticks[-1] - ticks[0], {}
    by_contender = grouped(placed, lambda each: each[1].contender)
    apart = (
        min(0.025 * span, 0.4 * min(np.diff(ticks)) / len(by_contender)) if span else min(0.15, 1 / len(by_contender))
    )
    for index, (name, points) in enumerate(by_contender.items()):
        look, shift = looks[name], (index - (len(by_contender) - 1) / 2) * apart
        line = np.array([(x + shift, mean.estimates[axis.figure].mean * axis.scale) for x, mean in points])
        view.plot(*line.T, **look | {"marker": ""})
        for (x, y), (_, mean) in zip(line, points, strict=True):
            estimate, all_valid = mean.estimates[axis.figure], all(each.status == "valid" for each in mean.trials)
            if estimate.low is not None and estimate.high is not None:
                ends = [estimate.low * axis.scale, estimate.high * axis.scale]
                view.plot([x, x], ends, color=look["color"], marker="_", lw=0.7, mew=0.7, clip_on=False)
                keys["95% interval"] = {"color": _GREY, "marker": "|", "ms": 8, "ls": ""}
            view.plot(x, y, **look, mfc=look["color"] if all_valid else "white", clip_on=False, zorder=3)
            if not all_valid:
                keys["not all runs valid"] = {"color": _GREY, "marker": "o", "mfc": "white", "ls": ""}
    margin = max(0.06 * span, apart * len(by_contender) / 2) if span else 0.6
    view.set_xlim(ticks[0] - margin, ticks[-1] + margin)
    view.set_ylim(0, axis.figure.most * axis.scale if axis.figure is CONNECTED else max(view.dataLim.y1 * 1.05, 0.1))
    spaced = len(ticks) <= _MOST_TICKS and min(np.diff(ticks), default=1) >= span / 12
    view.xaxis.set_major_locator(ticker.FixedLocator(ticks) if spaced else ticker.MaxNLocator(6, integer=True))
    return keys


def _draw_battery(view: Any, means: list[Mean], looks: _Looks) -> _Keys:
    settings = dict(means[0].setup) if means else {}
    is_voltage = settings.get("mode") == "hardware"
    view.set(xlabel="Time (min)", ylabel=f"Lowest battery ({'V' if is_voltage else '%'})")
    keys: _Keys = {}
    for mean in means:
        if curves := [trial.battery for trial in mean.trials if trial.battery]:
            times, (low, median, high) = battery_quartiles(curves)
            look = looks[mean.contender]
            view.plot(times / 60, median, **look, markevery=[len(times) - 1])
            if curves[1:]:
                view.fill_between(times / 60, low, high, color=look["color"], alpha=0.18, lw=0)
                keys["middle half of runs"] = {"color": _GREY, "alpha": 0.25, "lw": 6, "solid_capstyle": "butt"}
    if not view.lines:
        return _say(view, "No run gives its batteries.")
    if isinstance(critical := settings["min_battery"], (int, float)):
        keys["critical level"] = {"color": _GREY, "ls": (0, (1, 2)), "lw": 0.8}
        view.axhline(critical, **keys["critical level"])
    view.set_xlim(left=0)
    if not is_voltage:
        view.set_ylim(0, 100)
    return keys


def battery_quartiles(curves: Sequence[Curve]) -> tuple[Floats, Floats]:
    """Times, and the three quartiles at each. They stop with the median run: the rest are the lucky ones."""
    end = median_high(curve.step * (len(curve.levels) - 1) for curve in curves)
    times = np.linspace(0.0, end, _CURVE_POINTS)
    levels = np.array(
        [np.interp(times, np.arange(len(each.levels)) * each.step, each.levels, right=np.nan) for each in curves]
    )
    known = np.isfinite(levels).any(axis=0)
    quartiles = np.full((3, len(times)), np.nan)
    if known.any():
        quartiles[:, known] = np.nanpercentile(levels[:, known], [25, 50, 75], axis=0)
    return times, quartiles


def _say(view: Any, text: str) -> _Keys:
    view.text(0.5, 0.5, text, transform=view.transAxes, ha="center", color=_GREY)
    view.set(xticks=[], yticks=[])
    return {}


def _save(page: Any, path: Path) -> Path:
    kind, drawn = path.suffix[1:], io.BytesIO()
    page.savefig(drawn, format=kind, metadata=_METADATA[kind])
    if path.exists() and _CREATOR.encode() not in read_bytes(path, 128 * MEGABYTE):
        raise InputError(f"{path}: exists and is not as this command writes it; move it away, or give --out")
    write_own_file(path, drawn.getvalue(), opening=b"")
    return path
