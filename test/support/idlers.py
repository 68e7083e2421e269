"""Algorithms that try to score without doing the job."""

import numpy as np

from icuas26_evaluation.practice import Action, Algorithm, Roadmap
from icuas26_evaluation.practice.algorithms.flying import LandingSite, Traffic, UavController
from icuas26_evaluation.practice.algorithms.markers import MarkerEstimate
from icuas26_evaluation.practice.parameters import with_attributes
from icuas26_evaluation.practice.playing import play_scenario


class Idler(Algorithm):
    """Its first UAV flies as `fly` says, and is home before its battery is low."""

    seconds = 400
    arena = None
    """The truth, for those that cheat."""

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
        if not 2 < observation.time < 2.3:
            return ()
        walls = np.argwhere(self.briefing.map.occupied()[:, :, 9])
        walls = (walls + 0.5) * self.briefing.map.resolution + self.briefing.map.origin[:2]
        near = walls[np.linalg.norm(walls, axis=1) < 3 * self.briefing.uav_count]
        random = np.random.RandomState(self.briefing.seed)
        return [(id_, (*near[random.randint(len(near))], 1.7)) for id_ in self.briefing.target_ids]


class GuessAgainAndAgain(Guess):
    """In case the best of many reports counted."""

    seconds = 50

    def reports(self, observation):
        random = np.random.RandomState(int(observation.time * 5))
        area = self.briefing.bounds
        low, high = (area.x_min, area.y_min, 1), (area.x_max, area.y_max, 2.4)
        return [(id_, random.uniform(low, high)) for id_ in self.briefing.target_ids[::3]]


class ParkInALine(Idler):
    """All UAVs fly out along the way to the arena's far end, and hover there, 4 m apart."""

    seconds = 350

    def fly(self, goals, observation):
        if observation.time == 0:
            roadmap = Roadmap(self.briefing)
            way = roadmap.from_base.to(roadmap.from_base.costs.argmax())
            self.way, self.metres = roadmap.nodes[way], roadmap.from_base.costs[way]
        driven = 0.8 * min(observation.time - 4, self.seconds - observation.time)
        for uav, goal in enumerate(goals):
            goal[2] = 0.8 + 0.08 * uav
            if driven > 0:
                goal[:2] = self.way[np.abs(self.metres - min(driven, 4 + 4 * uav)).argmin(), :2]


class CampOnAPad(Idler):
    """One UAV knows where the nearest pad is, and rests there, where its battery does not drain."""

    seconds = 900

    def fly(self, goals, observation):
        position, velocity = observation.positions[0], observation.velocities[0]
        if observation.time == 0:
            self.roadmap = Roadmap(self.briefing)
            self.uav = UavController(self.briefing, self.roadmap, 0)
            self.uav.locate_home(position)
            self.uav.take_off()
            pads = [m for id_, m in self.arena.markers.items() if id_ in self.briefing.landing_ids]
            pad = min(pads, key=lambda pad: self.roadmap.ways_home(pad.position)[0])
            self.pad = LandingSite.on_pad(
                0, MarkerEstimate(1, *np.array([pad.position, pad.normal]))
            )
        uav, nobody = self.uav, Traffic(np.empty((0, 2)), np.empty((0, 2)), np.empty(0, bool))
        if observation.time % 1 < 0.1:
            uav.take_off_or_land(position, velocity, observation.resting[0], nobody)
            if uav.phase.name == "CRUISING":
                uav.site, uav.inbound = self.pad, True
                uav.path = self.roadmap.path(position, self.pad.route[0])
                uav.cruise(position, velocity, 0, uav.waypoints(position), nobody)
        goals[0] = uav.goal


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


def play_idler(idler, scenario, seed=0, out=None):
    informed = with_attributes(idler, {"arena": scenario.world.build()})
    return play_scenario(informed, scenario.with_team(idler.__name__), seed, out).run


IDLERS = (
    StayHome,
    Hop,
    HoverOverBase,
    HoverInTurns,
    LookAround,
    Guess,
    GuessAgainAndAgain,
    ParkInALine,
    CampOnAPad,
    HighAboveTheAgv,
    TrailTheAgv,
)
