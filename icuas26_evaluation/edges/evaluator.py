"""The edge evaluator: from a batch of samples to positions, links and contacts.

Links are found between the agents' last positions. Contacts are looked for along every step that
a UAV flew in the batch, so that it cannot pass through an obstacle between two poses.
"""

from collections.abc import Sequence
from math import dist, inf, nan

import numpy as np

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.clock import MissionClock
from icuas26_evaluation.edges.hull import FARTHEST_TOUCH
from icuas26_evaluation.edges.links import LinkFinder
from icuas26_evaluation.edges.messages import (
    BatteryMessage,
    FailureMessage,
    PoseMessage,
    is_reading,
    usable,
)
from icuas26_evaluation.edges.proximity import CLOSE_CALL, Call, Proximity
from icuas26_evaluation.edges.samples import Batch
from icuas26_evaluation.edges.snapshot import UNHEARD, Contact, Snapshot
from icuas26_evaluation.edges.thinning import Thinning
from icuas26_evaluation.edges.track import GROUND_HEIGHT, REST_RADIUS, Track
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World


class Geometry:
    """The compiled checks of one world. They hold no state, so evaluators share them."""

    def __init__(self, world: World, settings: Settings) -> None:
        self.links = LinkFinder(world, settings)
        self.proximity = Proximity(world, settings)


class EdgeEvaluator:
    """Its answers depend only on the batches that it was given, so a recording repeats a run."""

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
        """`extra` holds the positions of further nodes, such as the base."""
        clearances, contacts = self.absorb(batch)
        coordinates: list[float] = []
        for track in self._tracks:
            coordinates += track.position or UNHEARD
        coordinates += self._agv or UNHEARD
        for place in extra:
            coordinates += place if usable(*place) else UNHEARD
        positions = np.array(coordinates, dtype=np.float64).reshape(-1, 3)
        links = self._geometry.links.find(positions)
        batteries = list(self._batteries)
        crashed = [self._crashed[uav] or track.glitched for uav, track in enumerate(self._tracks)]
        return Snapshot(batch, positions, batteries, links, crashed, clearances, contacts)

    def absorb(self, batch: Batch) -> tuple[list[float], list[Contact]]:
        """Take the samples in, and give each one's clearance and the contacts among them."""
        messages, tracks, closed_at = self._thinning.messages(batch), self._tracks, batch.time
        clock = self._clock.read(messages, closed_at, closed_at, fresh=batch.fresh)
        if clock.seems_paused:
            for track in tracks:
                track.note_pause()

        agv = len(tracks)
        to_check: list[PoseMessage] = []
        starts: list[float] = []
        ends: list[float] = []
        for message in messages:
            if type(message) is BatteryMessage:
                if is_reading(message.level, self._hardware):
                    self._batteries[message.uav] = message.level
            elif type(message) is PoseMessage and message.usable and not message.occluded:
                agent, pose = message.agent, message.position
                if agent == agv:
                    self._agv = pose
                    continue
                time = clock.time_of_sample(message.arrival, closed_at - message.arrival)
                if not tracks[agent].add(time, pose):
                    continue
                if pose[2] > GROUND_HEIGHT or not tracks[agent].still:
                    self._parked_at[agent] = None
                elif self._is_parked(agent, pose):
                    continue
                to_check.append(message)
                starts += tracks[agent].came_from or pose
                ends += pose
            elif type(message) is FailureMessage:
                tracks[message.uav].position = None

        clearances = [inf] * len(batch.samples)
        return clearances, self._check(to_check, starts + ends, clearances) if to_check else []

    def _is_parked(self, uav: int, pose: Point) -> bool:
        """For a UAV that is still and on the ground: whether this spot needs no check."""
        track, spot = self._tracks[uav], self._parked_at[uav]
        if spot is not None and dist(spot, pose) <= REST_RADIUS:
            return True
        # Each new spot is checked once, or a UAV "at rest" could creep through a pillar's foot.
        self._parked_at[uav] = pose
        return track.came_from is None and spot is None

    def _check(
        self, poses: list[PoseMessage], starts_and_ends: list[float], clearances: list[float]
    ) -> list[Contact]:
        """Fill in the clearance of the step to each pose, and give the steps that came close."""
        both = np.array(starts_and_ends, np.float64).reshape(-1, 3)
        found = self._geometry.proximity.check(both[: len(poses)], both[len(poses) :])
        contacts = []
        results = zip(poses, found.call.tolist(), found.clearance.tolist(), strict=True)
        for index, (pose, call, clearance) in enumerate(results):
            clearances[pose.row] = clearance
            if not call and clearance > self._farthest_contact:
                continue
            threshold = float(found.threshold[index])
            if call or (threshold and clearance <= max(CLOSE_CALL * threshold, FARTHEST_TOUCH)):
                self._crashed[pose.agent] |= call == Call.COLLISION
                distances = float(found.voxel_distance[index]), float(found.mesh_distance[index])
                points = tuple(found.position[index].tolist()), tuple(found.nearest[index].tolist())
                contacts.append(Contact(pose.row, call, *distances, threshold, *points))
        return contacts
