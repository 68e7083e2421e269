"""A gradient controller on the algebraic connectivity, with battery rotation.

After Sabattini, Chopra and Secchi, "Decentralized connectivity maintenance for cooperative control
of mobile robotic systems" (IJRR, 2013). Each UAV adds a term that raises the Laplacian's second
eigenvalue λ to a bounded term for its task. Here the task is to take an even share of the shortest
path from the base to the AGV. These things differ from the paper:

- A link's weight falls to zero at the radio's range, and as its line of sight nears a wall. That is
  the idea of Robuffo Giordano, Franchi, Secchi and Bülthoff (IJRR, 2013).
- The energy is -log(λ), and not coth(λ - ε), because a long chain's λ is small at best.
- The UAVs pass on each other's positions, and each works out the eigenvector for itself. The paper
  estimates it by power iteration, which takes many rounds of messages.
- The sum is a goal for the next second, and not a velocity. The graph is that of the UAVs' goals.

The AGV waits for nobody and the pull is bounded, so the paper's guarantee does not hold here.
"""

import math

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.algorithms.fiedler.gossip import FORGOTTEN_AFTER, Gossip, State
from icuas26_evaluation.practice.algorithms.fiedler.gradient import connectivity_gradient
from icuas26_evaluation.practice.algorithms.flying import (
    NEAR_BASE,
    PERIOD,
    RESERVE,
    STEPS_TO_LOCATE_HOME,
    Phase,
    Traffic,
    UavController,
    base_anchor,
    lanes,
    seconds_home,
    seconds_of_battery,
)
from icuas26_evaluation.practice.algorithms.markers import MarkerMap
from icuas26_evaluation.practice.interface import Briefing, UavAction, UavAlgorithm, UavObservation
from icuas26_evaluation.practice.planning import Roadmap
from icuas26_evaluation.practice.planning.roadmap import WALL_MARGIN
from icuas26_evaluation.practice.simulation.batteries import CHARGED

_LONGEST_PULL = 2.0
_SMOOTHING = 0.3
"""The share of the pull that is renewed at each goal. With all of it, the chain would swing."""
_LAST_GAP = 0.4
"""From the last UAV to the AGV, as a share of the other gaps."""
_NEAR = 2.5
"""A UAV makes straight for a place that is so near, if the way is clear."""
_TURN = 1.2
"""Radians by which the camera's goal leads it, so that it keeps turning."""
_roadmaps: dict[object, Roadmap] = {}


class Fiedler(UavAlgorithm):
    """It reports the markers that it happens to see, and uses no pad."""

    gain = 0.2
    """Of the connectivity term, in square metres for each node of the graph."""
    margin = 0.8
    """A link weighs less once its line of sight is nearer to a wall than this."""
    spacing = 0.6
    """One UAV flies for each such share of the range on the AGV's longest way so far."""
    rotation = 30.0
    """A UAV is relieved early by one whose battery is this many points fuller."""

    def __init__(self, briefing: Briefing, uav: int) -> None:
        super().__init__(briefing, uav)
        if min(self.margin, self.spacing) <= 0:
            raise ValueError("the parameters margin and spacing must be positive")
        self._roadmap, self._markers = _shared_roadmap(briefing), MarkerMap()
        self._controller = UavController(briefing, self._roadmap, uav)
        self._gossip, self._lanes = Gossip(briefing.uav_count), lanes(briefing, self._roadmap)
        self._base = base_anchor(briefing, self._roadmap)
        self._steps, self._state = 0, 0
        self._farthest, self._pull = 0.0, np.zeros(3)
        self._recharged = self._ending = False

    def act(self, observation: UavObservation) -> UavAction:
        briefing, controller, gossip = self.briefing, self._controller, self._gossip
        gossip.merge(observation.neighbours.messages, briefing.step_time)
        self._tell(observation)
        for seen in observation.sightings:
            self._markers.add(seen, observation.position)
        self._steps, reports = self._steps + 1, []
        if self._steps <= STEPS_TO_LOCATE_HOME:
            controller.locate_home(observation.position)
        elif (self._steps - self.uav) % math.ceil(PERIOD / briefing.step_time) == 0:  # in turn
            if controller.flying:
                self._steer(observation)
            self._rotate(observation)
            self._state = self._own_state()
            self._tell(observation)
            reports = self._markers.new_reports()
        done = self._ending and not gossip.are(State.FLYING).any()
        return UavAction((*controller.goal, controller.yaw), gossip.rows.tobytes(), reports, done)

    def _steer(self, observation: UavObservation) -> None:
        """A UAV that has lost the base flies towards it."""
        controller, position, roadmap = self._controller, observation.position, self._roadmap
        others = self._gossip.are(State.FLYING)
        others[self.uav] = False
        rows, cruising = self._gossip.rows[others], self._gossip.are(State.CRUISING)[others]
        traffic = Traffic(rows["position"].astype(float), rows["goal"].astype(float), cruising)
        controller.take_off_or_land(position, observation.velocity, observation.resting, traffic)
        if controller.phase is not Phase.CRUISING:
            return
        start = controller.ahead(position)
        if controller.inbound or observation.base_age > FORGOTTEN_AFTER:
            controller.path = roadmap.nodes[roadmap.from_base.to(roadmap.nearest(start))[::-1]]
            choices = controller.waypoints(start)
        else:
            choices = self._task_and_connectivity(observation.agv, start)
        controller.cruise(position, observation.velocity, 0.0, choices, traffic)
        controller.yaw = observation.yaw + _TURN

    def _task_and_connectivity(self, agv: Floats, start: Floats) -> Floats:
        """Goals, the best first: the next waypoints plus the pull, and then the waypoints alone."""
        roadmap, field, area = self._roadmap, self._roadmap.field, self._roadmap.area
        on_duty = self._gossip.are(State.ON_DUTY)
        points = np.column_stack([self._gossip.rows["position"], self._lanes])[on_duty]
        own = int(on_duty[: self.uav].sum())

        rank = roadmap.ways_home(points).argsort(kind="stable").tolist().index(own) + 1
        way = roadmap.from_base.to(roadmap.nearest(agv))
        metres = roadmap.from_base.costs[way]
        wanted = metres[-1] * rank / (len(points) + _LAST_GAP)
        place = roadmap.nodes[way[np.abs(metres - wanted).argmin()]]
        is_near = math.dist(start[:2], place[:2]) < _NEAR
        is_near = is_near and field.sight(start, place, 1.0).margins[0] > WALL_MARGIN
        self._controller.path = place[None] if is_near else roadmap.path(start, place)
        waypoints = self._controller.waypoints(start)

        # A gradient at the UAVs' positions would lag, and the chain would swing.
        goals = np.column_stack([self._gossip.rows["goal"], self._lanes])[on_duty]
        nodes = np.vstack([goals, self._base, agv])
        _, gradient = connectivity_gradient(nodes, field, self.briefing.comm_range, self.margin)
        pull = self.gain * len(nodes) * gradient[own] * (1, 1, 0)
        pull /= max(math.hypot(*pull) / _LONGEST_PULL, 1.0)
        self._pull += _SMOOTHING * (pull - self._pull)

        low = area.x_min + WALL_MARGIN, area.y_min + WALL_MARGIN, 0
        high = area.x_max - WALL_MARGIN, area.y_max - WALL_MARGIN, 0
        pulled = np.vstack([waypoints + self._pull, waypoints + self._pull / 2]).clip(low, high)
        return np.vstack([pulled[field.nearest(pulled)[0] > WALL_MARGIN], waypoints])

    def _rotate(self, observation: UavObservation) -> None:
        """The fullest in the base relieves the emptiest on duty. A second low battery ends it."""
        briefing, controller, gossip = self.briefing, self._controller, self._gossip
        left = seconds_of_battery(briefing, np.array([observation.battery])).item()
        own_way, agv_way = self._roadmap.ways_home([observation.position, observation.agv])
        trip, longest_trip = seconds_home(briefing, np.array([own_way, max(own_way, agv_way)]))
        self._farthest = max(self._farthest, agv_way)
        needed = max(math.ceil(self._farthest / (self.spacing * briefing.comm_range)), 1)
        on_duty, batteries = gossip.are(State.ON_DUTY), gossip.rows["battery"]
        first_batteries = np.where(on_duty & ~gossip.are(State.RECHARGED), batteries, np.inf)
        is_late = bool(observation.time + trip > briefing.time_limit)
        self._ending |= is_late or bool(gossip.are(State.ENDING).any())
        if not controller.flying:
            fullest = (batteries * (gossip.heard() & ~gossip.are(State.FLYING))).argmax()
            relieves = observation.battery > first_batteries.min() + self.rotation
            is_fit = left > 2 * longest_trip and not self._ending
            if is_fit and fullest == self.uav and on_duty.sum() < needed + relieves:
                controller.take_off()
        elif controller.inbound:
            # The base would charge it a second time, so it lands with the last.
            offsets = gossip.rows["position"][gossip.are(State.FLYING)] - self._base[:2]
            is_last = np.abs(offsets).max(initial=0) < NEAR_BASE
            controller.holding &= not is_last and left > RESERVE / 2
        elif controller.phase is Phase.CRUISING:
            is_relieved = on_duty.sum() > needed and first_batteries.argmin() == self.uav
            is_relieved &= first_batteries[self.uav] < CHARGED - self.rotation
            is_low = left < (longest_trip if self._recharged else trip)
            if self._ending or is_relieved or is_low:
                self._ending |= self._recharged
                controller.inbound, controller.holding = True, self._recharged
                self._recharged = True

    def _own_state(self) -> int:
        controller = self._controller
        facts = {
            State.FLYING: controller.flying,
            State.CRUISING: controller.phase is Phase.CRUISING,
            State.ON_DUTY: controller.flying and not controller.inbound,
            State.RECHARGED: self._recharged,
            State.ENDING: self._ending,
        }
        return sum(state for state, holds in facts.items() if holds)

    def _tell(self, observation: UavObservation) -> None:
        position, goal = observation.position[:2], self._controller.goal[:2]
        self._gossip.rows[self.uav] = (0, position, goal, observation.battery, self._state)


def _shared_roadmap(briefing: Briefing) -> Roadmap:
    """Every UAV would build the same one."""
    limits = briefing.bounds, briefing.ceiling, briefing.comm_range
    if (key := (briefing.map.digest(), briefing.base, limits)) not in _roadmaps:
        _roadmaps.clear()
        _roadmaps[key] = Roadmap(briefing)
    return _roadmaps[key]
