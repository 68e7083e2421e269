"""The simplest swarm: it flies in single file over the AGV's tracks, where there is no wall, then goes home."""

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.practice.interface import Action, Algorithm, Briefing, Observation

SECONDS_APART = 3.0
RESERVE = 8.0  # percent of a battery, for the way home


class Follow(Algorithm):
    """It reports what it happens to see, and cares for no link."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.tracks: list[Floats] = []
        self.homes: Floats | None = None
        self.going_home = False

    def act(self, observation: Observation) -> Action:
        briefing = self.briefing
        if self.homes is None:
            self.homes = observation.positions
        self.tracks.append(observation.agv)
        self.going_home |= bool(observation.batteries.min() < briefing.min_battery + RESERVE)

        goals = self.homes.copy()
        for uav, position in enumerate(observation.positions):
            delay = 1 + round(uav * SECONDS_APART / briefing.step_time)
            lane = 0.25 * uav  # each UAV has a height of its own
            if self.going_home:
                goals[uav] = way_home(position, self.homes[uav], briefing.map.extent[1][2] + 0.5 + lane)
            elif delay <= len(self.tracks):
                x, y = self.tracks[-delay][:2] if position[2] > 0.6 else position[:2]
                goals[uav] = x, y, 1.0 + lane

        reports = [(each.marker_id, each.position) for each in observation.sightings]
        return Action(goals, reports, done=self.going_home)


def way_home(position: Floats, home: Floats, height: float) -> tuple[float, float, float]:
    """Straight up until above everything, across, and straight down."""
    if np.hypot(*(position - home)[:2]) < 0.05:
        return home[0], home[1], home[2] - 0.2
    x, y = home[:2] if position[2] > height - 0.1 else position[:2]
    return x, y, height
