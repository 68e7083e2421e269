"""Many worlds in one call: the kernels of the simulator, with features and an estimated score."""

import math
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints, Point
from icuas26_evaluation.edges.track import ROUNDING
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import along, minus, point_in
from icuas26_evaluation.practice.simulation import estimate
from icuas26_evaluation.practice.simulation.agv import Route, agv_position, route_of
from icuas26_evaluation.practice.simulation.batteries import Power, power_of, run_batteries
from icuas26_evaluation.practice.simulation.camera import Optics, find_visible, optics_of
from icuas26_evaluation.practice.simulation.estimate import CONDUCT, TALLY, Rules, rules_of
from icuas26_evaluation.practice.simulation.failures import fail_one
from icuas26_evaluation.practice.simulation.features import (
    FEATURES,
    SENSED,
    Surroundings,
    marker_kind,
    put_command,
    put_features,
    surroundings_of,
)
from icuas26_evaluation.practice.simulation.motion import Physics, StretchedMesh, fly
from icuas26_evaluation.practice.simulation.radio import (
    AGV_NODE,
    BASE_NODE,
    NEVER,
    Channel,
    Coverage,
    Network,
    broadcast,
    channel_of,
    coverage_of,
    link,
    silent_network,
)
from icuas26_evaluation.practice.simulation.shaping import (
    REFERENCE,
    Limits,
    limits_of,
    rounds_per_step,
    shape_commands,
)
from icuas26_evaluation.practice.simulation.simulator import physics_of
from icuas26_evaluation.practice.simulation.state import (
    SETPOINT,
    UAV,
    Damage,
    Mode,
    Records,
    as_point,
    assign,
    inlined,
    jittered,
    uniform,
)
from icuas26_evaluation.practice.simulation.world import SimulatedWorld


class Arena(NamedTuple):
    """All that is constant in an episode."""

    obstacles: StretchedMesh
    physics: Physics
    limits: Limits
    power: Power
    optics: Optics
    marker_kinds: Floats
    route: Route
    coverage: Coverage
    channel: Channel
    around: Surroundings
    rules: Rules
    step_time: float
    rounds: int
    pose_noise: float
    camera_noise: float


def arena_of(world: SimulatedWorld) -> Arena:
    """The cameras look for no decoys, and the targets are the first markers."""
    settings, briefing = world.scenario.simulator, world.briefing(0)
    kinds = np.array([marker_kind(briefing, marker_id) for marker_id in world.markers])
    optics, rows = optics_of(world), np.concatenate([np.flatnonzero(kinds == k) for k in (1, -1)])
    return Arena(
        obstacles=world.obstacles,
        physics=physics_of(settings),
        limits=limits_of(settings),
        power=power_of(world.model, settings),
        optics=optics._replace(markers=optics.markers[rows]),
        marker_kinds=kinds[rows],
        route=route_of(world.model, settings),
        coverage=coverage_of(world),
        channel=channel_of(world),
        around=surroundings_of(briefing),
        rules=rules_of(world),
        step_time=briefing.step_time,
        rounds=rounds_per_step(briefing.step_time),
        pose_noise=float(settings.pose_noise),
        camera_noise=float(settings.camera_noise),
    )


class Task(IntEnum):
    """What `advance` does with a world."""

    NOTHING = 0
    OBSERVE = 1
    STEP = 2


class Worlds(NamedTuple):
    """The state of them all. Every array has the worlds on its first axis."""

    tasks: Ints
    steps: Ints
    failures: Floats
    """The times at which one is due, and infinity for the rest."""
    uavs: Records
    setpoints: Records
    references: Records
    tallies: Records
    conducts: Records
    sensed: Records
    sent: Records
    """`sensed` of the step before, which is what the radio has brought."""
    network: Network
    components: Ints
    """For each node, the lowest node that it is connected to."""
    features: Floats


def blank_worlds(count: int, uavs: int, random: np.random.Generator) -> Worlds:
    """Each needs `restart` before it can advance."""
    return Worlds(
        tasks=np.zeros(count, np.int64),
        steps=np.zeros(count, np.int64),
        failures=np.zeros((count, uavs)),
        uavs=np.zeros((count, uavs), UAV),
        setpoints=np.zeros((count, uavs), SETPOINT),
        references=np.zeros((count, uavs), REFERENCE),
        tallies=np.zeros(count, TALLY),
        conducts=np.zeros((count, uavs), CONDUCT),
        sensed=np.zeros((count, uavs), SENSED),
        sent=np.zeros((count, uavs), SENSED),
        network=silent_network(uavs, random, count),
        components=np.zeros((count, uavs + 2), np.int64),
        features=np.zeros((count, uavs, FEATURES), np.float32),
    )


def restart(worlds: Worlds, chosen: Ints) -> None:
    """Begin an episode in these worlds. The caller sets their `uavs` and `failures`."""
    for table in (worlds.setpoints, worlds.references, worlds.conducts, worlds.tallies[:, None]):
        table.view(np.uint8)[chosen] = 0  # far quicker than field by field
    worlds.tasks[chosen], worlds.steps[chosen] = Task.OBSERVE.value, 0
    worlds.network.news[chosen], worlds.network.received[chosen] = NEVER, False
    worlds.failures[chosen] = math.inf


@inlined
def _fly_step(arena: Arena, worlds: Worlds, world: int, actions: Floats) -> None:
    uavs, setpoints, references = (
        worlds.uavs[world],
        worlds.setpoints[world],
        worlds.references[world],
    )
    tally, conducts, sites = worlds.tallies[world], worlds.conducts[world], arena.power.sites
    for uav in range(len(uavs)):
        put_command(arena.limits, actions[uav], uavs[uav].yaw, references[uav].command)
    seconds = arena.step_time / arena.rounds
    for turn in range(arena.rounds):
        time = (worlds.steps[world] + turn / arena.rounds) * arena.step_time
        for uav in range(len(uavs)):
            assign(references[uav].pose, as_point(uavs[uav].position))
            references[uav].pose[3] = uavs[uav].yaw
        shape_commands(arena.limits, references, setpoints, seconds)
        fly(arena.obstacles, arena.physics, uavs, setpoints, seconds)
        run_batteries(arena.power, uavs, setpoints, time, seconds)
        estimate.watch_uavs(
            arena.rules, arena.around, sites, tally, conducts, uavs, time + seconds, seconds
        )
    worlds.steps[world] += 1


@subroutine
def _fail_if_due(failures: Floats, uavs: Records, time: float, stream: Ints) -> None:
    for due in range(len(failures)):
        if failures[due] <= time:
            if fail_one(uavs, uniform(stream)) >= 0:
                failures[due] = math.inf
            return


@subroutine
def _find_components(linked: Bools, components: Ints) -> None:
    for node in range(len(linked)):
        components[node] = node
        for other in range(node):
            if linked[node, other] and components[node] != components[other]:
                low = min(components[node], components[other])
                high = max(components[node], components[other])
                for member in range(node + 1):
                    if components[member] == high:
                        components[member] = low


@inlined
def _sense(arena: Arena, worlds: Worlds, world: int, network: Network, agv: Point) -> None:
    """Fill in `sensed`, but for the markers."""
    step, components = worlds.steps[world], worlds.components[world]
    for index in range(worlds.uavs.shape[1]):
        uav, own = worlds.uavs[world, index], worlds.sensed[world, index]
        worlds.sent[world, index] = own
        assign(own.position, jittered(as_point(uav.position), arena.pose_noise, network.stream))
        assign(own.velocity, as_point(uav.velocity))
        own.yaw, own.battery, own.marker_kind = uav.yaw, uav.battery, 0.0
        own.resting = worlds.setpoints[world, index].mode == Mode.OFF and not uav.damage
        if arena.channel.rounds_per_step:
            agv_step = max(network.news[0, index, AGV_NODE], 0)
            own.agv_age = (step - agv_step) * arena.step_time
            own.base_age = (step - max(network.news[0, index, BASE_NODE], 0)) * arena.step_time
            assign(own.agv, agv_position(arena.route, agv_step * arena.step_time))
        else:
            own.agv_age = 0.0 if components[index] == components[AGV_NODE] else math.inf
            own.base_age = 0.0 if components[index] == components[BASE_NODE] else math.inf
            assign(own.agv, agv)


@inlined
def _look(arena: Arena, worlds: Worlds, world: int, stream: Ints, found: Floats) -> None:
    """Show each UAV its nearest marker, and let it report every target that it sees."""
    uavs, nearest = worlds.uavs[world], math.inf
    for sighting in range(find_visible(arena.obstacles, arena.optics, uavs, found)):
        uav, row, distance = int(found[sighting, 0]), int(found[sighting, 1]), found[sighting, 2]
        own, conduct = worlds.sensed[world, uav], worlds.conducts[world, uav]
        if not own.marker_kind or distance < nearest:
            error = minus(as_point(own.position), as_point(uavs[uav].position))
            marker = along(point_in(arena.optics.markers, row, 0), error, 1.0)
            assign(own.marker, jittered(marker, arena.camera_noise * distance, stream))
            own.marker_kind, nearest = arena.marker_kinds[row], distance
        if arena.marker_kinds[row] > 0:
            variance = (arena.camera_noise * distance) ** 2 + arena.pose_noise**2
            conduct.weights[row] += 1 / distance**2
            conduct.variances[row] += variance / distance**4
            conduct.reported_at[row] = conduct.reported_at[row] or worlds.steps[world]


@inlined
def _score(arena: Arena, worlds: Worlds, world: int, news: Ints) -> None:
    uavs, tally, components = worlds.uavs[world], worlds.tallies[world], worlds.components[world]
    step, rules, time = worlds.steps[world], arena.rules, worlds.steps[world] * arena.step_time
    is_whole = has_agv = components[AGV_NODE] == components[BASE_NODE]
    for uav in range(len(uavs)):
        is_whole &= components[uav] == components[BASE_NODE] or uavs[uav].damage == Damage.FAILED
        heard = news[0, BASE_NODE, uav] if arena.channel.rounds_per_step else step
        estimate.take_reports(rules, tally, worlds.conducts[world, uav], heard)
    estimate.count_time(tally, worlds.conducts[world], is_whole, has_agv, arena.step_time)
    estimate.conclude(rules, tally, time, time >= arena.around.time_limit - ROUNDING)


@partial(kernel, nogil=True)
def advance(arena: Arena, worlds: Worlds, chosen: Ints, actions: Floats, found: Floats) -> None:
    """Do the tasks of the `chosen` worlds, all in this arena. `found` is for `find_visible`."""
    networks, has_radio = worlds.network, arena.channel.rounds_per_step > 0
    for world in chosen:
        task, uavs = worlds.tasks[world], worlds.uavs[world]
        if task == Task.NOTHING:
            continue
        network = Network(
            networks.anchors[world],
            networks.linked[world],
            networks.received[world],
            networks.news[world],
            networks.stream[world],
        )
        if task == Task.STEP:
            _fly_step(arena, worlds, world, actions[world])
        time = worlds.steps[world] * arena.step_time
        agv = agv_position(arena.route, time)
        link(arena.coverage, network, uavs, agv)
        _find_components(network.linked, worlds.components[world])
        if task == Task.STEP and has_radio:
            broadcast(arena.channel, network, worlds.steps[world] - 1)
        _sense(arena, worlds, world, network, agv)
        _look(arena, worlds, world, network.stream, found)
        if task == Task.STEP:
            _score(arena, worlds, world, network.news)
            _fail_if_due(worlds.failures[world], uavs, time, network.stream)
        sensed, features = worlds.sensed[world], worlds.features[world]
        others = worlds.sent[world] if has_radio else sensed
        heard = network.received if has_radio else network.linked
        for uav in range(len(uavs)):
            put_features(arena.around, uav, time, sensed, others, heard[uav], features[uav])
