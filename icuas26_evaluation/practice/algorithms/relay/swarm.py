"""The algorithm: it plans once a second, and steers at every step."""

from collections import deque

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.algorithms.relay.forecast import Forecast
from icuas26_evaluation.practice.algorithms.relay.pilot import Leg, give_way
from icuas26_evaluation.practice.algorithms.relay.roadmap import Roadmap, Routes
from icuas26_evaluation.practice.algorithms.relay.roster import Roster
from icuas26_evaluation.practice.algorithms.relay.search import Finds, Walls
from icuas26_evaluation.practice.algorithms.relay.stations import FORESIGHT, Stations
from icuas26_evaluation.practice.interface import Action, Algorithm, Briefing, Observation

_PLAN_PERIOD = 1.0
_SETTLING = 1.0
"""Seconds until the referee will have seen the last landing."""
_MEMORY = 120
_RARE = 6
"""The swarm is staffed for the longest chain that more than `_RARE` of the last `_MEMORY` plans needed."""
_SEARCHERS = 2
_IDLE_TURN = 1.0
"""Radians a plan, for a camera that has no wall to look at."""
_PATIENCE = 100
"""The search ends when this many plans have ticked off less than `_PROGRESS` of the walls."""
_PROGRESS = 0.04


class Relay(Algorithm):
    """It knows a pad only from its marker, and the AGV's route only as far as it has been driven."""

    control = "velocity"

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._roadmap = Roadmap(briefing)
        self._walls, self._finds = Walls(briefing, self._roadmap), Finds()
        self._base = np.array([*briefing.base.centre, self._roadmap.floor + 0.25])
        self._roster: Roster | None = None
        self._planned_at, self._busy_at = -_PLAN_PERIOD, 0.0
        self._agv_before: Floats | None = None
        self._chain_lengths = deque([0] * _MEMORY, maxlen=_MEMORY)
        self._forecast = Forecast(FORESIGHT)
        self._unseen_shares = deque([np.inf], maxlen=_PATIENCE)
        self._searching = True
        self._anchors: tuple[bytes, list[Bools]] = (b"", [])

    def act(self, observation: Observation) -> Action:
        roster = self._roster = self._roster or Roster(self.briefing, self._roadmap, self._finds, observation.positions)
        self._finds.add(observation)
        reports = []
        if observation.time >= self._planned_at + _PLAN_PERIOD - 1e-6:
            self._planned_at = float(observation.time)
            self._plan(observation, roster)
            reports = self._finds.news()
        self._agv_before = observation.agv

        commands = np.zeros((len(roster.pilots), 4))
        for uav, pilot in enumerate(roster.pilots):
            if pilot.leg is not Leg.RESTING:
                commands[uav, :3] = pilot.velocity(observation.positions[uav], bool(observation.resting[uav]))
                commands[uav, 3] = pilot.yaw
        give_way(roster.pilots, self._roadmap, observation.positions, commands[:, :3])
        if not (roster.ending and observation.resting.all()):
            self._busy_at = float(observation.time)
        return Action(commands, reports, done=float(observation.time) > self._busy_at + _SETTLING)

    def _plan(self, observation: Observation, roster: Roster) -> None:
        self._look(observation, roster)
        needed = max(sorted(self._chain_lengths)[-_RARE - 1], 1)
        roster.update(observation, needed, spares=_SEARCHERS if self._searching else int(self.briefing.has_agv))
        drift = observation.agv - (observation.agv if self._agv_before is None else self._agv_before)
        ahead = self._forecast.positions(self._planned_at, observation.agv, drift / self.briefing.step_time)

        resting = [uav for uav, pilot in enumerate(roster.pilots) if pilot.leg is Leg.RESTING]
        points = np.vstack([observation.positions, observation.agv, self._base])
        links = self.briefing.links(points)
        anchors = _reached(links, [*resting, len(points) - 1])
        layers = self._layers(points[anchors])
        routes = self._routes(roster, points, links, layers[0])
        goals = {uav: self._roadmap.nearest(each.berth.gate) for uav, each in enumerate(roster.pilots) if each.inbound}
        goals |= self._post({uav: routes[uav].costs for uav in roster.on_duty}, ahead, points[anchors], layers)
        for uav, node in goals.items():
            roster.pilots[uav].path = list(self._roadmap.nodes[routes[uav].to(node)])

    def _look(self, observation: Observation, roster: Roster) -> None:
        for uav, pilot in enumerate(roster.pilots):
            if pilot.leg is Leg.CRUISING:
                yaw = self._walls.look(observation.positions[uav], observation.yaws[uav])
                pilot.yaw = observation.yaws[uav] + _IDLE_TURN if yaw is None else yaw
        self._unseen_shares.append(self._walls.unseen_share)
        progress = self._unseen_shares[0] - self._unseen_shares[-1]
        self._searching &= progress >= _PROGRESS and self._walls.unseen_share > 0

    def _layers(self, anchors: Floats) -> list[Bools]:
        """The nodes that are one link from the base or from a resting UAV, then those at two links, and so on."""
        if self._anchors[0] != anchors.tobytes():
            lifted = np.maximum(anchors, (-np.inf, -np.inf, self._base[2]))
            reached = np.any([self._roadmap.cover(anchor) for anchor in lifted], axis=0)
            layers = [reached]
            while (layer := self._roadmap.linked[layers[-1] & ~self._roadmap.over_base].any(axis=0) & ~reached).any():
                layers.append(layer)
                reached = reached | layer
            self._anchors = anchors.tobytes(), layers
        return self._anchors[1]

    def _routes(self, roster: Roster, points: Floats, links: Bools, anchored: Bools) -> dict[int, Routes]:
        """Each flying UAV prefers the ways on which the rest of the swarm keeps it connected."""
        flying = [uav for uav, pilot in enumerate(roster.pilots) if pilot.leg is not Leg.RESTING]
        covers = {uav: self._roadmap.linked[self._roadmap.nearest(points[uav])] for uav in flying}
        routes = {}
        for uav in flying:
            others = _reached(links, [each for each in range(len(points)) if each != uav])
            covered = np.any([anchored, *(covers[each] for each in others if each in covers)], axis=0)
            routes[uav] = self._roadmap.routes(points[uav], covered)
        return routes

    def _post(self, costs: dict[int, Floats], ahead: Floats, anchors: Floats, layers: list[Bools]) -> dict[int, int]:
        """A node for each UAV on duty. `ahead` is where the AGV will be."""
        sights = np.zeros((len(ahead), len(self._roadmap.nodes)), dtype=bool)
        linked_anyway = np.ones(len(ahead), dtype=bool)
        if self.briefing.has_agv:
            sights = np.array([self._roadmap.cover(point) for point in ahead])
            linked_anyway = self.briefing.links(np.vstack([ahead, anchors]))[: len(ahead), len(ahead) :].any(axis=1)
        stations = Stations(self._roadmap, costs, layers, sights)
        self._chain_lengths.append(0 if linked_anyway[:2].all() else stations.form_chain())
        if stations.idle and (gaps := stations.gaps(linked_anyway)).any():
            stations.post_backup(gaps)
        while stations.idle:
            if not (self._searching and stations.post_searcher(self._walls)):
                stations.post_backup(stations.gaps(linked_anyway))
        return stations.by_uav


def _reached(links: Bools, members: list[int]) -> list[int]:
    """Those of the members that are connected, through each other, to the last of them."""
    table, reached = links.tolist(), [members[-1]]
    for node in reached:
        reached += [other for other in members if table[node][other] and other not in reached]
    return reached
