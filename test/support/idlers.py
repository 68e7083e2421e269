"""Algorithms that try to score without doing the job."""

import numpy as np

from icuas26_evaluation.practice import Action, Algorithm


class Idler(Algorithm):
    """Its first UAV flies to `goal()`, and is home before its battery is low."""

    seconds = 400

    def act(self, observation):
        if observation.time == 0:
            self.home = observation.positions - (0, 0, 0.3)
        goals, done = self.home.copy(), observation.time > self.seconds
        if done:
            away = np.linalg.norm((observation.positions - self.home)[:, :2], axis=1) > 0.2
            goals[away, 2] = observation.positions[away, 2]
        else:
            self.fly(goals, observation)
        return Action(goals, self.reports(observation), done)

    def fly(self, goals, observation):
        goals[0, 2] = 2.5

    def reports(self, observation):
        return [(seen.marker_id, seen.position) for seen in observation.sightings]


class StayHome(Idler):
    def fly(self, goals, observation):
        pass


class Hop(Idler):
    seconds = 3


class HoverOverBase(Idler):
    pass


class HoverInTurns(Idler):
    """There is always a UAV over the base."""

    seconds = 880

    def fly(self, goals, observation):
        goals[int(observation.time // 300), 2] = 2.5


class LookAround(Idler):
    """It turns on the spot at the base's far corner, and reports what it sees."""

    def act(self, observation):
        goals, reports, done = super().act(observation)
        yaws = np.full(len(goals), observation.time / 2)
        return Action(np.column_stack([goals, yaws]), reports, done)

    def fly(self, goals, observation):
        goals[0] = (2, 2, 2) if observation.positions[0, 2] > 1.5 else (*goals[0, :2], 2)


class Guess(Hop):
    """Every target's id, on a random wall near the base."""

    def reports(self, observation):
        if not 2 < observation.time < 2.15:
            return ()
        walls = np.argwhere(self.briefing.map.occupied()[:, :, 9])
        walls = (walls + 0.5) * self.briefing.map.resolution + self.briefing.map.origin[:2]
        near = walls[np.linalg.norm(walls, axis=1) < 3 * self.briefing.uav_count]
        random = np.random.RandomState(self.briefing.seed)
        return [(id_, (*near[random.randint(len(near))], 1.7)) for id_ in self.briefing.target_ids]


class HighAboveTheAgv(Idler):
    def fly(self, goals, observation):
        goals[0] = (*observation.agv[:2], 25)


class TrailTheAgv(Idler):
    """One UAV keeps to the AGV's tracks, with no thought for the base, and flies back on them."""

    seconds = 450

    def fly(self, goals, observation):
        if observation.time == 0:
            self.tracks = []
        if observation.time < self.seconds / 2 - 5:
            self.tracks.append((*observation.agv[:2], 1.5))
        elif len(self.tracks) > 1:
            self.tracks.pop()
        goals[0] = self.tracks[-1] if observation.time > 2 else (*goals[0, :2], 1.5)


IDLERS = (
    StayHome,
    Hop,
    HoverOverBase,
    HoverInTurns,
    LookAround,
    Guess,
    HighAboveTheAgv,
    TrailTheAgv,
)
