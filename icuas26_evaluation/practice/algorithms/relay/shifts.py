"""Who flies, who rests where, and when the mission is over.

The base charges whoever stands in it, and a second recharge is an infraction. So a UAV goes there
once. After that it can only rest on a pad, and when a second battery runs low with no pad to go
to, all come home.
"""

import math

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.algorithms.relay.controller import (
    LandingSite,
    UavController,
    UavPhase,
)
from icuas26_evaluation.practice.algorithms.relay.roadmap import Roadmap
from icuas26_evaluation.practice.algorithms.relay.search import MarkerMap
from icuas26_evaluation.practice.interface import Briefing, Observation
from icuas26_evaluation.practice.simulation.batteries import CHARGED

_RESERVE = 30.0
"""Seconds of battery for landing and for surprises, on top of the way home."""
_HANDOVER = 15.0
_PAD_TRIP = 45.0
"""Seconds to get on to a pad and off it again."""
_SHORTEST_SHIFT = 60.0
_LONGEST_LANDING = 20.0
_LEAST_PAD_WEIGHT = 0.5
"""Of a landing marker's sightings."""
_PAD_ERRORS = np.array([(0, 0, 0), (0.05, 0, 0), (-0.05, 0, 0), (0, 0.05, 0), (0, -0.05, 0)])
"""A pad must be linked at each of these offsets."""


class ShiftScheduler:
    """Call `update` before each plan; `on_duty` then lists the UAVs that can be sent anywhere."""

    def __init__(
        self, briefing: Briefing, roadmap: Roadmap, markers: MarkerMap, spawns: Floats
    ) -> None:
        self.controllers = [
            UavController(briefing, roadmap, uav, spawn) for uav, spawn in enumerate(spawns)
        ]
        self.ending = False
        self._briefing, self._roadmap, self._markers = briefing, roadmap, markers
        self._recharged = [False] * len(spawns)
        self._cruised_at = [0.0] * len(spawns)
        self._bad_pads: set[int | None] = set()
        self._slack: list[float] = []
        """For each UAV, the seconds until it must set off for the base."""

    @property
    def on_duty(self) -> list[int]:
        """In the air, and not on the way to a landing."""
        return [
            uav
            for uav, controller in enumerate(self.controllers)
            if controller.flying and not controller.inbound
        ]

    def update(self, observation: Observation, needed: int, spares: int) -> None:
        """Keep `needed` UAVs on duty, and `spares` more where that costs no mission time."""
        briefing, time, positions = self._briefing, float(observation.time), observation.positions
        speed = self.controllers[0].speed
        trips_home = [1.3 * self._roadmap.way_home(position) / speed for position in positions]
        usable = (observation.batteries - briefing.min_battery) / 100
        self._slack = (usable * briefing.simulator.drain_time - trips_home - _RESERVE).tolist()
        for uav in range(len(self.controllers)):
            self._check_pad_landing(uav, time)
        self.ending |= time + max(trips_home) + _RESERVE >= briefing.time_limit
        if not self.ending:
            self._land_low_batteries(positions)
        if not self.ending:
            self._launch_or_rest(observation, needed, spares)
        if self.ending:
            self._bring_all_home(positions)

    def _check_pad_landing(self, uav: int, time: float) -> None:
        """Give up a pad that fails. Otherwise aim at the newest estimate of it."""
        controller = self.controllers[uav]
        if controller.phase is UavPhase.CRUISING:
            self._cruised_at[uav] = time
        if (pad := controller.site.pad) is None:
            return
        if controller.missed or (
            controller.inbound and time - self._cruised_at[uav] > _LONGEST_LANDING
        ):
            self._bad_pads.add(pad)
            controller.missed = False
            controller.take_off()
        elif controller.inbound:
            controller.site = LandingSite.on_pad(pad, self._markers.by_id[pad])

    def _land_low_batteries(self, positions: Floats) -> None:
        for uav, controller in enumerate(self.controllers):
            if controller.phase is not UavPhase.CRUISING or (
                controller.inbound and controller.site is controller.home
            ):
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
            if not controller.flying
            and self._shift_left(uav) > _SHORTEST_SHIFT
            and (len(fit) < needed or self._can_be_spare(uav, observation.batteries[uav]))
        ]
        if len(fit) < wanted and ready:
            self.controllers[max(ready, key=self._launch_priority)].take_off()
        elif len(fit) > wanted:
            # Without a pad it flies on: what is left of a battery is lost in the base.
            if cruising := [uav for uav in fit if self.controllers[uav].phase is UavPhase.CRUISING]:
                fullest = max(cruising, key=lambda uav: self._slack[uav])
                self._send_to_pad(fullest, observation.positions)
        elif not self.on_duty:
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
        anyone_far = any(base.overshoot(x, y) > 3.0 for x, y, _ in positions.tolist())
        for uav, controller in enumerate(self.controllers):
            if controller.site is controller.home and (controller.inbound or not controller.flying):
                controller.holding &= anyone_far and self._slack[uav] > -_RESERVE / 2
            elif controller.phase is UavPhase.CRUISING:
                controller.holding = self._recharged[uav]
                self._send(uav, controller.home)
            elif controller.phase not in (UavPhase.RISING, UavPhase.BACKING_OUT):
                controller.take_off()

    def _is_on_pad(self, uav: int) -> bool:
        return not self.controllers[uav].flying and self.controllers[uav].site.pad is not None

    def _send(self, uav: int, site: LandingSite) -> None:
        self.controllers[uav].site, self.controllers[uav].inbound = site, True
        self._recharged[uav] |= site.pad is None

    def _send_to_pad(self, uav: int, positions: Floats) -> None:
        """To the nearest one that is well known, free and connected, if there is any."""
        unavailable = self._bad_pads | {
            controller.site.pad
            for controller in self.controllers
            if controller.inbound or controller.phase is not UavPhase.CRUISING
        }
        pads = [
            LandingSite.on_pad(marker_id, marker)
            for marker_id, marker in self._markers.by_id.items()
            if marker_id in self._briefing.landing_ids
            and marker_id not in unavailable
            and marker.weight >= _LEAST_PAD_WEIGHT
            and abs(marker.facing[2]) < 0.3
        ]
        pads = [pad for pad in pads if self._can_enter(pad) and self._is_linked(pad, positions)]
        if pads:
            self._send(uav, min(pads, key=lambda pad: math.dist(pad.approach, positions[uav])))

    def _can_enter(self, pad: LandingSite) -> bool:
        roadmap, (x, y, z) = self._roadmap, pad.approach
        node = roadmap.nodes[roadmap.nearest(pad.approach)]
        return bool(
            roadmap.floor + 0.5 <= z <= roadmap.top
            and roadmap.area.overshoot(x, y) < -0.25
            and math.dist(node[:2], (x, y)) < 0.2 + roadmap.spacing
            and roadmap.nearest_walls(pad.approach[None])[0][0] > 0.3
        )

    def _is_linked(self, pad: LandingSite, positions: Floats) -> bool:
        """A resting UAV must be connected too: to the base, or to one that stays on its pad."""
        staying = [
            position
            for uav, position in enumerate(positions)
            if self._is_on_pad(uav) and self._slack[uav] <= _PAD_TRIP
        ]
        spots = (pad.above + pad.below) / 2 + _PAD_ERRORS
        links = self._briefing.links([*spots, (*self._briefing.base.centre, 0.0), *staying])
        return bool(links[: len(spots), len(spots) :].all(axis=0).any())
