"""The edge evaluator: from a batch of samples to positions, links and contacts."""

from collections.abc import Sequence
from math import dist, inf, nan
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.clock import MissionClock
from icuas26_evaluation.edges.hull import FARTHEST_TOUCH
from icuas26_evaluation.edges.links import LinkFinder
from icuas26_evaluation.edges.proximity import Call, Proximity
from icuas26_evaluation.edges.readings import is_reading
from icuas26_evaluation.edges.samples import BATTERY, POSE, Batch
from icuas26_evaluation.edges.snapshot import Contact, Snapshot
from icuas26_evaluation.edges.thinning import Thinning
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
        self._thinning = Thinning(settings)
        self._farthest_contact = max(CLOSE_CALL * settings.collision_radius, FARTHEST_TOUCH)
        self._tracks = [Track(settings, place) for place in places[:count]]
        self._clock = MissionClock(settings)
        self._agv = places[count]
        self._batteries = [nan] * count
        self._crashed = [False] * count
        self._parked_at: list[Point | None] = [None] * count

    def step(self, batch: Batch, extra: Sequence[Point]) -> Snapshot:
        clearances, contacts = self.absorb(batch)
        coordinates: list[float] = []
        for track in self._tracks:
            coordinates += track.position or UNHEARD
        coordinates += self._agv or UNHEARD
        for place in extra:
            coordinates += place if usable(*place) else UNHEARD
        positions = np.array(coordinates, dtype=np.float64).reshape(-1, 3)
        collisions = [crashed or track.glitched for crashed, track in zip(self._crashed, self._tracks, strict=True)]
        links = self._geometry.links.find(positions)
        return Snapshot(batch, positions, list(self._batteries), links, collisions, clearances, contacts)

    def absorb(self, batch: Batch) -> tuple[list[float], list[Contact]]:
        """Take the samples in, and give each one's clearance and the contacts among them."""
        numbers, rows = self._thinning.rows(batch)
        clock, tracks, closed_at = self._clock, self._tracks, batch.time
        clock.hear(rows, closed_at, closed_at, fresh=batch.fresh)
        if clock.waiting:
            for track in tracks:
                track.note_pause()

        stretches = _Stretches([], [], [])
        for number, row in zip(numbers, rows, strict=True):
            arrival, kind, agent, x, y, z, _, _, _, qw = row
            if kind == BATTERY:
                if is_reading(x, self._hardware):
                    self._batteries[int(agent)] = x
            elif kind == POSE and usable(x, y, z) and (qw or not is_occlusion(row)):
                uav, pose = int(agent), (x, y, z)
                if uav == len(tracks):
                    self._agv = pose
                elif tracks[uav].add(clock.mission_time(arrival, closed_at - arrival), pose) and not self._is_parked(
                    uav, pose
                ):
                    stretches.samples.append((number, uav))
                    stretches.starts.extend(tracks[uav].came_from or pose)
                    stretches.ends.extend(pose)

        clearances = [inf] * len(batch.samples)
        return clearances, self._check(stretches, clearances) if stretches.samples else []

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

    def _check(self, stretches: "_Stretches", clearances: list[float]) -> list[Contact]:
        starts, ends = np.array(stretches.starts + stretches.ends).reshape(2, -1, 3)
        found = self._geometry.proximity.check(starts, ends)
        contacts = []
        results = zip(stretches.samples, found.call.tolist(), found.clearance.tolist(), strict=True)
        for index, ((number, uav), call, clearance) in enumerate(results):
            clearances[number] = clearance
            if not call and clearance > self._farthest_contact:
                continue
            threshold = float(found.threshold[index])
            if call or (threshold and clearance <= max(CLOSE_CALL * threshold, FARTHEST_TOUCH)):
                self._crashed[uav] |= call == Call.COLLISION
                distances = float(found.voxel_distance[index]), float(found.mesh_distance[index]), threshold
                points = tuple(found.position[index].tolist()), tuple(found.nearest[index].tolist())
                contacts.append(Contact(number, call, *distances, *points))
        return contacts


class _Stretches(NamedTuple):
    """The steps that UAVs flew in one batch."""

    samples: list[tuple[int, int]]
    """For each, the number of the sample at its end, and the UAV."""
    starts: list[float]
    ends: list[float]
