"""A flight as one SVG: the plan view, a close-up of the closest point, and the height over time."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.text import printable

# Letters stay text, and do not become outlines.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "", "axes.grid": True, "grid.alpha": 0.3}
_BLUE, _RED, _GREY, _GOLD = "#0b62b5", "#d12b2b", "#5c646e", "#b58900"


class Series(NamedTuple):
    """Points or heights, and their name in the legend."""

    label: str
    values: Floats


@dataclass(frozen=True)
class Highlight:
    """The moment to look at. Points are (across, up, height)."""

    label: str
    time: float
    drone: Floats
    obstacle: Floats


@dataclass(frozen=True)
class Drawing:
    """What a picture shows. Points are (right, up); those of the path also have a height."""

    title: str
    caption: str
    axes: tuple[str, str]
    times: Floats
    path: Floats
    obstacles: Sequence[Floats]  # closed outlines, all wound the same way
    mark: Highlight | None
    guide: Series | None = None  # a labelled dashed line
    pad: "Floats | None" = None
    area: Series | None = None  # a labelled dotted outline
    dots: Series | None = None  # labelled points on obstacles
    heights: Sequence[Series] = ()  # of up to two other things, labelled, at each time


def draw(drawing: Drawing, *, frame_obstacles: bool) -> str:
    """The SVG. `frame_obstacles` widens the plan view from the flight to all the obstacles."""
    from matplotlib import figure, style, text  # slow to import, and most commands draw nothing

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the viewer's fonts draw the text, not ours
        page = figure.Figure(figsize=(11, 7))
        page.text(0.06, 0.955, printable(drawing.title), size=14, weight="bold")
        page.text(0.06, 0.92, printable(drawing.caption), size=11)
        plan = page.add_axes((0.07, 0.13, 0.52, 0.73))
        close_up = page.add_axes((0.68, 0.45, 0.3, 0.41))
        height = page.add_axes((0.68, 0.13, 0.3, 0.18), xlabel="t (s)", ylabel="z (m)")
        height.set_title("Height", loc="left")
        height.plot(drawing.times, drawing.path[:, 2], color=_BLUE)
        for (label, values), colour in zip(drawing.heights, (_GOLD, _GREY), strict=False):
            height.plot(drawing.times, values, color=colour, linewidth=1, label=label)
        if drawing.heights:
            height.legend(
                loc="lower right", bbox_to_anchor=(1.02, 0.96), ncol=2, frameon=False, fontsize=9
            )
        focus, moment = drawing.path[-1:, :2], "end"
        if mark := drawing.mark:
            focus, moment = np.array([mark.drone[:2], mark.obstacle[:2]]), mark.label
            height.plot(mark.time, mark.drone[2], "o", color=_RED)
        for view, title in ((plan, "From above"), (close_up, f"Close-up: {moment}")):
            view.set(title=title, xlabel=drawing.axes[0], ylabel=drawing.axes[1])
            _draw_from_above(view, drawing, focus)
        framed = plan.dataLim.get_points(), *(drawing.obstacles if frame_obstacles else ())
        _frame(plan, np.vstack(framed), margin=2.0)
        _frame(close_up, focus, margin=1.5)
        page.legend(*plan.get_legend_handles_labels(), loc="lower center", ncol=8, frameon=False)
        for artist in page.findobj():
            if isinstance(artist, text.Text):
                artist.set_parse_math(False)  # a user's name is no formula
        svg = io.StringIO()
        page.savefig(svg, format="svg", metadata={"Title": printable(drawing.title), "Date": None})
    return svg.getvalue()


def _draw_from_above(view: Any, drawing: Drawing, focus: Floats) -> None:
    from matplotlib import patches, path

    if drawing.obstacles:
        outlines = path.Path.make_compound_path(*map(path.Path, drawing.obstacles))
        view.add_artist(
            patches.PathPatch(outlines, fc="#b4bac2", ec="#7c848e", lw=0.5, label="obstacle")
        )
    for series, style in (
        (drawing.dots, {"linestyle": "", "marker": ".", "markersize": 3, "color": _GREY}),
        (drawing.area, {"linestyle": ":", "color": _GOLD}),
        (drawing.guide, {"linestyle": "--", "linewidth": 1, "color": "#777777"}),
    ):
        if series and len(series.values):
            view.plot(*series.values.T, label=series.label, **style)
    if drawing.pad is not None:
        view.fill(*drawing.pad.T, facecolor="#ffe08a", edgecolor=_GOLD, label="pad")
    view.plot(*drawing.path[:, :2].T, color=_BLUE, label="path")
    view.plot(*drawing.path[0, :2], "o", color="#1a8a4a", label="start")
    view.plot(*drawing.path[-1, :2], "o", color="#222222", label="end")
    if drawing.mark:
        view.plot(*focus.T, "o-", markevery=[0], color=_RED, label=drawing.mark.label)


def _frame(view: Any, points: Floats, margin: float) -> None:
    """Shows the points, at one scale in both directions."""
    low, high, size = points.min(axis=0), points.max(axis=0), view.bbox.size
    middle, half = (low + high) / 2, ((high - low + 2 * margin) / size).max() * size * 0.53
    view.set_xlim(middle[0] - half[0], middle[0] + half[0])
    view.set_ylim(middle[1] - half[1], middle[1] + half[1])
