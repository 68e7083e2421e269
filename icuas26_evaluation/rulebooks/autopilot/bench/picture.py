"""The picture of a flight that we flew, from its files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.files import read_bytes
from icuas26_evaluation.common.table import parse_table
from icuas26_evaluation.rulebooks.autopilot.bench.flying import SURROUNDINGS, SeededFlight
from icuas26_evaluation.rulebooks.autopilot.bench.simulator import ALTITUDE_RANGE
from icuas26_evaluation.rulebooks.autopilot.drawing import flight_drawing
from icuas26_evaluation.rulebooks.autopilot.flight import MAX_FLIGHT_BYTES, PAD_COLUMNS
from icuas26_evaluation.rulebooks.plotting import Series, draw

_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])


def draw_seeded_flight(flight: SeededFlight) -> str:
    """The SVG, with the search area, what stood around the drone, and what lay below it."""
    path = Path(flight.flight)
    rows = _read_rows(path, ("t", "x", "y", "z", "altitude", *PAD_COLUMNS))
    times, positions, altitudes, pads = rows[:, 0], rows[:, 1:4], rows[:, 4], rows[:, 5:]
    below = np.where(altitudes < ALTITUDE_RANGE, positions[:, 2] - altitudes, np.nan)
    drawing = flight_drawing(flight, times, positions, pads)
    drawing = replace(
        drawing,
        area=Series("search area", _SQUARE * flight.search_radius + flight.search_centre[:2]),
        dots=Series(
            "obstacle at flight height", _read_rows(path.with_suffix(SURROUNDINGS), ("x", "y"))
        ),
        heights=[*drawing.heights, Series("surface below", below)],
    )
    return draw(drawing, frame_obstacles=False)


def _read_rows(path: Path, names: Sequence[str]) -> Floats:
    columns = parse_table(read_bytes(path, MAX_FLIGHT_BYTES), path, names).columns
    return np.asarray(np.column_stack([columns[name] for name in names]))
