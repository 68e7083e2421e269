"""The state of the run after a tick, for drawing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from icuas26_evaluation.common.arrays import Floats, Point

if TYPE_CHECKING:
    from icuas26_evaluation.edges.links import Links


@dataclass(slots=True)
class Situation:
    time: float | None
    """Seconds since time zero; None until then."""
    names: tuple[str, ...]
    """The nodes: the UAVs, `AGV`, `base`."""
    positions: Floats
    """Shape (nodes, 3); NaN for an agent that was never heard."""
    batteries: Floats
    """Shape (UAVs,): percent or volts; NaN when unknown."""
    links: "Links"
    """Between the nodes. The links of a UAV that is silent in flight are UNKNOWN."""
    reported: dict[int, Point]
    """The last report of each marker id."""
    cut_off: tuple[str, ...] = ()
    """The nodes that cannot reach the base."""
    outage_left: float | None = None
    """Seconds until C4, while the network is split."""
    airborne: tuple[str, ...] = ()
    """The UAVs that were in the air when last seen."""
    wrecks: tuple[str, ...] = ()
