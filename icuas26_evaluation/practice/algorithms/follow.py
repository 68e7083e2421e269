"""The simplest swarm.

It flies in single file over the AGV's tracks, where there is no wall, and home along them.
"""

from math import dist, inf

import numpy as np

from icuas26_evaluation.practice import Action, Algorithm, Briefing, Observation

TRACK_STEP = 0.2  # metres from one point of the tracks to the next
STEPS_APART = 8
LEAD = 0.8  # metres from a UAV to its goal; with more it would cut corners
CLEAR = 0.3  # metres from any wall, on the way to the start of the tracks
RESERVE = 20.0  # percent of a battery, for the way home


class Follow(Algorithm):
    """It reports what it happens to see, and cares for no link."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.tracks = np.empty((0, 2))
        self.homes = np.empty((0, 3))
        self.places = [0] * briefing.uav_count  # each UAV's goal among the tracks; 0 is home
        gap = min(0.2, ((briefing.ceiling or inf) - 1.0) / briefing.uav_count)
        self.heights = 0.8 + gap * np.arange(briefing.uav_count)  # all differ, so that none meet
        self.low_battery = briefing.min_battery + RESERVE
        self.near = 0.05 + 3 * briefing.simulator.pose_noise  # metres, to count as arrived
        self.phase = "climb"

    def act(self, observation: Observation) -> Action:
        positions, agv = observation.positions, observation.agv[:2]
        if not len(self.homes):
            self.homes = positions
        if not len(self.tracks):  # the AGV may have driven off already
            way = np.linspace((*self.briefing.base.centre, 1.0), (*agv, 1.0), 100)
            if self.briefing.map.clearance(way).min() > CLEAR:
                self.tracks = np.linspace(way[0, :2], agv, 1 + int(dist(*way[::99]) / TRACK_STEP))
        elif dist(agv, self.tracks[-1]) >= TRACK_STEP:
            self.tracks = np.vstack([self.tracks, agv])

        if self.phase == "climb" and np.allclose(positions[:, 2], self.heights, atol=self.near):
            self.phase = "follow"
        if self.phase == "follow" and observation.batteries.min() < self.low_battery:
            self.phase = "return"
        spots, homes = positions[:, :2], self.homes[:, :2]
        if self.phase == "return" and np.allclose(spots, homes, atol=self.near):
            self.phase = "land"

        goals = np.column_stack([homes, self.heights])
        for uav, position in enumerate(positions):
            place = self.places[uav]
            is_behind = place and dist(position[:2], self.tracks[place]) > LEAD
            if self.phase == "follow" and not is_behind:
                self.places[uav] = min(place + 2, max(len(self.tracks) - 1 - uav * STEPS_APART, 0))
            elif self.phase == "return":  # the oldest point within reach skips whole laps
                near = np.linalg.norm(self.tracks - position[:2], axis=1) < 3 * TRACK_STEP
                self.places[uav] = int(np.flatnonzero(near).min(initial=place))
            elif self.phase == "land":
                goals[uav, 2] = -0.2
            if self.places[uav]:
                goals[uav, :2] = self.tracks[self.places[uav]]

        reports = [(seen.marker_id, seen.position) for seen in observation.sightings]
        return Action(goals, reports, done=self.phase == "land")
