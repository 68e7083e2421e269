"""A chain of relays from the base to the AGV, planned once a second on a roadmap.

A plan decides who flies (`shifts`), where each of those should be (`stations`), and the way there.
The chain is a shortest path, in links, through the nodes that can see each other. The Hungarian
method gives its nodes to UAVs, and the other UAVs back it up or search the walls (`search`).

No UAV gets a goal that would cut another off. Where there is a radio, the algorithm runs at the
base. A UAV that is cut off all the same waits at its last goal, so the chain fetches it before it
goes back to the AGV. One that stays silent within reach has failed. A silent AGV is searched for.
"""

import math
from collections import Counter, deque
from itertools import compress, count

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.algorithms.flying import (
    PERIOD,
    STEPS_TO_LOCATE_HOME,
    Phase,
    Traffic,
    base_anchor,
)
from icuas26_evaluation.practice.algorithms.markers import MarkerMap
from icuas26_evaluation.practice.algorithms.relay.forecast import AgvForecast
from icuas26_evaluation.practice.algorithms.relay.links import NodeLinks
from icuas26_evaluation.practice.algorithms.relay.search import WallCoverage
from icuas26_evaluation.practice.algorithms.relay.shifts import ShiftScheduler
from icuas26_evaluation.practice.algorithms.relay.stations import LOOKAHEAD, StationPlanner
from icuas26_evaluation.practice.interface import Action, Algorithm, Briefing, Observation
from icuas26_evaluation.practice.planning import Roadmap, ShortestPaths

_DONE_DELAY = 1.0
"""Seconds until the referee will have seen the last landing."""
_CHAIN_WINDOW, _RARE_PLANS = 120, 6
"""Enough UAVs fly for the longest chain that over `_RARE_PLANS` of the last plans needed."""
_GROWTH_PLANS = 20
_COST_OUT_OF_COVER = 6.0
_COST_OF_AGV_DISTANCE = 2.0
"""For each metre from the end of the chain, since the AGV may turn at any time."""
_IDLE_TURN = 1.0
"""Radians a plan, for a camera that has no wall to look at."""
_SEARCH_WINDOW, _LEAST_PROGRESS = 100, 0.04
"""The search ends when the last plans have covered less than this share of the walls."""
_SETTLED_PLANS = 5
_SILENT_AFTER = 2.5
_UNANSWERED_PLANS = 5
"""A silent UAV that should have been heard in so many plans is given up."""


class Relay(Algorithm):
    """It knows a pad only from its marker, and the AGV's route only as far as it was driven."""

    searchers = 2
    """How many UAVs fly beyond those of the chain, while there are walls to search."""
    pads = True
    """Whether UAVs rest on pads."""
    fetch = True
    """Whether the chain goes to a UAV that is cut off."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._roadmap = Roadmap(briefing)
        self._links = NodeLinks(briefing, self._roadmap)
        self._coverage, self._markers = WallCoverage(briefing, self._roadmap), MarkerMap()
        known_pads = self._markers if self.pads else MarkerMap()
        self._shifts = ShiftScheduler(briefing, self._roadmap, known_pads)
        self._base = base_anchor(briefing, self._roadmap)
        self._steps, self._planned_at, self._busy_at = 0, -PERIOD, 0.0
        self._chains: deque[list[int]] = deque([[]] * _CHAIN_WINDOW, maxlen=_CHAIN_WINDOW)
        self._forecast = AgvForecast(LOOKAHEAD)
        self._unseen_shares = deque([np.inf], maxlen=_SEARCH_WINDOW)
        self._searching, self._growing = True, False
        self._unanswered: Counter[int] = Counter()
        self._sent_goals: deque[Floats] = deque(maxlen=math.ceil(_SILENT_AFTER / PERIOD) + 2)
        self._swept = np.zeros(len(self._roadmap.nodes), dtype=bool)
        """The nodes at which the AGV was not found since it fell silent."""
        self._anchors = np.empty((0, 3))
        """The base, and the resting UAVs that are connected to it."""
        self._layers: list[Bools] = []
        """The nodes that are one link from an anchor, then those at two links, and so on."""

    def act(self, observation: Observation) -> Action:
        time, positions, ages = float(observation.time), observation.positions, observation.ages
        shifts, reports = self._shifts, []
        for seen in observation.sightings:
            self._markers.add(seen, positions[seen.uav])
        self._forecast.add(time - ages[-1], observation.agv)
        self._steps += 1
        if self._steps <= STEPS_TO_LOCATE_HOME:
            for controller, position in zip(shifts.controllers, positions, strict=True):
                controller.locate_home(position)
        elif time >= self._planned_at + PERIOD - 1e-6:
            self._planned_at = time
            self._note_silences(ages[:-1])
            self._plan(observation)
            self._steer(observation)
            reports = self._markers.new_reports()
        if not shifts.ending or self._flying():
            self._busy_at = time
        commands = [(*controller.goal, controller.yaw) for controller in shifts.controllers]
        return Action(commands, reports, done=time > self._busy_at + _DONE_DELAY)

    def _note_silences(self, ages: Floats) -> None:
        """A UAV that falls silent makes for the goal that it had when it was last heard."""
        shifts, silent = self._shifts, set(np.flatnonzero(ages > _SILENT_AFTER).tolist())
        for uav in silent - shifts.silent:
            if (controller := shifts.controllers[uav]).phase is Phase.CRUISING:
                plans_ago = min(math.ceil(ages[uav] / PERIOD), len(self._sent_goals))
                x, y, _ = self._sent_goals[-plans_ago][uav]
                controller.goal = np.array([x, y, controller.goal[2]])
        shifts.silent = silent

    def _flying(self) -> list[int]:
        working = {*range(self.briefing.uav_count)} - self._shifts.failed
        return [uav for uav in sorted(working) if self._shifts.controllers[uav].flying]

    def _steer(self, observation: Observation) -> None:
        controllers, flying = self._shifts.controllers, self._flying()
        places = observation.positions[:, :2]
        goals = np.array([controller.goal for controller in controllers])
        cruising = np.array([controller.phase is Phase.CRUISING for controller in controllers])
        for uav in set(flying) - self._shifts.silent:
            controller, others = controllers[uav], [other for other in flying if other != uav]
            position, velocity = observation.positions[uav], observation.velocities[uav]
            traffic = Traffic(places[others], goals[others, :2], cruising[others])
            controller.take_off_or_land(position, velocity, observation.resting[uav], traffic)
            if controller.phase is Phase.CRUISING:
                age = observation.ages[uav]
                choices = controller.waypoints(controller.ahead(position, age))
                if self._shifts.seconds_to_spare(uav) > 0:
                    rest = np.delete(goals, [uav, *self._shifts.failed], axis=0)
                    choices = self._keeping_links(choices, goals[uav], rest)
                controller.cruise(position, velocity, age, choices, traffic)
            goals[uav], cruising[uav] = controller.goal, controller.phase is Phase.CRUISING
        self._sent_goals.append(goals)

    def _keeping_links(self, choices: Floats, goal: Floats, others: Floats) -> Floats:
        """Those at which no fewer are connected than at `goal`, with the `others` at theirs."""
        places = np.vstack([choices, goal])
        places[:, 2] = goal[2]
        points = self._raised(np.vstack([others, self._base, places]))
        links, base = _neighbours(self._links.among(points)), len(others)
        reached = [
            len(_connected(links, base, {*range(base), place}))
            for place in range(base + 1, len(links))
        ]
        kept: Floats = choices[[size >= reached[-1] for size in reached[:-1]]]
        return kept

    def _plan(self, observation: Observation) -> None:
        """Turn the cameras, launch and land UAVs, and give each that flies a goal and a path."""
        shifts, controllers, roadmap = self._shifts, self._shifts.controllers, self._roadmap
        self._turn_cameras(observation)
        lengths = [len(chain) for chain in self._chains]
        needed = max(sorted(lengths)[-_RARE_PLANS - 1], lengths[-1], 1)
        spares = self.searchers if self._searching else int(self.briefing.has_agv)
        # A chain that grows will be longer still by the time that a new UAV gets to its end.
        self._growing = max(lengths[-_GROWTH_PLANS:]) > max(lengths[:-_GROWTH_PLANS])
        if self._growing:
            spares = max(spares, lengths[-1] // 2 + 2)
        shifts.update(observation, needed, spares)

        points = np.vstack([observation.positions, observation.agv, self._base])
        for uav in self._flying():
            points[uav] = controllers[uav].ahead(points[uav], observation.ages[uav])
        links, base = _neighbours(self.briefing.links(points)), len(points) - 1
        heard = [uav for uav in range(len(controllers)) if uav not in shifts.silent]
        resting = [uav for uav in heard if not (controllers[uav].flying or uav in shifts.posted)]
        self._set_anchors(points[_connected(links, base, through={*resting})])
        paths = self._paths(heard, resting, points, links)
        lost = self._lost(points, observation.positions, [*heard, base])
        stations = self._stations(observation, paths, lost)
        for uav, found in paths.items():
            site = roadmap.nearest(controllers[uav].site.route[0])
            if uav in stations or controllers[uav].inbound:
                controllers[uav].path = roadmap.nodes[found.to(stations.get(uav, site))]

    def _lost(self, points: Floats, last_heard: Floats, listeners: list[int]) -> Floats:
        """Where the silent UAVs wait, the nearest to the base first."""
        silent = self._shifts.silent
        links = self._links.among(self._raised(np.vstack([points, last_heard])))
        reached = links[listeners].any(axis=0)
        # Its last goal may not have got through, so it may be at either place.
        in_reach = reached[: len(last_heard)] & reached[len(points) :]
        self._unanswered = Counter({uav: self._unanswered[uav] + in_reach[uav] for uav in silent})
        self._shifts.failed = {uav for uav in silent if self._unanswered[uav] >= _UNANSWERED_PLANS}
        lost = points[sorted(silent - self._shifts.failed) if self.fetch else []]
        nearest_first: Floats = lost[self._roadmap.ways_home(lost).argsort()]
        return nearest_first

    def _turn_cameras(self, observation: Observation) -> None:
        for uav, controller in enumerate(self._shifts.controllers):
            if controller.phase is Phase.CRUISING:
                yaw = self._coverage.look(observation.positions[uav], observation.yaws[uav])
                controller.yaw = observation.yaws[uav] + _IDLE_TURN if yaw is None else yaw
        self._unseen_shares.append(unseen := self._coverage.unseen_share)
        self._searching &= unseen > 0 and self._unseen_shares[0] - unseen >= _LEAST_PROGRESS

    def _set_anchors(self, anchors: Floats) -> None:
        if anchors.shape == self._anchors.shape and np.allclose(anchors, self._anchors, atol=0.3):
            return
        links, raised = self._links, self._raised(anchors)
        layer = reached = np.any([links.cover(anchor) for anchor in raised], axis=0)
        self._anchors, self._layers = anchors, [layer]
        while (layer := links.table[layer & ~links.over_base].any(axis=0) & ~reached).any():
            self._layers.append(layer)
            reached = reached | layer

    def _raised(self, points: Floats) -> Floats:
        """To the height from which the referee links those on the ground."""
        raised: Floats = np.maximum(points, (-np.inf, -np.inf, self._base[2]))
        return raised

    def _paths(
        self, heard: list[int], resting: list[int], points: Floats, links: list[set[int]]
    ) -> dict[int, ShortestPaths]:
        """Each UAV prefers the ways on which the rest of the swarm keeps it connected."""
        roadmap, base, out = self._roadmap, len(points) - 1, sorted({*heard} - {*resting})
        covers = {uav: self._links.table[roadmap.nearest(points[uav])] for uav in out}
        paths = {}
        for uav in out:
            others = _connected(links, base, {*heard} - {uav})
            covered = [self._layers[0], *(covers[other] for other in others if other in covers)]
            weights = np.where(np.any(covered, axis=0), 1.0, _COST_OUT_OF_COVER)
            paths[uav] = roadmap.paths_from(points[uav], weights)
        return paths

    def _agv_ahead(self, observation: Observation) -> Floats:
        """For each `LOOKAHEAD`.

        A silent AGV is sought as far away as it can have driven, where no UAV would have heard it,
        and first in the direction that it had.
        """
        roadmap, age = self._roadmap, observation.ages[-1]
        ahead = self._forecast.positions(age)
        self._swept &= age > _SILENT_AFTER
        if age > _SILENT_AFTER:
            for uav in self._shifts.on_duty:
                self._swept |= self._links.table[roadmap.nearest(observation.positions[uav])]
            driven = roadmap.paths_from(observation.agv).costs
            costs = np.abs(driven - age * self.briefing.simulator.agv_speed)
            costs += np.sqrt(roadmap.squared_distances(ahead[0])) / 2
            ahead[:, :2] = roadmap.nodes[np.lexsort([costs, self._swept])[0], :2]
        return ahead

    def _stations(
        self, observation: Observation, paths: dict[int, ShortestPaths], lost: Floats
    ) -> dict[int, int]:
        """A node for each UAV on duty: first the chain, then a backup, then the searchers."""
        shifts, roadmap = self._shifts, self._roadmap
        ahead = self._agv_ahead(observation)
        if len(lost):
            ahead[:] = lost[0]
        sights = np.zeros((len(ahead), len(roadmap.nodes)), dtype=bool)
        anchored = np.ones(len(ahead), dtype=bool)
        if self.briefing.has_agv or len(lost):
            sights = np.array([self._links.cover(point) for point in ahead])
            links = self.briefing.links(np.vstack([ahead, self._anchors]))
            anchored = links[: len(ahead), len(ahead) :].any(axis=1)
        costs = {uav: paths[uav].costs for uav in shifts.on_duty}
        stations = StationPlanner(roadmap, self._links, costs, self._layers, sights)
        end_costs = _COST_OF_AGV_DISTANCE * np.sqrt(roadmap.squared_distances(ahead[0]))
        chain = [] if anchored[:2].all() else stations.form_chain(list(shifts.pads), end_costs)
        self._chains.append(chain)
        if stations.idle and ((gaps := stations.gaps(anchored)).any() or chain):
            stations.assign_backup(gaps, end_costs)
        may_search = self._searching and not self._growing
        while stations.idle:
            if not (may_search and stations.assign_searcher(self._coverage)):
                stations.assign_backup(stations.gaps(anchored), end_costs)
        for uav, node in stations.by_uav.items():
            settled = all(node in self._chains[-1 - plan][:-1] for plan in range(_SETTLED_PLANS))
            shifts.post(uav, node, settled=settled)
        return stations.by_uav


def _neighbours(table: Bools) -> list[set[int]]:
    return [set(compress(count(), row)) for row in table.tolist()]


def _connected(links: list[set[int]], start: int, through: set[int]) -> list[int]:
    """`start`, and those of `through` that are connected to it by way of each other."""
    reached, left = [start], through.copy()
    for node in reached:
        found = links[node] & left
        reached += sorted(found)
        left -= found
    return reached
