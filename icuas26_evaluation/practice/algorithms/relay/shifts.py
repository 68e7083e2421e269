"""Who flies, who rests where, and when the mission is over.

The base charges whoever stands in it, and a second recharge is an infraction. So a UAV goes there
once. After that it can only rest on a pad, and when a second battery runs low with no pad to go
to, all come home.

A spare UAV rests on a pad that stays connected without the others. A UAV of the chain rests on any
pad that is its station, until its station moves.
"""

import math

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.algorithms.flying import (
    NEAR_BASE,
    RESERVE,
    LandingSite,
    Phase,
    UavController,
    seconds_home,
    seconds_of_battery,
)
from icuas26_evaluation.practice.algorithms.markers import MarkerMap
from icuas26_evaluation.practice.interface import Briefing, Observation
from icuas26_evaluation.practice.planning import Roadmap
from icuas26_evaluation.practice.planning.roadmap import WALL_MARGIN
from icuas26_evaluation.practice.simulation.batteries import CHARGED

_RADIO_RESERVE = 35.0
"""More seconds of battery, for a UAV that is cut off and must wait to be fetched."""
_HANDOVER = 15.0
_PAD_TRIP = 45.0
"""Seconds to get on to a pad and off it again."""
_SHORTEST_SHIFT = 60.0
_LONGEST_LANDING = 30.0
_LEAST_PAD_WEIGHT = 0.5
"""Of a landing marker's sightings."""
_PAD_ERRORS = np.array([(0, 0, 0), (0.05, 0, 0), (-0.05, 0, 0), (0, 0.05, 0), (0, -0.05, 0)])
"""A pad must be linked at each of these offsets."""


class ShiftScheduler:
    """Call `update` before each plan; `on_duty` then lists the UAVs that can be sent anywhere."""

    def __init__(self, briefing: Briefing, roadmap: Roadmap, markers: MarkerMap) -> None:
        count = briefing.uav_count
        self.controllers = [UavController(briefing, roadmap, uav) for uav in range(count)]
        self.ending = False
        self.silent: set[int] = set()
        """The UAVs that the base does not hear, and so cannot command."""
        self.failed: set[int] = set()
        """Those of them that are given up."""
        self.posted: set[int] = set()
        """Those whose station is a pad."""
        self.pads: dict[int, LandingSite] = {}
        """Those that are well known and can be entered, by the nearest node."""
        self._briefing, self._roadmap, self._markers = briefing, roadmap, markers
        self._recharged = [False] * count
        self._cruised_at = [0.0] * count
        self._reserve = _RADIO_RESERVE * briefing.simulator.has_radio
        self._bad_pads: set[int | None] = set()
        self._slack: list[float] = []
        """For each UAV, the seconds until it must set off for the base."""

    @property
    def on_duty(self) -> list[int]:
        """Those that are heard, and are not resting or about to, unless at their stations."""
        return [
            uav
            for uav, controller in enumerate(self.controllers)
            if uav not in self.silent
            and (uav in self.posted or (controller.flying and not controller.inbound))
        ]

    def update(self, observation: Observation, needed: int, spares: int) -> None:
        """Keep `needed` UAVs on duty, and `spares` more where that costs no mission time."""
        briefing, time, positions = self._briefing, float(observation.time), observation.positions
        trips_home = seconds_home(briefing, self._roadmap.ways_home(positions))
        trips_home[list(self.failed)] = 0.0
        # A second battery must last until all are home.
        trips_home[self._recharged] = trips_home.max()
        left = seconds_of_battery(briefing, observation.batteries)
        self._slack = (left - trips_home - self._reserve).tolist()
        self._list_pads()
        for uav in range(len(self.controllers)):
            self._check_pad_landing(uav, time)
        self.ending |= time + trips_home.max() >= briefing.time_limit
        if not self.ending:
            self._land_low_batteries(positions)
        if not self.ending:
            self._launch_or_rest(observation, needed, spares)
        if self.ending:
            self._bring_all_home(positions)

    def post(self, uav: int, station: int, *, settled: bool) -> None:
        """Land a UAV whose station has `settled` on a pad. Launch it when its station moves."""
        controller, pad = self.controllers[uav], self.pads.get(station)
        if uav in self.posted and (pad is None or pad.pad != controller.site.pad):
            self._leave_pad(uav)
        elif pad and settled and controller.phase is Phase.CRUISING and self._is_free(pad):
            self.posted.add(uav)
            self._send(uav, pad)

    def seconds_to_spare(self, uav: int) -> float:
        """Until a UAV must fly home, whatever becomes of the links."""
        return self._slack[uav] + self._reserve

    def _leave_pad(self, uav: int) -> None:
        self.posted.discard(uav)
        self.controllers[uav].take_off()

    def _check_pad_landing(self, uav: int, time: float) -> None:
        """Give up a pad that fails. Otherwise aim at the newest estimate of it."""
        controller = self.controllers[uav]
        if controller.phase is Phase.CRUISING:
            self._cruised_at[uav] = time
        if (pad := controller.site.pad) is None:
            return
        if controller.inbound and time - self._cruised_at[uav] > _LONGEST_LANDING:
            self._bad_pads.add(pad)
            self._leave_pad(uav)
        elif controller.inbound:
            controller.site = LandingSite.on_pad(pad, self._markers.by_id[pad])

    def _land_low_batteries(self, positions: Floats) -> None:
        for uav, controller in enumerate(self.controllers):
            is_homing = controller.inbound and controller.site is controller.home
            if controller.phase is not Phase.CRUISING or is_homing or uav in self.silent:
                continue
            if self._slack[uav] <= 0 and self._recharged[uav]:
                self.ending = True
            elif self._slack[uav] <= 0:
                self._send(uav, controller.home)
            elif not controller.inbound and self._recharged[uav] and self._slack[uav] <= _PAD_TRIP:
                self._send_to_pad(uav, positions)

    def _launch_or_rest(self, observation: Observation, needed: int, spares: int) -> None:
        """Launch one UAV if too few are on duty, or send one to a pad if too many are."""
        uavs = len(self.controllers)
        # Enough stay on the ground for the next shift, if the swarm is large enough for two.
        wanted = min(needed + spares, uavs - needed if uavs >= 2 * needed else uavs)
        fit = [uav for uav in self.on_duty if self._shift_left(uav) > 0]
        ready = [
            uav
            for uav, controller in enumerate(self.controllers)
            if not (controller.flying or uav in self.posted | self.silent)
            and self._shift_left(uav) > _SHORTEST_SHIFT
            and (len(fit) < needed or self._can_be_spare(uav, observation.batteries[uav]))
        ]
        if len(fit) < wanted and ready:
            self.controllers[max(ready, key=self._launch_priority)].take_off()
        elif len(fit) > wanted:
            # Without a pad it flies on: what is left of a battery is lost in the base.
            if cruising := [uav for uav in fit if self.controllers[uav].phase is Phase.CRUISING]:
                fullest = max(cruising, key=lambda uav: self._slack[uav])
                self._send_to_pad(fullest, observation.positions)
        elif not (self.on_duty or self.silent - self.failed):
            self.ending = True

    def _launch_priority(self, uav: int) -> tuple[bool, bool, float]:
        """First batteries go first, and among them whoever frees a pad."""
        return not self._recharged[uav], self._is_on_pad(uav), self._slack[uav]

    def _shift_left(self, uav: int) -> float:
        return self._slack[uav] - _HANDOVER - (_PAD_TRIP if self._recharged[uav] else 0.0)

    def _can_be_spare(self, uav: int, battery: float) -> bool:
        """A second battery may end the mission, so it must be full and outlast those in the air."""
        if not self._recharged[uav]:
            return True
        outlasts = all(self._slack[uav] >= self._slack[other] for other in self.on_duty)
        return outlasts and (self._is_on_pad(uav) or battery >= CHARGED - 1)

    def _bring_all_home(self, positions: Floats) -> None:
        """Those that have recharged land with the last, before the base can charge them again."""
        base = self._briefing.base
        working = np.delete(positions, list(self.failed), axis=0).tolist()
        anyone_far = any(base.overshoot(x, y) > NEAR_BASE for x, y, _ in working)
        for uav, controller in enumerate(self.controllers):
            if controller.site is controller.home and (controller.inbound or not controller.flying):
                controller.holding &= anyone_far and self.seconds_to_spare(uav) > -RESERVE / 2
            elif controller.phase is Phase.CRUISING:
                controller.holding = self._recharged[uav]
                self._send(uav, controller.home)
            else:
                self._leave_pad(uav)

    def _is_on_pad(self, uav: int) -> bool:
        return not self.controllers[uav].flying and self.controllers[uav].site.pad is not None

    def _send(self, uav: int, site: LandingSite) -> None:
        self.controllers[uav].site, self.controllers[uav].inbound = site, True
        if site.pad is None:
            self._recharged[uav] = True
            self.posted.discard(uav)

    def _send_to_pad(self, uav: int, positions: Floats) -> None:
        """To the nearest one that is free and connected, if there is any."""
        free = filter(self._is_free, self.pads.values())
        if pads := [pad for pad in free if self._is_linked(pad, positions)]:
            self._send(uav, min(pads, key=lambda pad: math.dist(pad.route[0], positions[uav])))

    def _is_free(self, pad: LandingSite) -> bool:
        return not any(
            other.site.pad == pad.pad and (other.inbound or other.phase is not Phase.CRUISING)
            for other in self.controllers
        )

    def _list_pads(self) -> None:
        roadmap, self.pads = self._roadmap, {}
        for marker_id, marker in self._markers.by_id.items():
            if marker_id not in self._briefing.landing_ids or marker_id in self._bad_pads:
                continue
            pad = LandingSite.on_pad(marker_id, marker)
            node, (x, y, z) = roadmap.nearest(pad.route[0]), pad.route[0]
            if (
                marker.weight >= _LEAST_PAD_WEIGHT
                and abs(marker.facing[2]) < 0.3
                and roadmap.field.floor + 0.5 <= z <= roadmap.top
                and roadmap.area.overshoot(x, y) < -0.25
                and roadmap.field.sight(pad.route[0], roadmap.nodes[node], 1).margins > WALL_MARGIN
            ):
                self.pads[node] = pad

    def _is_linked(self, pad: LandingSite, positions: Floats) -> bool:
        """A resting UAV must be connected too: to the base, or to one that stays on its pad."""
        staying = [
            position
            for uav, position in enumerate(positions)
            if self._is_on_pad(uav) and self._slack[uav] <= _PAD_TRIP and uav not in self.posted
        ]
        spots = pad.resting_place + _PAD_ERRORS
        links = self._briefing.links([*spots, (*self._briefing.base.centre, 0.0), *staying])
        return bool(links[: len(spots), len(spots) :].all(axis=0).any())
