"""A mesh radio over the referee's valid links.

The nodes are the UAVs, the AGV and the base. The radio works in rounds, one every `radio_delay`.
In each round every node broadcasts a packet, and each of its links loses that packet with the
chance `radio_loss`. A packet passes on the newest news that its sender has of every node. So news
spreads by one hop a round, along all routes at once, and a UAV carries it across a gap.

News is known by the step at whose start it was true. What it says is up to the caller.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.geometry.kernels.links import anchor_of
from icuas26_evaluation.geometry.kernels.primitives import NOWHERE, minus, point_in, put_point
from icuas26_evaluation.geometry.kernels.voxels import Grid, first_hit, in_voxels
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.state import (
    Damage,
    Records,
    as_point,
    inlined,
    length,
    uniform,
)
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

AGV_NODE, BASE_NODE = -2, -1
NEVER = -1


class Coverage(NamedTuple):
    """What decides the links of one world."""

    grid: Grid
    zones: Floats
    lowest: float
    comm_range: float
    base: Point


class Channel(NamedTuple):
    """The radio's constants."""

    rounds_per_step: float
    loss: float


class Network(NamedTuple):
    """The radio's state in one world. Tables have a row for the hearer, and a column for a node."""

    anchors: Floats
    linked: Bools
    received: Bools
    """Whether the node's own packet came in the step's first round."""
    news: Ints
    """(2, nodes, nodes): the step of the newest news or `NEVER`, and room for a copy."""
    stream: Ints
    """For `uniform`."""


def coverage_of(world: SimulatedWorld) -> Coverage:
    grid, zones, (lowest, comm_range, *_) = world.links.arena
    return Coverage(grid, zones, lowest, comm_range, world.model.base_position)


def channel_of(world: SimulatedWorld) -> Channel:
    """With no radio, it has no rounds."""
    radio, rate = world.scenario.simulator, world.scenario.settings.eval_rate
    return Channel(1 / (rate * (radio.radio_delay or math.inf)), float(radio.radio_loss))


def silent_network(uavs: int, random: np.random.Generator, *worlds: int) -> Network:
    """With a first axis for the worlds, if their number is given."""
    nodes = uavs + 2
    return Network(
        anchors=np.empty((*worlds, nodes, 3)),
        linked=np.zeros((*worlds, nodes, nodes), bool),
        received=np.zeros((*worlds, nodes, nodes), bool),
        news=np.full((*worlds, 2, nodes, nodes), NEVER, np.int32),
        stream=random.integers(2**63, size=(*worlds, 1), dtype=np.uint64),
    )


@inlined
def link(coverage: Coverage, network: Network, uavs: Records, agv: Point) -> None:
    """Fill in `linked`. Unlike `find_links`, it casts no ray for a pair that is out of range."""
    grid, anchors, count = coverage.grid, network.anchors, len(uavs)
    for node in range(count + 2):
        position = agv if node == count else coverage.base
        if node < count:
            is_gone = uavs[node].damage == Damage.FAILED
            position = NOWHERE if is_gone else as_point(uavs[node].position)
        anchor = anchor_of(grid, coverage.zones, coverage.lowest, position, node < count)
        put_point(anchors, node, 0, anchor)
        for other in range(node):
            start = point_in(anchors, other, 0)
            network.linked[node, other] = network.linked[other, node] = (
                length(minus(anchor, start)) <= coverage.comm_range
                and not first_hit(grid, in_voxels(grid, start), in_voxels(grid, anchor)) >= 0.0
            )


@inlined
def broadcast(channel: Channel, network: Network, step: int) -> None:
    """Run the rounds that fall within this step."""
    news, nodes, rate = network.news, len(network.linked), channel.rounds_per_step
    for node in range(nodes):
        news[0, node, node] = step
        for other in range(nodes):
            network.received[node, other] = False
    for turn in range(int((step + 1) * rate + 1e-9) - int(step * rate + 1e-9)):
        for node in range(nodes):
            for other in range(nodes):
                news[1, node, other] = news[0, node, other]
        for hearer in range(nodes):
            for sender in range(nodes):
                if network.linked[hearer, sender] and uniform(network.stream) >= channel.loss:
                    network.received[hearer, sender] |= turn == 0
                    for node in range(nodes):
                        news[0, hearer, node] = max(news[0, hearer, node], news[1, sender, node])


@kernel
def _exchange(
    coverage: Coverage, channel: Channel, network: Network, uavs: Records, agv: Point, step: int
) -> None:
    link(coverage, network, uavs, agv)
    broadcast(channel, network, step)


class Radio:
    """The radio of one world."""

    def __init__(
        self, world: SimulatedWorld, simulator: PracticeSimulator, random: np.random.Generator
    ) -> None:
        network = silent_network(len(simulator.uavs), random)
        self.news, self.received = network.news[0], network.received
        self._simulator, self._has_agv = simulator, bool(world.model.agv_route)
        self._arguments = (coverage_of(world), channel_of(world), network, simulator.uavs)
        self._exchange = specialise(_exchange, *self._arguments, NOWHERE, 0)

    def exchange(self, step: int) -> None:
        """Call at the end of each step. It uses the links on which the referee judges that step."""
        agv = self._simulator.agv_position() if self._has_agv else NOWHERE
        self._exchange(*self._arguments, agv, step)
