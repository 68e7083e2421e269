"""The edge evaluator: from a batch of samples to positions, links and contacts."""

from collections.abc import Sequence
from math import dist, inf, nan

import numpy as np

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.clock import MissionClock
from icuas26_evaluation.edges.hull import FARTHEST_TOUCH
from icuas26_evaluation.edges.links import LinkFinder
from icuas26_evaluation.edges.proximity import Call, Proximity
from icuas26_evaluation.edges.readings import is_reading
from icuas26_evaluation.edges.samples import BATTERY, POSE, Batch
from icuas26_evaluation.edges.snapshot import Contact, Snapshot
from icuas26_evaluation.edges.track import GROUND_HEIGHT, REST_RADIUS, Track, is_occlusion, usable
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

UNHEARD: Point = (nan, nan, nan)
CLOSE_CALL = 1.1


class Geometry:
    """The compiled checks of one world. They hold no state, so evaluators share them."""

    def __init__(self, world: World, settings: Settings) -> None:
        self.links = LinkFinder(world, settings)
        self.proximity = Proximity(world, settings)


class EdgeEvaluator:
    """Its answers depend only on the batches that it was given, so a recording of them repeats a run exactly."""

    def __init__(self, geometry: Geometry, settings: Settings, known: Sequence[Point] = ()) -> None:
        """`known` holds the last position of each UAV and of the AGV from before a restart."""
        count = settings.num_robots
        places = [place if usable(*place) else None for place in known or [UNHEARD] * (count + 1)]
        self._geometry = geometry
        self._hardware = settings.hardware
        self._tracks = [Track(settings, place) for place in places[:count]]
        self._clock = MissionClock(settings)
        self._agv = places[count]
        self._batteries = [nan] * count
        self._crashed = [False] * count
        self._parked_at: list[Point | None] = [None] * count

    def step(self, batch: Batch, extra: Sequence[Point]) -> Snapshot:
        clearances, contacts = self.absorb(batch)
        places = [*(track.position for track in self._tracks), self._agv, *(p if usable(*p) else None for p in extra)]
        positions = np.array([place or UNHEARD for place in places], dtype=np.float64)
        collisions = [crashed or track.glitched for crashed, track in zip(self._crashed, self._tracks, strict=True)]
        links = self._geometry.links.find(positions)
        return Snapshot(batch, positions, list(self._batteries), links, collisions, clearances, contacts)

    def absorb(self, batch: Batch) -> tuple[list[float], list[Contact]]:
        """Take the samples in, and give each one's clearance and the contacts among them."""
        stretches: list[tuple[int, int, Point, Point]] = []
        rows, clock = batch.samples.tolist(), self._clock
        clock.hear(rows, batch.time, batch.time, fresh=batch.fresh)
        for row, (arrival, kind, number, x, y, z, _, _, _, qw) in enumerate(rows):
            agent = int(number)
            if kind == BATTERY:
                if is_reading(x, self._hardware):
                    self._batteries[agent] = x
            elif kind == POSE and usable(x, y, z) and (qw or not is_occlusion(rows[row])):
                pose, time = (x, y, z), clock.mission_time(arrival, batch.time - arrival)
                if agent == len(self._tracks):
                    self._agv = pose
                elif self._tracks[agent].add(time, pose) and not self._is_parked(agent, pose):
                    stretches.append((row, agent, self._tracks[agent].came_from or pose, pose))
        clearances = [inf] * len(batch.samples)
        return clearances, self._check(stretches, clearances) if stretches else []

    def _is_parked(self, agent: int, pose: Point) -> bool:
        track, spot = self._tracks[agent], self._parked_at[agent]
        if pose[2] > GROUND_HEIGHT or not track.still:
            self._parked_at[agent] = None
            return False
        if spot is not None and dist(spot, pose) <= REST_RADIUS:
            return True
        # Each new spot is checked once, or a UAV could creep through a pillar's foot while "at rest".
        self._parked_at[agent] = pose
        return track.came_from is None and spot is None

    def _check(self, stretches: list[tuple[int, int, Point, Point]], clearances: list[float]) -> list[Contact]:
        rows, agents, starts, ends = zip(*stretches, strict=True)
        found = self._geometry.proximity.check(np.array(starts), np.array(ends))
        contacts = []
        results = zip(found.call.tolist(), found.clearance.tolist(), found.threshold.tolist(), strict=True)
        for index, (call, clearance, threshold) in enumerate(results):
            clearances[rows[index]] = clearance
            if call != Call.CLEAR or (threshold and clearance <= max(CLOSE_CALL * threshold, FARTHEST_TOUCH)):
                self._crashed[agents[index]] |= call == Call.COLLISION
                distances = float(found.voxel_distance[index]), float(found.mesh_distance[index]), threshold
                points = tuple(found.position[index].tolist()), tuple(found.nearest[index].tolist())
                contacts.append(Contact(rows[index], call, *distances, *points))
        return contacts
