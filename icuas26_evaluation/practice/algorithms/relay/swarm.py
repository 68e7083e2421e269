"""The algorithm: it plans once a second, and steers at every step.

A plan decides who flies (`shifts`), where each of those should be (`stations`), and the way there
(`roadmap`). A step turns the paths into velocities (`controller`).
"""

from collections import deque

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.algorithms.relay.controller import (
    FIRMWARE_LAG,
    UavController,
    UavPhase,
    avoid_collisions,
)
from icuas26_evaluation.practice.algorithms.relay.forecast import AgvForecast
from icuas26_evaluation.practice.algorithms.relay.roadmap import Roadmap, ShortestPaths
from icuas26_evaluation.practice.algorithms.relay.search import MarkerMap, WallCoverage
from icuas26_evaluation.practice.algorithms.relay.shifts import ShiftScheduler
from icuas26_evaluation.practice.algorithms.relay.stations import LOOKAHEAD, StationPlanner
from icuas26_evaluation.practice.interface import Action, Algorithm, Briefing, Observation

_PLAN_PERIOD = 1.0
_DONE_DELAY = 1.0
"""Seconds until the referee will have seen the last landing."""
_CHAIN_WINDOW, _RARE_PLANS = 120, 6
"""Enough UAVs fly for the longest chain that over `_RARE_PLANS` of the last plans needed."""
_SEARCHERS = 2
_IDLE_TURN = 1.0
"""Radians a plan, for a camera that has no wall to look at."""
_SEARCH_WINDOW, _LEAST_PROGRESS = 100, 0.04
"""The search ends when the last plans have covered less than this share of the walls."""


class Relay(Algorithm):
    """It knows a pad only from its marker, and the AGV's route only as far as it was driven."""

    control = "velocity"

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._roadmap = Roadmap(briefing)
        self._coverage, self._markers = WallCoverage(briefing, self._roadmap), MarkerMap()
        self._base = np.array([*briefing.base.centre, self._roadmap.floor + 0.25])
        self._shifts: ShiftScheduler | None = None
        self._planned_at, self._busy_at = -_PLAN_PERIOD, 0.0
        self._agv_before: Floats | None = None
        self._chain_lengths = deque([0] * _CHAIN_WINDOW, maxlen=_CHAIN_WINDOW)
        self._forecast = AgvForecast(LOOKAHEAD)
        self._unseen_shares = deque([np.inf], maxlen=_SEARCH_WINDOW)
        self._searching = True
        self._anchors = np.empty((0, 3))
        """The base, and the resting UAVs that are connected to it."""
        self._layers: list[Bools] = []
        """The nodes that are one link from an anchor, then those at two links, and so on."""

    def act(self, observation: Observation) -> Action:
        time, positions = float(observation.time), observation.positions
        if self._shifts is None:
            self._shifts = ShiftScheduler(self.briefing, self._roadmap, self._markers, positions)
        self._markers.add_sightings(observation)
        reports = []
        if time >= self._planned_at + _PLAN_PERIOD - 1e-6:
            self._planned_at = time
            self._plan(observation, self._shifts)
            reports = self._markers.new_reports()
        self._agv_before = observation.agv

        ahead = positions + observation.velocities * (FIRMWARE_LAG, FIRMWARE_LAG, 0)
        commands = np.zeros((len(positions), 4))
        for uav, controller in enumerate(self._shifts.controllers):
            if controller.flying:
                commands[uav, :3] = controller.velocity(ahead[uav], observation.resting[uav])
                commands[uav, 3] = controller.yaw
        avoid_collisions(self._shifts.controllers, self._roadmap, ahead, commands[:, :3])
        if not (self._shifts.ending and observation.resting.all()):
            self._busy_at = time
        return Action(commands, reports, done=time > self._busy_at + _DONE_DELAY)

    def _plan(self, observation: Observation, shifts: ShiftScheduler) -> None:
        """Turn the cameras, launch and land UAVs, and give each that flies a goal and a path."""
        controllers, roadmap = shifts.controllers, self._roadmap
        self._turn_cameras(observation, controllers)
        needed = max(sorted(self._chain_lengths)[-_RARE_PLANS - 1], 1)
        spares = _SEARCHERS if self._searching else int(self.briefing.has_agv)
        shifts.update(observation, needed, spares)

        points = np.vstack([observation.positions, observation.agv, self._base])
        links, base = self.briefing.links(points), len(points) - 1
        resting = [uav for uav, controller in enumerate(controllers) if not controller.flying]
        self._set_anchors(points[_connected(links, base, through=resting)])
        flying = [uav for uav, controller in enumerate(controllers) if controller.flying]
        paths = self._paths(flying, points, links)
        goals = {
            uav: roadmap.nearest(controllers[uav].site.approach)
            for uav in flying
            if controllers[uav].inbound
        }
        goals |= self._stations({uav: paths[uav].costs for uav in shifts.on_duty}, observation.agv)
        for uav, node in goals.items():
            controllers[uav].path = list(roadmap.nodes[paths[uav].to(node)])

    def _turn_cameras(self, observation: Observation, controllers: list[UavController]) -> None:
        for uav, controller in enumerate(controllers):
            if controller.phase is UavPhase.CRUISING:
                yaw = self._coverage.look(observation.positions[uav], observation.yaws[uav])
                controller.yaw = observation.yaws[uav] + _IDLE_TURN if yaw is None else yaw
        self._unseen_shares.append(unseen := self._coverage.unseen_share)
        self._searching &= unseen > 0 and self._unseen_shares[0] - unseen >= _LEAST_PROGRESS

    def _set_anchors(self, anchors: Floats) -> None:
        if np.array_equal(anchors, self._anchors):
            return
        roadmap, raised = self._roadmap, np.maximum(anchors, (-np.inf, -np.inf, self._base[2]))
        layer = reached = np.any([roadmap.cover(anchor) for anchor in raised], axis=0)
        self._anchors, self._layers = anchors, [layer]
        while (layer := roadmap.linked[layer & ~roadmap.over_base].any(axis=0) & ~reached).any():
            self._layers.append(layer)
            reached = reached | layer

    def _paths(self, flying: list[int], points: Floats, links: Bools) -> dict[int, ShortestPaths]:
        """Each flying UAV prefers the ways on which the rest of the swarm keeps it connected."""
        roadmap, base = self._roadmap, len(points) - 1
        covers = {uav: roadmap.linked[roadmap.nearest(points[uav])] for uav in flying}
        paths = {}
        for uav in flying:
            others = _connected(links, base, [other for other in range(base) if other != uav])
            covered = [self._layers[0], *(covers[other] for other in others if other in covers)]
            paths[uav] = roadmap.paths_from(points[uav], np.any(covered, axis=0))
        return paths

    def _stations(self, costs: dict[int, Floats], agv: Floats) -> dict[int, int]:
        """A node for each UAV on duty: first the chain, then a backup, then the searchers."""
        moved = agv - (agv if self._agv_before is None else self._agv_before)
        ahead = self._forecast.positions(self._planned_at, agv, moved / self.briefing.step_time)
        sights = np.zeros((len(ahead), len(self._roadmap.nodes)), dtype=bool)
        anchored = np.ones(len(ahead), dtype=bool)
        if self.briefing.has_agv:
            sights = np.array([self._roadmap.cover(point) for point in ahead])
            links = self.briefing.links(np.vstack([ahead, self._anchors]))
            anchored = links[: len(ahead), len(ahead) :].any(axis=1)
        stations = StationPlanner(self._roadmap, costs, self._layers, sights)
        self._chain_lengths.append(0 if anchored[:2].all() else stations.form_chain())
        if stations.idle and (gaps := stations.gaps(anchored)).any():
            stations.assign_backup(gaps)
        while stations.idle:
            if not (self._searching and stations.assign_searcher(self._coverage)):
                stations.assign_backup(stations.gaps(anchored))
        return stations.by_uav


def _connected(links: Bools, start: int, through: list[int]) -> list[int]:
    """`start`, and those of `through` that are connected to it by way of each other."""
    table, reached = links.tolist(), [start]
    for node in reached:
        reached += [other for other in through if table[node][other] and other not in reached]
    return reached
