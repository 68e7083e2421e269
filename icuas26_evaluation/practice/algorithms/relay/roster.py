"""Who flies, who rests where, and when the mission is over.

The base charges whoever stands in it, and a second recharge is an infraction. So a UAV goes there once; after that it
can only rest on a pad, and when one is spent with no pad to go to, everybody comes home.
"""

import math

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.algorithms.relay.pilot import Berth, Leg, Pilot
from icuas26_evaluation.practice.algorithms.relay.roadmap import Roadmap
from icuas26_evaluation.practice.algorithms.relay.search import Finds
from icuas26_evaluation.practice.interface import Briefing, Observation
from icuas26_evaluation.practice.simulation.batteries import CHARGED

_RESERVE = 30.0
"""Seconds of battery for landing and for surprises, on top of the way home."""
_HANDOVER = 15.0
_PAD_TRIP = 45.0
"""Seconds to get on to a pad and off it again."""
_WORTH_A_FLIGHT = 60.0
_LONGEST_LANDING = 20.0
_SURE_OF_A_PAD = 0.5
"""The weight of its sightings."""
_SEEN_FROM_ALL = np.array([(0, 0, 0), (0.05, 0, 0), (-0.05, 0, 0), (0, 0.05, 0), (0, -0.05, 0)])


class Roster:
    """Call `update` before each plan; `on_duty` then lists the UAVs that can be sent anywhere."""

    def __init__(self, briefing: Briefing, roadmap: Roadmap, finds: Finds, spots: Floats) -> None:
        self.pilots = [Pilot(briefing, roadmap, uav, spot) for uav, spot in enumerate(spots)]
        self.ending = False
        self._briefing, self._roadmap, self._finds = briefing, roadmap, finds
        self._recharged = [False] * len(spots)
        self._cruised_at = [0.0] * len(spots)
        self._bad_pads: set[int | None] = set()
        self._spare: list[float] = []

    @property
    def on_duty(self) -> list[int]:
        """In the air, and not on the way to a berth."""
        return [uav for uav, pilot in enumerate(self.pilots) if pilot.leg is not Leg.RESTING and not pilot.inbound]

    def update(self, observation: Observation, needed: int, spares: int) -> None:
        """Launch and land UAVs so that `needed` are on duty, and `spares` more where that costs no mission time."""
        briefing, time = self._briefing, float(observation.time)
        trips = [1.3 * self._roadmap.way_home(place) / self.pilots[0].speed for place in observation.positions]
        seconds = (observation.batteries - briefing.min_battery) / 100 * briefing.simulator.drain_time
        self._spare = (seconds - trips - _RESERVE).tolist()
        for uav in range(len(self.pilots)):
            self._watch_landing(uav, time)
        self.ending |= time + max(trips) + _RESERVE >= briefing.time_limit
        if not self.ending:
            self._relieve(observation.positions)
        if not self.ending:
            self._staff(observation, needed, spares)
        if self.ending:
            self._recall(observation.positions)

    def _watch_landing(self, uav: int, time: float) -> None:
        pilot = self.pilots[uav]
        if pilot.leg is Leg.CRUISING:
            self._cruised_at[uav] = time
        if (pad := pilot.berth.pad) is None:
            return
        if pilot.missed or (pilot.inbound and time - self._cruised_at[uav] > _LONGEST_LANDING):
            self._bad_pads.add(pad)
            pilot.missed = False
            pilot.take_off()
        elif pilot.inbound:
            pilot.berth = Berth.on_pad(pad, self._finds.by_id[pad])

    def _relieve(self, positions: Floats) -> None:
        for uav, pilot in enumerate(self.pilots):
            if pilot.leg is not Leg.CRUISING or (pilot.inbound and pilot.berth is pilot.home):
                continue
            if self._spare[uav] <= 0 and self._recharged[uav]:
                self.ending = True
            elif self._spare[uav] <= 0:
                self._send(uav, pilot.home)
            elif not pilot.inbound and self._recharged[uav] and self._spare[uav] <= _PAD_TRIP:
                self._send_to_pad(uav, positions)

    def _staff(self, observation: Observation, needed: int, spares: int) -> None:
        uavs = len(self.pilots)
        # Enough stay on the ground for the next shift, if the swarm is large enough for two.
        wanted = min(needed + spares, uavs - needed if uavs >= 2 * needed else uavs)
        fit = [uav for uav in self.on_duty if self._shift_left(uav) > 0]
        ready = [
            uav
            for uav, pilot in enumerate(self.pilots)
            if pilot.leg is Leg.RESTING and self._shift_left(uav) > _WORTH_A_FLIGHT
        ]
        if len(fit) >= needed:
            ready = [uav for uav in ready if self._is_free_to_launch(uav, observation.batteries[uav])]
        if len(fit) < wanted and ready:
            # First batteries go first, and before them whoever frees a pad.
            first = max(ready, key=lambda uav: (not self._recharged[uav], self._is_on_pad(uav), self._spare[uav]))
            self.pilots[first].take_off()
        elif len(fit) > wanted:
            # Without a pad it flies on: what is left of a battery is lost in the base.
            cruising = [uav for uav in fit if self.pilots[uav].leg is Leg.CRUISING]
            if cruising:
                self._send_to_pad(max(cruising, key=lambda uav: self._spare[uav]), observation.positions)
        elif not self.on_duty:
            self.ending = True

    def _shift_left(self, uav: int) -> float:
        return self._spare[uav] - _HANDOVER - _PAD_TRIP * self._recharged[uav]

    def _is_free_to_launch(self, uav: int, battery: float) -> bool:
        """The mission may end with a second battery, so that must be full, and outlast those in the air."""
        if not self._recharged[uav]:
            return True
        outlasts = all(self._spare[uav] >= self._spare[other] for other in self.on_duty)
        return outlasts and (self._is_on_pad(uav) or battery >= CHARGED - 1)

    def _recall(self, positions: Floats) -> None:
        """Those that have had their recharge land with the last, before the base can give them another."""
        base = self._briefing.base
        anyone_far = any(base.overshoot(x, y) > 3.0 for x, y, _ in positions.tolist())
        for uav, pilot in enumerate(self.pilots):
            if pilot.berth is pilot.home and (pilot.inbound or pilot.leg is Leg.RESTING):
                pilot.holding &= anyone_far and self._spare[uav] > -_RESERVE / 2
            elif pilot.leg is Leg.CRUISING:
                pilot.holding = self._recharged[uav]
                self._send(uav, pilot.home)
            elif pilot.leg not in (Leg.RISING, Leg.BACKING_OUT):
                pilot.take_off()

    def _is_on_pad(self, uav: int) -> bool:
        return self.pilots[uav].leg is Leg.RESTING and self.pilots[uav].berth.pad is not None

    def _send(self, uav: int, berth: Berth) -> None:
        self.pilots[uav].berth, self.pilots[uav].inbound = berth, True
        self._recharged[uav] |= berth.pad is None

    def _send_to_pad(self, uav: int, positions: Floats) -> None:
        taken = {pilot.berth.pad for pilot in self.pilots if pilot.inbound or pilot.leg is not Leg.CRUISING}
        berths = [
            Berth.on_pad(marker_id, find)
            for marker_id, find in self._finds.by_id.items()
            if marker_id in self._briefing.landing_ids
            and marker_id not in taken | self._bad_pads
            and find.weight >= _SURE_OF_A_PAD
            and abs(find.facing[2]) < 0.3
        ]
        berths = [berth for berth in berths if self._can_enter(berth) and self._stays_linked(berth, positions)]
        if berths:
            self._send(uav, min(berths, key=lambda berth: math.dist(berth.gate, positions[uav])))

    def _can_enter(self, berth: Berth) -> bool:
        roadmap, gate = self._roadmap, berth.gate
        is_inside = roadmap.floor + 0.5 <= gate[2] <= roadmap.top and roadmap.area.overshoot(*gate[:2]) < -0.25
        is_near_a_node = math.dist(roadmap.nodes[roadmap.nearest(gate)][:2], gate[:2]) < 0.2 + roadmap.spacing
        return bool(is_inside and is_near_a_node and roadmap.walls(gate[None])[0][0] > 0.3)

    def _stays_linked(self, berth: Berth, positions: Floats) -> bool:
        """A resting UAV must be connected too: to the base, or to one that is on its pad for good."""
        retired = [uav for uav in range(len(positions)) if self._is_on_pad(uav) and self._spare[uav] <= _PAD_TRIP]
        spots = (berth.above + berth.below) / 2 + _SEEN_FROM_ALL
        links = self._briefing.links([*spots, (*self._briefing.base.centre, 0.0), *positions[retired]])
        return bool(links[: len(spots), len(spots) :].all(axis=0).any())
