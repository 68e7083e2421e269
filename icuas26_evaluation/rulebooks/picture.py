"""A flight as one SVG: the plan view, a close-up of the closest point, and the height over time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
import numpy as np

from icuas26_evaluation.arrays import Floats

MAX_PATH_POINTS = 4000

_TEMPLATE = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(
    """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 640" font-family="sans-serif" font-size="12" fill="#222">
<title>{{ title }}</title>
<rect width="1000" height="640" fill="#fff"/>
<text x="60" y="28" font-size="18" font-weight="bold">{{ title }}</text>
<text x="60" y="50" font-size="14">{{ caption }}</text>
{% for view in views %}
<g transform="translate({{ view.left }} {{ view.top }})">
<text y="-7" font-weight="bold">{{ view.heading }}</text>
{% for at, label in view.ticks(0) %}
<path d="M{{ at }} 0V{{ view.height }}" stroke="#e8e8e8"/>
<text x="{{ at }}" y="{{ view.height + 15 }}" text-anchor="middle">{{ label }}</text>
{% endfor %}
{% for at, label in view.ticks(1) %}
<path d="M0 {{ at }}H{{ view.width }}" stroke="#e8e8e8"/>
<text x="-5" y="{{ at + 4 }}" text-anchor="end">{{ label }}</text>
{% endfor %}
<text x="{{ view.width / 2 }}" y="{{ view.height + 31 }}" text-anchor="middle">{{ view.axes[0] }}</text>
<text transform="translate(-42 {{ view.height / 2 }}) rotate(-90)" text-anchor="middle">{{ view.axes[1] }}</text>
<svg width="{{ view.width }}" height="{{ view.height }}" fill="none" stroke-linejoin="round">
{% for style, outlines in view.layers %}
<path class="{{ style }}" d="{{ view.trace(outlines) }}" style="{{ styles[style] }}"/>
{% endfor %}
</svg>
<rect width="{{ view.width }}" height="{{ view.height }}" fill="none" stroke="#888"/>
</g>
{% endfor %}
{% for style, label in legend %}
<g transform="translate({{ 66 + 125 * loop.index0 }} 624)">
<path d="{{ 'M-6 -4h14' if style in lines else 'M1 -4h0' if style in dots else 'M-5 -10h12v12h-12z' }}"
 style="{{ styles[style] }}"/>
<text x="14">{{ label }}</text>
</g>
{% endfor %}
</svg>
"""
)
_STYLES = {
    "guide": "stroke:#777;stroke-dasharray:6 4",
    "obstacle": "fill:#b4bac2;stroke:#7c848e;stroke-width:0.6",
    "pad": "fill:#ffe08a;stroke:#b58900",
    "path": "stroke:#0b62b5;stroke-width:2",
    "start": "stroke:#1a8a4a;stroke-width:10;stroke-linecap:round",
    "end": "stroke:#222;stroke-width:10;stroke-linecap:round",
    "gap": "stroke:#d12b2b;stroke-width:2",
    "closest": "stroke:#d12b2b;stroke-width:9;stroke-linecap:round",
}


@dataclass(frozen=True)
class Mark:
    """The moment to look at. Points are (across, up, height)."""

    label: str
    time: float
    drone: Floats
    obstacle: Floats


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    axes: tuple[str, str]
    times: Floats
    path: Floats
    """(n, 3): across the page, up the page, height."""
    obstacles: Sequence[Floats]
    """Outlines, each (n, 2) and all wound the same way."""
    mark: Mark | None
    guide: tuple[str, Floats] | None = None
    """A labelled dashed line."""
    pad: "Floats | None" = None


@dataclass(frozen=True)
class _View:
    heading: str
    axes: tuple[str, str]
    left: int
    top: int
    width: int
    height: int
    low: Floats
    high: Floats
    layers: list[tuple[str, Sequence[Floats]]]

    def _pixels(self, points: Floats) -> Floats:
        share = (points - self.low) / (self.high - self.low)
        return np.stack([share[..., 0] * self.width, (1 - share[..., 1]) * self.height], axis=-1).round(1)

    def ticks(self, axis: int) -> list[tuple[float, str]]:
        rough = (self.high[axis] - self.low[axis]) / ((self.width, self.height)[axis] / 45)
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= rough)
        values = np.arange(math.ceil(self.low[axis] / step), math.floor(self.high[axis] / step) + 1) * step
        return [(float(self._pixels(np.full(2, value))[axis]), f"{value:g}") for value in values]

    def trace(self, outlines: Sequence[Floats]) -> str:
        seen = (line for line in outlines if (line.max(0) >= self.low).all() and (line.min(0) <= self.high).all())
        return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in self._pixels(line).tolist()) + "h0" for line in seen)


def _window(points: Floats, width: int, height: int, margin: float) -> tuple[Floats, Floats]:
    """The corners of a view that holds the points, at one scale in both directions."""
    low, high, size = points.min(0), points.max(0), np.array([width, height])
    half = ((high - low + 2 * margin) / size).max() * size * 0.53
    return (low + high) / 2 - half, (low + high) / 2 + half


def _printable(text: str) -> str:
    """XML cannot hold control characters, which a file's name can."""
    return "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text)


def draw(drawing: Drawing, *, frame_obstacles: bool) -> str:
    """`frame_obstacles` widens the plan view from the flight to all the obstacles."""
    kept = np.linspace(0, len(drawing.path) - 1, min(len(drawing.path), MAX_PATH_POINTS)).astype(int)
    path, mark = drawing.path[kept, :2], drawing.mark
    heights = np.column_stack([drawing.times[kept], drawing.path[kept, 2]])
    labels = {"path": "path", "start": "start", "end": "end", "obstacle": "obstacle"}
    plan: list[tuple[str, Sequence[Floats]]] = [("obstacle", drawing.obstacles)]
    profile: list[tuple[str, Sequence[Floats]]] = [("path", [heights])]
    framed = [path, *(drawing.obstacles if frame_obstacles else ())]
    if drawing.guide:
        labels["guide"] = drawing.guide[0]
        plan.append(("guide", [drawing.guide[1]]))
        framed.append(drawing.guide[1])
    if drawing.pad is not None:
        labels["pad"] = "pad"
        plan.append(("pad", [drawing.pad]))
        framed.append(drawing.pad)
    plan += [("path", [path]), ("start", [path[:1]]), ("end", [path[-1:]])]
    focus = path[-1:]
    if mark:
        labels["closest"] = mark.label
        focus = np.array([mark.drone[:2], mark.obstacle[:2]])
        plan += [("gap", [focus]), ("closest", [focus[:1]])]
        profile.append(("closest", [np.array([[mark.time, mark.drone[2]]])]))
    close_up = f"Close-up: {mark.label if mark else 'end'}"
    room = np.array([0.5, 0.5 + 0.05 * np.ptp(heights[:, 1])])
    views = [
        _View("From above", drawing.axes, 60, 85, 530, 485, *_window(np.vstack(framed), 530, 485, 2.0), plan),
        _View(close_up, drawing.axes, 665, 85, 315, 270, *_window(focus, 315, 270, 1.5), plan),
        _View("Height", ("t (s)", "z (m)"), 665, 425, 315, 145, heights.min(0) - room, heights.max(0) + room, profile),
    ]
    return _TEMPLATE.render(
        title=_printable(drawing.title),
        caption=_printable(drawing.caption),
        views=views,
        legend=labels.items(),
        styles=_STYLES,
        lines=("path", "guide"),
        dots=("start", "end", "closest"),
    )
