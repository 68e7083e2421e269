"""One UAV or the AGV, with the rules that follow it from sample to sample."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from math import dist, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.edges.messages import (
    BatteryMessage,
    PoseMessage,
    is_reading,
    level_of,
    usable,
)
from icuas26_evaluation.edges.samples import AGV, NO_ORIENTATION
from icuas26_evaluation.edges.snapshot import Contact
from icuas26_evaluation.edges.track import GROUND_HEIGHT, MOST_POSES, Track
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, MessageFinding, Place
from icuas26_evaluation.record.measured import BlindSpot, Closest, Heard, UavFigures
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.record.spans import Switch
from icuas26_evaluation.referee.coverage.batteries import UnheardBattery, UnseenDrain
from icuas26_evaluation.referee.coverage.dropouts import DropoutFinder, DropoutRule, SeenPose
from icuas26_evaluation.referee.coverage.silence import LONG_SILENCE, SilenceRule
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.swarm.connectivity import RelayTime
from icuas26_evaluation.referee.uav.battery import BatteryRule
from icuas26_evaluation.referee.uav.bounds import BoundsRule
from icuas26_evaluation.referee.uav.crashes import CrashRule
from icuas26_evaluation.referee.uav.falls import Descent, UnseenImpact
from icuas26_evaluation.referee.uav.landing import AIR, LandingRule
from icuas26_evaluation.referee.uav.obstacles import ObstacleRule
from icuas26_evaluation.referee.uav.shelves import ShelfRule
from icuas26_evaluation.referee.uav.speed import SpeedRule
from icuas26_evaluation.referee.uav.surfaces import Surfaces
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World


class Agent:
    """What the AGV and the UAVs have in common."""

    def __init__(self, name: str, settings: Settings, queue: EventQueue) -> None:
        self.name = name
        self.position: Point | None = None
        self.first_heard_at: float | None = None
        self.poses = SilenceRule(name, Kind.POSE_TIMEOUT, settings, queue, required=name != AGV)
        self.silent_time = 0.0
        self._queue = queue
        self._warned_of: set[Kind] = set()

    def hear_pose(self, time: float, message: PoseMessage) -> bool:
        """Whether the pose is usable."""
        if not message.usable:
            self._warn_once(Kind.BAD_POSE, time, message.position)
            return False
        if self.first_heard_at is None:
            self.first_heard_at = time
        self.poses.hear(time)
        return True

    def close_tick(self, time: float, watched: float) -> None:
        self.poses.judge(time, watched, self.position)
        if self.poses.silent:
            self.silent_time += watched

    def _warn_once(self, kind: Kind, time: float, value: object) -> None:
        if kind not in self._warned_of:
            self._warned_of.add(kind)
            finding = MessageFinding(time, self.name, self.position, received=str(value))
            self._queue.add(kind, finding, agent=self.name, uav=self.name)


class Agv(Agent):
    """While it is silent it is taken to stand still."""

    def __init__(self, settings: Settings, queue: EventQueue) -> None:
        super().__init__(AGV, settings, queue)
        self.silences = Switch()
        self.blind_spot: BlindSpot | None = None
        self._missed_for = 0.0

    def watch(self, time: float, watched: float, *, uav_out: bool) -> None:
        """After `close_tick`. Its silence matters only while a UAV is out of the base."""
        self.silences.set(time, on=self.poses.silent)
        if self.poses.heard_lately or not self.poses.heard:
            self._missed_for = 0.0
        elif uav_out:
            self._missed_for += watched
        if self._missed_for > LONG_SILENCE and not self.blind_spot:
            self.blind_spot = ReviewReason.AGV_SILENT.at(self.poses.heard_at, AGV)


class Uav(Agent):
    """It holds the order in which its rules see a pose, a battery reading and a tick."""

    def __init__(
        self, name: str, world: World, settings: Settings, surfaces: Surfaces, queue: EventQueue
    ) -> None:
        super().__init__(name, settings, queue)
        self.track = Track(settings)
        self.crashes = CrashRule(name, settings, queue)
        self.obstacles = ObstacleRule(name, settings, self.crashes, queue)
        self.landing = LandingRule(name, world, settings, surfaces, self.crashes, queue)
        self.battery = BatteryRule(name, settings, queue)
        self.images = SilenceRule(name, Kind.IMAGE_TIMEOUT, settings, queue, required=False)
        self.relay = RelayTime()
        self.path: deque[SeenPose] = deque(maxlen=MOST_POSES)
        """Its last unbroken stretch of poses."""
        self.has_flown = False
        self.failed = False
        """A practice scenario has taken it out, so it is judged no further."""
        self.first_place = Place.UNKNOWN
        self.tick_distance = 0.0
        self.tick_clearance = inf
        """The metres flown, and the least distance to an obstacle, since the last judged tick."""
        self._hardware = settings.hardware
        self._bounds = BoundsRule(name, world, settings, queue)
        self._speed = SpeedRule(name, settings.max_vel, queue)
        self._surfaces, self._shelves = surfaces, ShelfRule(name, self.obstacles)
        self._descent, self._unseen_impact = Descent(), UnseenImpact(name)
        self._dropout_finder = DropoutFinder()
        self._dropouts = DropoutRule(name, surfaces, collisions=self.crashes.enabled)
        self._unheard_battery = UnheardBattery(name, self.battery, settings)
        self._unseen_drain = UnseenDrain(name, self.battery, self.poses)
        self._orientation = NO_ORIENTATION
        self._flight_time = self._pad_time = self._silent_in_flight = self._untrusted_time = 0.0
        self._steps_in_flight = self._steps_without_path = 0

    @property
    def flying(self) -> bool:
        """In the air at a position that can be believed."""
        is_seen = self.track.trusted and not (self.poses.silent or self.failed)
        return self.landing.place is AIR and is_seen

    @property
    def lost(self) -> bool:
        return self.poses.silent and self.landing.place is AIR

    @property
    def place(self) -> Place:
        """Where it is known to be."""
        if self.crashes.wrecked:
            return Place.WRECK
        return self.landing.place if self.track.trusted else Place.UNKNOWN

    @property
    def in_air(self) -> bool:
        """As last seen. One that has just touched down in the base is not."""
        is_up = not self.landing.low_over_base or self._descent.plunging
        return self.landing.place is AIR and is_up and not self.failed

    def take_pose(
        self,
        message: PoseMessage,
        time: float,
        track_time: float,
        clearance: float,
        contact: Contact | None,
        clock: ClockReading,
    ) -> None:
        """`track_time` is mission time on a scale that does not wait for time zero."""
        pose, track, landing = message.position, self.track, self.landing
        is_evidence = track.add(track_time, pose)
        orientation_before, self._orientation = self._orientation, message.orientation
        if self._hardware and is_evidence and landing.place is not AIR:
            on_floor = landing.is_on_floor(pose)
            self.crashes.look_for_low_flip(time, message.orientation, pose, on_floor=on_floor)
        self.crashes.take_orientation(time, message.orientation, track.position)
        if not is_evidence:
            self._speed.forget()
            self.obstacles.note_jumps(time, track)
            return

        is_first, self.position = self.position is None, pose
        if not self.has_flown:
            landing.floor.learn(track_time, pose, message.orientation)
        if self._descent.add(track_time, pose, track.teleported):
            self._look_for_impact(time, pose, clearance)
        if self._unseen_impact.blind_spot:
            self._unseen_impact.follow(time, pose[2])
        landing.update(time, pose, message.orientation, track, clearance)
        self._bounds.update(time, pose, track)

        seen = SeenPose(time, message.arrival, pose, message.orientation, landing.place, clearance)
        if track.came_from is None:
            self.path.clear()
        else:
            self.tick_distance += dist(track.came_from, pose)
        self.path.append(seen)
        if clearance < self.tick_clearance:
            self.tick_clearance = clearance
            self.obstacles.note_clearance(time, clearance, pose)
        if contact:
            approach = [earlier.pose for earlier in islice(reversed(self.path), 3)][::-1]
            orientations = orientation_before, message.orientation
            self.obstacles.note_contact(time, contact, approach, orientations)
        for shelf in self._surfaces.shelves_near(pose):
            self._shelves.follow(shelf, self.path)

        if is_first:
            self.first_place = seen.place
            self._dropouts.judge_start(seen, out_of_bounds=self._bounds.started_outside)
        if seen.place is AIR:
            self._follow_flight(seen, is_first=is_first)
        for dropout in self._dropout_finder.add(seen, clock):
            self._dropouts.judge(dropout)
        if self._hardware:
            seen.carried = self.crashes.is_parked(time)
            self._speed.add(track_time, pose)

    def _follow_flight(self, seen: SeenPose, *, is_first: bool) -> None:
        self.has_flown, self.crashes.in_air_at = True, seen.time
        if not is_first:
            self._steps_in_flight += 1
            self._steps_without_path += self.track.came_from is None
        if self.crashes.enabled:
            self.landing.floor.look_for_touch(seen.time, seen.pose, seen.orientation)

    def _look_for_impact(self, time: float, pose: Point, clearance: float) -> None:
        descent, surface = self._descent, self.landing.surface_at(pose, clearance)
        is_low = surface is not None or pose[2] <= self.landing.floor.standing + GROUND_HEIGHT
        if is_low and self.crashes.enabled:
            self._unseen_impact.note(time, pose[2], descent.possible_impact())
        if surface is not None and descent.is_fast:
            self.crashes.take_impact(time, pose, descent.impact(surface))
            descent.end()

    def take_failure(self, time: float) -> None:
        self._queue.add(Kind.UAV_FAILED, Finding(time, self.name, self.position), uav=self.name)
        self.failed, self.position = True, None

    def note_pause(self, false_pause_seconds: float) -> None:
        """The simulator seems paused, or has just turned out to have run for these seconds."""
        self.track.note_pause()
        if false_pause_seconds and self.in_air:
            self._unheard_battery.note_uncounted_flight(false_pause_seconds)

    def take_battery(self, time: float, message: BatteryMessage) -> None:
        if self._hardware and usable(message.status_bits):
            landed = self.landing.place is not AIR
            self.crashes.take_status(time, int(message.status_bits), self.position, landed=landed)
        if is_reading(message.level, self._hardware):
            level, in_base = level_of(message.level), self.landing.low_over_base
            self._unheard_battery.hear(level)
            self.battery.update(time, level, self.position, self.has_flown, in_base)
        elif not usable(message.level):
            self._warn_once(Kind.BAD_BATTERY, time, message.level)

    def close_tick(self, time: float, watched: float) -> None:
        if self.failed:
            return
        super().close_tick(time, watched)
        landing, place = self.landing, self.landing.place
        if place is AIR and self.poses.silent:
            self._silent_in_flight += watched
        elif place is AIR:
            self._flight_time += watched
        elif place is Place.PAD:
            self._pad_time += watched
        elif place is Place.BASE and not self._hardware:
            self._unseen_drain.watch(on_floor=landing.is_on_floor(self.position))
        if not self.track.trusted:
            self._untrusted_time += watched
        self._unheard_battery.pass_time(time, watched, place is AIR, landing.low_over_base)
        if self.crashes.wrecked:
            self.obstacles.note_wreck()
        if self._hardware:
            self.images.judge(time, watched, self.position)
            if watched:
                self._speed.judge(time)
            else:
                self._speed.forget()

    def blind_spots(self, time: float) -> Iterator[BlindSpot | None]:
        """What went unseen of this UAV, if the run ends now."""
        yield from self._dropouts.blind_spots
        if self.failed:
            return
        if not self.crashes.wrecked:
            yield from (self._unseen_impact.blind_spot, *self.landing.blind_spots.values())
        if self.path and (self.path[-1].place is AIR or self._is_taking_off()):
            yield self._dropouts.loss(self.path[-1], time)
        if not self._hardware:
            yield from (self._unheard_battery.blind_spot, self._unseen_drain.blind_spot)

    def _is_taking_off(self) -> bool:
        """It keeps its place in the base until it is well clear."""
        track, landing = self.track, self.landing
        is_up = landing.place is Place.BASE and not landing.is_on_floor(self.position)
        return is_up and track.trusted and not track.still and not self.crashes.motors_stopped

    def figures(self, closest_uav: Closest | None) -> UavFigures:
        heard = Heard(
            first_place=self.first_place,
            first_outside_bounds=self._bounds.started_outside,
            images=self.images.heard,
            silent_in_flight=self._silent_in_flight,
            silent_at_rest=max(self.silent_time - self._silent_in_flight, 0.0),
            disbelieved=self._untrusted_time,
            without_battery=self._unheard_battery.stale_time,
            share_without_path=self._steps_without_path / max(self._steps_in_flight, 1),
        )
        return UavFigures(
            has_flown=self.has_flown,
            flight_time=self._flight_time,
            pad_time=self._pad_time,
            lowest_battery=self.battery.lowest,
            lowest_battery_at=self.battery.lowest_at,
            recharges=None if self._hardware else len(self.battery.recharge_times),
            recharge_times=tuple(self.battery.recharge_times),
            closest_obstacle=self.obstacles.closest,
            closest_uav=closest_uav,
            crash_called=self.obstacles.has_x1,
            jumps=self.track.jumps,
            first_jump_at=self.obstacles.first_jump_at,
            sole_relay_time=self.relay.total,
            longest_sole_relay=self.relay.longest,
            heard=heard,
        )
