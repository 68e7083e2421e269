"""What the edge evaluator hands to the logger at each tick."""

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.edges.links import Links
from icuas26_evaluation.edges.samples import Batch

UNHEARD: Point = (nan, nan, nan)


class Contact(NamedTuple):
    """A stretch of path that came close to an obstacle. The fields are those of Contact.msg."""

    sample: int
    call: int
    voxel_distance: float
    mesh_distance: float
    threshold: float
    position: Point
    nearest: Point


@dataclass(slots=True)
class Snapshot:
    batch: Batch
    positions: Floats
    """Shape (nodes, 3): the UAVs, the AGV, then the caller's positions. NaN if never heard."""
    batteries: list[float]
    links: Links
    collisions: list[bool]
    clearances: list[float]
    """For each sample, the least distance to an obstacle on the way to it; inf if unmeasured."""
    contacts: list[Contact]
