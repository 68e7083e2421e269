"""Where the UAVs on duty should be: in the chain to the AGV, ready to take it over, or at a wall that is unseen."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.algorithms.relay.roadmap import Roadmap
from icuas26_evaluation.practice.algorithms.relay.search import Walls

FORESIGHT = (0.0, 1.5, 3.0, 5.0)
"""The seconds ahead at which the AGV should be in sight."""
_COST_OF_LOSING_SIGHT = np.array([20.0, 8.0, 3.0, 1.5])
"""For each of those, in metres of flight, like the other costs."""
_COST_OF_A_GAP = 8.0
_COST_OF_NO_BACKUP = 2.0
_COST_OF_A_FURTHER_LINK = 3.0
_APART = 0.9


class Stations:
    """One plan. Nodes are the roadmap's."""

    def __init__(self, roadmap: Roadmap, costs: dict[int, Floats], layers: list[Bools], sights: Bools) -> None:
        """`costs` is each UAV's way to every node, and `sights` the nodes that link to the AGV at each `FORESIGHT`.

        `layers` are the nodes at one link from the base or from a resting UAV, then those at two, and so on.
        """
        self.by_uav: dict[int, int] = {}
        self._roadmap, self._idle, self._layers, self._sights = roadmap, dict(costs), layers, sights

    @property
    def idle(self) -> int:
        """How many UAVs have no station yet."""
        return len(self._idle)

    def form_chain(self) -> int:
        """Join the AGV to the base with the fewest UAVs, and give that number, even if there are not so many."""
        chain = self._shortest_chain()
        uavs, manned = list(self._idle), chain[: self.idle]
        costs = np.array([self._idle[uav][manned] for uav in uavs]).reshape(len(uavs), len(manned))
        for row, column in zip(*linear_sum_assignment(costs**2), strict=True):
            self._assign(uavs[row], manned[column])
        return len(chain)

    def gaps(self, linked_anyway: Bools) -> Bools:
        """For each `FORESIGHT`, whether no station so far will see the AGV."""
        gaps: Bools = ~(linked_anyway | self._sights[:, list(self.by_uav.values())].any(axis=1))
        return gaps

    def post_backup(self, gaps: Bools) -> None:
        """Send one UAV to where it will see the AGV, above all in the gaps."""
        weights = np.where(gaps, _COST_OF_A_GAP, _COST_OF_NO_BACKUP)
        penalty = weights @ ~self._sights + _COST_OF_A_FURTHER_LINK * ~self._layers[0] + 1000.0 * ~self._allowed()
        self._assign_cheapest(np.array(list(self._idle.values())) + penalty)

    def post_searcher(self, walls: Walls) -> bool:
        """Send one UAV to where it sees most that is new for the way that it flies. False if there is nothing."""
        gains = walls.gains(list(self.by_uav.values())) * self._allowed() * np.where(self._layers[0], 1.0, 0.5)
        if gains.any():
            self._assign_cheapest(-gains / (np.array(list(self._idle.values())) + 1.5))
        return bool(gains.any())

    def _shortest_chain(self) -> list[int]:
        """From the base outwards, each node near some UAV."""
        free, sights = ~self._roadmap.over_base, self._sights
        ends = (
            (depth, layer & free & sight)
            for sight in (sights[0] & sights[1], sights[0])
            for depth, layer in enumerate(self._layers)
        )
        depth, choices = next(((depth, nodes) for depth, nodes in ends if nodes.any()), (-1, free))
        chain: list[int] = []
        unused, penalty = list(self._idle.values()), _COST_OF_LOSING_SIGHT @ ~sights
        for inner in range(depth - 1, -2, -1):
            table = np.where(choices, np.array(unused or [np.zeros(len(free))]) + penalty, np.inf)
            row, node = divmod(int(np.argmin(table)), len(free))
            del unused[row : row + 1]
            chain.insert(0, node)
            choices, penalty = self._layers[inner] & free & self._roadmap.linked[node], 0.0
        return chain

    def _allowed(self) -> Bools:
        """The nodes that are connected through the stations so far, and crowd none of them."""
        roadmap, taken = self._roadmap, list(self.by_uav.values())
        allowed: Bools = (self._layers[0] | roadmap.linked[taken].any(axis=0)) & ~roadmap.over_base
        for node in taken:
            allowed &= roadmap.squared_distances(roadmap.nodes[node]) > _APART**2
        return allowed

    def _assign_cheapest(self, table: Floats) -> None:
        row, node = divmod(int(np.argmin(table)), table.shape[1])
        self._assign(list(self._idle)[row], node)

    def _assign(self, uav: int, node: int) -> None:
        self.by_uav[uav] = node
        del self._idle[uav]
