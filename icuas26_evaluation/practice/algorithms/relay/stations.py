"""Where the UAVs on duty should be: in the chain to the AGV, as its backup, or searching."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.algorithms.relay.links import NodeLinks
from icuas26_evaluation.practice.algorithms.relay.search import WallCoverage
from icuas26_evaluation.practice.planning import Roadmap

LOOKAHEAD = (0.0, 2.0, 4.0, 6.5)
"""The seconds ahead at which the AGV should be in sight."""
_COST_OF_LOSING_SIGHT = np.array([20.0, 8.0, 3.0, 1.5])
"""For each of those, in metres of flight, like the other costs."""
_COST_OF_A_GAP = 8.0
_COST_OF_NO_BACKUP = 2.0
_COST_OF_A_FURTHER_LINK = 3.0
_WORTH_OF_A_PAD = 4.0
_COST_IF_FORBIDDEN = 1000.0
_LEAST_SEPARATION = 0.9


class StationPlanner:
    """Gives each UAV on duty a node of the roadmap, greedily. It serves for one plan."""

    def __init__(
        self,
        roadmap: Roadmap,
        links: NodeLinks,
        costs: dict[int, Floats],
        layers: list[Bools],
        sights: Bools,
    ) -> None:
        """`costs` has each UAV's cost of flying to every node.

        `layers` are the nodes at one link from the base or a resting UAV, then those at two, and
        so on. `sights` are the nodes that link to the AGV, for each `LOOKAHEAD`.
        """
        self.by_uav: dict[int, int] = {}
        self.idle = dict(costs)
        """The costs of the UAVs that have no station yet."""
        self._roadmap, self._links, self._layers, self._sights = roadmap, links, layers, sights

    def form_chain(self, pads: list[int], end_costs: Floats) -> list[int]:
        """Join the AGV to the base with the fewest UAVs, and give the nodes from the base on.

        It prefers the nodes `pads`, and its last node costs `end_costs` more.
        """
        chain = self._shortest_chain(pads, end_costs)
        uavs, nodes = list(self.idle), chain[: len(self.idle)]
        costs = np.array([self.idle[uav][nodes] for uav in uavs]).reshape(len(uavs), len(nodes))
        for row, column in zip(*linear_sum_assignment(costs**2), strict=True):
            self._assign(uavs[row], nodes[column])
        return chain

    def gaps(self, anchored: Bools) -> Bools:
        """For each `LOOKAHEAD`, whether the AGV is neither `anchored` nor seen by a station."""
        gaps: Bools = ~(anchored | self._sights[:, list(self.by_uav.values())].any(axis=1))
        return gaps

    def assign_backup(self, gaps: Bools, end_costs: Floats) -> None:
        """Send one UAV to where it will see the AGV, above all in the gaps."""
        weights = np.where(gaps, _COST_OF_A_GAP, _COST_OF_NO_BACKUP)
        penalty = weights @ ~self._sights + _COST_OF_A_FURTHER_LINK * ~self._layers[0]
        penalty += _COST_IF_FORBIDDEN * ~self._allowed() + end_costs
        self._assign_cheapest(np.array(list(self.idle.values())) + penalty)

    def assign_searcher(self, coverage: WallCoverage) -> bool:
        """Send one UAV to where it sees most new wall per metre flown. False if none is left."""
        weights = np.where(self._layers[0], 1.0, 0.5) * self._allowed()
        gains = coverage.gains(list(self.by_uav.values())) * weights
        if gains.any():
            self._assign_cheapest(-gains / (np.array(list(self.idle.values())) + 1.5))
        return bool(gains.any())

    def _shortest_chain(self, pads: list[int], end_costs: Floats) -> list[int]:
        """From the base outwards, each node near some UAV."""
        free, sights = ~self._links.over_base, self._sights
        ends = (
            (depth, layer & free & sight)
            for sight in (sights[0] & sights[1], sights[0])
            for depth, layer in enumerate(self._layers)
        )
        depth, choices = next(((depth, nodes) for depth, nodes in ends if nodes.any()), (-1, free))
        chain: list[int] = []
        unused, penalty = list(self.idle.values()), _COST_OF_LOSING_SIGHT @ ~sights + end_costs
        for inner in range(depth - 1, -2, -1):
            table = np.where(choices, np.array(unused or [np.zeros(len(free))]) + penalty, np.inf)
            row, node = divmod(int(np.argmin(table)), len(free))
            del unused[row : row + 1]
            chain.insert(0, node)
            choices = self._layers[inner] & free & self._links.table[node]
            penalty = -_WORTH_OF_A_PAD * np.bincount(np.array(pads, int), minlength=len(free))
        return chain

    def _allowed(self) -> Bools:
        """The nodes that are connected through the stations so far, and crowd none of them."""
        roadmap, links, taken = self._roadmap, self._links, list(self.by_uav.values())
        allowed: Bools = (self._layers[0] | links.table[taken].any(axis=0)) & ~links.over_base
        for node in taken:
            allowed &= roadmap.squared_distances(roadmap.nodes[node]) > _LEAST_SEPARATION**2
        return allowed

    def _assign_cheapest(self, table: Floats) -> None:
        row, node = divmod(int(np.argmin(table)), table.shape[1])
        self._assign(list(self.idle)[row], node)

    def _assign(self, uav: int, node: int) -> None:
        self.by_uav[uav] = node
        del self.idle[uav]
