"""Tests that others flew with the real PX4-Avoidance, and how close each flight came."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, Obstacle, covered_area
from icuas26_evaluation.rulebooks.uav_testing.similarity import area_similarities

FOLDER = Path(__file__).resolve().parents[3] / "shared/data/uav_testing/px4_results"
SOURCES = {
    "random": "rilast_random.csv",
    "searched": "rilast_search.csv",
    "failing": "fbk_failures.csv",
}
_NEAR_DUPLICATE = 0.8


@dataclass(frozen=True)
class RealFlight:
    """One test and its result."""

    name: str
    source: str
    layout: Layout
    waypoints: Floats
    min_distance: float

    @property
    def search(self) -> str:
        """The run of a generator that found it. A random test stands alone."""
        return self.name if self.source == "random" else self.name.rpartition("_")[0]


def read_flights(folder: Path) -> list[RealFlight]:
    """Of all the sources."""
    mission = cache(lambda number: read_mission(folder / f"mission{number}.plan"))
    return [
        RealFlight(
            row["id"], source, _layout(row), mission(row["mission"]), float(row["min_distance"])
        )
        for source, name in SOURCES.items()
        for row in csv.DictReader((folder / name).read_text().splitlines())
    ]


def _layout(row: dict[str, str]) -> Layout:
    layout = []
    for box in range(1, int(row["boxes"]) + 1):
        length, width, height, x, y, rotation = (float(row[f"{key}{box}"]) for key in "lwhxyr")
        layout.append(Obstacle(length, width, height, x, y, rotation=rotation))
    return layout


def families(flights: list[RealFlight]) -> list[int]:
    """Numbers the groups that are not independent: near duplicates, and the finds of one search."""
    areas = [covered_area(flight.layout) for flight in flights]
    alike = np.array([area_similarities(area, areas) > _NEAR_DUPLICATE for area in areas])
    searches = np.array([flight.search for flight in flights])
    _, numbers = connected_components(alike | (searches[:, None] == searches), directed=False)
    return list(numbers)
