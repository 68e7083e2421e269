"""One UAV or the AGV, with the rules that follow it from sample to sample."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from math import dist, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.readings import is_reading
from icuas26_evaluation.edges.samples import AGV, NO_ORIENTATION, Quaternion
from icuas26_evaluation.edges.snapshot import Contact
from icuas26_evaluation.edges.track import Track, usable
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, Place
from icuas26_evaluation.record.measured import BlindSpot, Closest, Heard, UavFigures
from icuas26_evaluation.record.spans import Switch
from icuas26_evaluation.referee.coverage.blind_spots import LONG_SILENCE, ParkedDrain, PoseGaps, SeenPose
from icuas26_evaluation.referee.coverage.silence import Silence
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.swarm.relays import RelayTime
from icuas26_evaluation.referee.uav.battery import RECHARGE_GAIN, Battery
from icuas26_evaluation.referee.uav.bounds import Bounds
from icuas26_evaluation.referee.uav.crashes import Crashes
from icuas26_evaluation.referee.uav.falls import Descent
from icuas26_evaluation.referee.uav.landing import AIR, Landing
from icuas26_evaluation.referee.uav.obstacles import Motion, Obstacles
from icuas26_evaluation.referee.uav.speed import Speed
from icuas26_evaluation.referee.uav.surfaces import Surfaces
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

_MOST_POSES = 2000


class Agent:
    """What the AGV and the UAVs have in common."""

    def __init__(self, name: str, settings: Settings, queue: EventQueue) -> None:
        self.name = name
        self.position: Point | None = None
        self.first_heard_at: float | None = None
        self.poses = Silence(name, Kind.POSE_TIMEOUT, settings.timeout_threshold, queue, required=name != AGV)
        self.silent_time = 0.0
        self._queue = queue
        self._reported: set[Kind] = set()

    def hear_pose(self, time: float, pose: Point) -> bool:
        """Whether the pose is usable."""
        if not usable(*pose):
            self._report_once(Kind.BAD_POSE, time, pose)
            return False
        if self.first_heard_at is None:
            self.first_heard_at = time
        self.poses.hear(time)
        return True

    def close_tick(self, time: float, watched: float) -> None:
        self.poses.judge(time, watched, self.position)
        if self.poses.silent:
            self.silent_time += watched

    def _report_once(self, kind: Kind, time: float, value: object) -> None:
        if kind not in self._reported:
            self._reported.add(kind)
            finding = Finding(time, self.name, self.position, received=str(value))
            self._queue.add(kind, finding, agent=self.name, uav=self.name)


class Agv(Agent):
    """While it is silent it is taken to stand still."""

    def __init__(self, settings: Settings, queue: EventQueue) -> None:
        super().__init__(AGV, settings, queue)
        self.silences = Switch()
        self.blind_spot: BlindSpot | None = None
        self._missed = 0.0

    def watch(self, time: float, watched: float, *, uav_out: bool) -> None:
        """After `close_tick`. Its silence matters only while a UAV is out of the base."""
        self.silences.set(time, on=self.poses.silent)
        if self.poses.heard and not self.poses.heard_lately:
            self._missed += watched * uav_out
        else:
            self._missed = 0.0
        if self._missed > LONG_SILENCE and not self.blind_spot:
            message = "The AGV stopped reporting in mid-run, so its link could not be judged."
            self.blind_spot = BlindSpot(self.poses.heard_at, AGV, message)


class Uav(Agent):
    """It holds the order in which its rules see a pose."""

    def __init__(self, name: str, world: World, settings: Settings, surfaces: Surfaces, queue: EventQueue) -> None:
        super().__init__(name, settings, queue)
        self.track = Track(settings)
        self.crashes = Crashes(name, settings, queue)
        self.obstacles = Obstacles(name, settings, self.crashes, queue)
        self.landing = Landing(name, world, settings, surfaces, self.crashes, queue)
        self.bounds = Bounds(name, world, settings, queue)
        self.battery = Battery(name, settings, queue)
        self.images = Silence(name, Kind.IMAGE_TIMEOUT, settings.timeout_threshold, queue, required=False)
        self.speed = Speed(name, settings.max_vel, queue)
        self.relay = RelayTime()
        self.path: deque[SeenPose] = deque(maxlen=_MOST_POSES)
        """Its last unbroken stretch of poses."""
        self.travelled = 0.0
        """Metres since someone last cleared this."""
        self.has_flown = False
        self.first_place = Place.UNKNOWN
        self.tick_clearance = inf
        self._hardware = settings.hardware
        self._descent = Descent()
        self._pose_gaps = PoseGaps(name, surfaces)
        self._parked_drain = ParkedDrain(name)
        self._turn = NO_ORIENTATION
        self._flight_time = self._pad_time = 0.0
        self._silent_in_flight = self._time_disbelieved = 0.0
        self._steps = self._unjoined_steps = 0

    @property
    def flying(self) -> bool:
        """In the air at a position that can be believed."""
        return self.landing.place is AIR and self.track.trusted and not self.poses.silent

    @property
    def lost(self) -> bool:
        return self.poses.silent and self.landing.place is AIR

    @property
    def home(self) -> bool:
        return self.landing.place is Place.BASE and self.track.trusted and self.crashes.wrecked_at is None

    @property
    def in_air(self) -> bool:
        """As last seen. One that has just touched down in the base is not."""
        return self.landing.place is AIR and (not self.landing.low_over_base or self._descent.plunging)

    def take_pose(
        self, seen: SeenPose, track_time: float, turn: Quaternion, contact: Contact | None, rate: float
    ) -> None:
        """`track_time` is mission time on a scale that does not wait for time zero."""
        time, pose, clearance, track, landing = seen.time, seen.pose, seen.clearance, self.track, self.landing
        is_evidence = track.add(track_time, pose)
        turned_from, self._turn = self._turn, turn
        self.crashes.take_turn(time, turn, track.position)
        if not is_evidence:
            self.speed.forget()
            self.obstacles.note_jumps(time, track)
            return

        is_first, self.position = self.position is None, pose
        if not self.has_flown:
            landing.floor.learn(pose)
        if self._descent.add(track_time, pose) and (surface := landing.surface_at(pose, clearance)) is not None:
            self.crashes.take_impact(time, pose, *self._descent.impact(surface))
        landing.update(time, pose, track, clearance)
        self.bounds.update(time, pose, track)
        seen.place = landing.place

        if track.came_from is None:
            self.path.clear()
        else:
            self.travelled += dist(track.came_from, pose)
        self.path.append(seen)
        if clearance < self.tick_clearance:
            self.tick_clearance = clearance
            self.obstacles.note_clearance(time, clearance, track)
        if contact:
            poses = [each.pose for each in islice(reversed(self.path), 3)][::-1]
            self.obstacles.note_contact(time, contact, Motion(poses, (turned_from, turn)))

        if is_first:
            self.first_place = seen.place
            self._pose_gaps.start(time, seen.place, out_of_bounds=self.bounds.started_outside)
        if seen.place is AIR:
            self.has_flown, self.crashes.in_air_at = True, time
            if not is_first:
                self._steps += 1
                self._unjoined_steps += track.came_from is None
            landing.floor.look_for_touch(time, pose, turn)
        self._pose_gaps.add(seen, rate)
        if self._hardware:
            seen.carried = self.crashes.is_parked(time)
            self.speed.add(track_time, pose)

    def note_pause(self, *, belied: float) -> None:
        """The simulator's stamps have stopped. `belied` is as the clock has it."""
        self.track.note_pause()
        self._descent.note_pause()
        if belied and self.in_air:
            self.battery.doubt_pause(belied)

    def take_battery(self, time: float, reading: float, status_bits: float) -> None:
        if self._hardware and usable(status_bits):
            self.crashes.take_status(time, int(status_bits), self.position, landed=self.landing.place is not AIR)
        if not usable(reading):
            self._report_once(Kind.BAD_BATTERY, time, reading)
        elif is_reading(reading, self._hardware):
            self.battery.update(time, reading, self.position, self.has_flown, self.landing.low_over_base)

    def close_tick(self, time: float, watched: float) -> None:
        super().close_tick(time, watched)
        place = self.landing.place
        if place is AIR and self.poses.silent:
            self._silent_in_flight += watched
        elif place is AIR:
            self._flight_time += watched
        elif place is Place.PAD:
            self._pad_time += watched
        elif place is Place.BASE and not self._hardware:
            self._parked_drain.watch(self.battery.level, self.poses, standing=self.landing.stands_at(self.position))
        if not self.track.trusted:
            self._time_disbelieved += watched
        self.battery.pass_time(time, watched, place is AIR, self.landing.low_over_base)
        if self.crashes.wrecked_at is not None:
            self.obstacles.note_wreck()
        if self._hardware:
            self.images.judge(time, watched, self.position)
            if watched:
                self.speed.judge(time)
            else:
                self.speed.forget()

    def blind_spots(self, time: float) -> Iterator[BlindSpot]:
        # It keeps its place in the base until it is well clear.
        taking_off = self.track.trusted and self.landing.is_lifting_off(self.position, self.track)
        yield from self._pose_gaps.blind_spots(time, taking_off=taking_off and not self.crashes.motors_stopped)
        yield from filter(None, [self.battery.blind_spot, self._parked_drain.blind_spot])
        drained = self.battery.first_level - self.battery.lowest
        if not self.poses.heard and not self._hardware and drained >= RECHARGE_GAIN:
            yield BlindSpot(0.0, self.name, f"{self.name} sent no pose, but its battery drained as in flight.")

    def figures(self, closest_uav: Closest | None) -> UavFigures:
        heard = Heard(
            first_place=self.first_place,
            first_outside_bounds=self.bounds.started_outside,
            images=self.images.heard,
            silent_in_flight=self._silent_in_flight,
            silent_at_rest=max(self.silent_time - self._silent_in_flight, 0.0),
            disbelieved=self._time_disbelieved,
            without_battery=self.battery.stale_time,
            share_without_path=self._unjoined_steps / max(self._steps, 1),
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
            crash_called=self.obstacles.logged,
            jumps=self.track.jumps,
            first_jump_at=self.obstacles.first_jump_at,
            sole_relay_time=self.relay.total,
            longest_sole_relay=self.relay.longest,
            heard=heard,
        )
