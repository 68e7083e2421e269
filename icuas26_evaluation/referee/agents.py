"""One UAV or the AGV, with the rules that follow it from sample to sample."""

from math import inf

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.samples import AGV
from icuas26_evaluation.edges.track import Track, usable
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, Place
from icuas26_evaluation.record.measured import Closest, Heard, UavFigures
from icuas26_evaluation.referee.battery import Battery
from icuas26_evaluation.referee.bounds import Bounds
from icuas26_evaluation.referee.crashes import Crashes
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.landing import Landing
from icuas26_evaluation.referee.relays import RelayTime
from icuas26_evaluation.referee.silence import Silence
from icuas26_evaluation.referee.speed import Speed
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

_STALE_BATTERY = 5.0


class Agent:
    def __init__(self, name: str, settings: Settings, queue: EventQueue) -> None:
        self.name = name
        self.position: Point | None = None
        self.first_heard_at: float | None = None
        self.poses = Silence(name, Kind.POSE_TIMEOUT, settings.timeout_threshold, queue, required=name != AGV)
        self.silent_time = 0.0
        self._queue = queue
        self._reported: set[Kind] = set()

    def take_pose(self, time: float, arrival: float, age: float, pose: Point, clearance: float) -> None:
        if not usable(*pose):
            self._report_once(Kind.BAD_POSE, time, pose)
            return
        if self.first_heard_at is None:
            self.first_heard_at = time
        self.poses.hear(age)
        self._move(time, arrival, pose, clearance)

    def close_tick(self, time: float, watched: float) -> None:
        self.poses.judge(time, watched, self.position)
        self.silent_time += watched * self.poses.silent

    def _move(self, time: float, arrival: float, pose: Point, clearance: float) -> None:
        self.position = pose

    def _report_once(self, kind: Kind, time: float, value: object) -> None:
        if kind not in self._reported:
            self._reported.add(kind)
            finding = Finding(time, self.name, self.position, received=str(value))
            self._queue.add(kind, finding, agent=self.name, uav=self.name)


class Uav(Agent):
    def __init__(self, name: str, world: World, settings: Settings, queue: EventQueue) -> None:
        super().__init__(name, settings, queue)
        self.track = Track(settings)
        self.landing = Landing(name, world, settings, queue)
        self.bounds = Bounds(name, world, settings, queue)
        self.battery = Battery(name, settings, queue)
        self.crashes = Crashes(name, settings, queue)
        self.images = Silence(name, Kind.IMAGE_TIMEOUT, settings.timeout_threshold, queue, required=False)
        self.speed = Speed(name, settings.max_vel, queue)
        self.relay = RelayTime()
        self.closest_uav: Closest | None = None
        self.has_flown = False
        self.first_place = Place.UNKNOWN
        self.tick_clearance = inf
        self._hardware = settings.hardware
        self._time_in = dict.fromkeys(Place, 0.0)
        self._silent_in_flight = self._time_disbelieved = self._time_without_battery = 0.0
        self._steps = self._unjoined_steps = 0

    @property
    def flying(self) -> bool:
        """In the air at a position that can be believed."""
        return self.landing.place is Place.AIR and self.track.trusted and not self.poses.silent

    @property
    def lost(self) -> bool:
        return self.poses.silent and self.landing.place is Place.AIR

    @property
    def home(self) -> bool:
        return self.landing.place is Place.BASE and self.track.trusted

    def take_battery(self, time: float, reading: float) -> None:
        if usable(reading):
            self.battery.update(time, reading, self.position, self.has_flown and self.landing.place is Place.BASE)
        else:
            self._report_once(Kind.BAD_BATTERY, time, reading)

    def close_tick(self, time: float, watched: float) -> None:
        super().close_tick(time, watched)
        if self.lost:
            self._silent_in_flight += watched
        else:
            self._time_in[self.landing.place] += watched
        self._time_disbelieved += watched * (not self.track.trusted)
        heard_at = self.battery.last_heard_at
        self._time_without_battery += watched * (heard_at is not None and time - heard_at > _STALE_BATTERY)
        if self._hardware:
            self.images.judge(time, watched, self.position)
            if watched:
                self.speed.judge(time)
            else:
                self.speed.forget()

    def figures(self) -> UavFigures:
        heard = Heard(
            first_place=self.first_place,
            first_outside_bounds=self.bounds.started_outside,
            images=self.images.heard,
            silent_in_flight=self._silent_in_flight,
            silent_at_rest=max(self.silent_time - self._silent_in_flight, 0.0),
            disbelieved=self._time_disbelieved,
            without_battery=self._time_without_battery,
            share_without_path=self._unjoined_steps / max(self._steps, 1),
        )
        return UavFigures(
            has_flown=self.has_flown,
            flight_time=self._time_in[Place.AIR],
            pad_time=self._time_in[Place.PAD],
            lowest_battery=self.battery.lowest,
            lowest_battery_at=self.battery.lowest_at,
            recharges=None if self._hardware else len(self.battery.recharge_times),
            recharge_times=tuple(self.battery.recharge_times),
            closest_obstacle=self.crashes.closest,
            closest_uav=self.closest_uav,
            crash_called=self.crashes.logged,
            jumps=self.track.jumps,
            first_jump_at=self.crashes.first_jump_at,
            sole_relay_time=self.relay.total,
            longest_sole_relay=self.relay.longest,
            heard=heard,
        )

    def _move(self, time: float, arrival: float, pose: Point, clearance: float) -> None:
        track = self.track
        if not track.add(arrival, pose):
            self.speed.forget()
            self.crashes.note_jumps(time, track)
            return
        is_first, self.position = self.position is None, pose
        self.landing.update(time, pose, track)
        self.bounds.update(time, pose, track)
        self.crashes.note_clearance(time, clearance, track)
        self.tick_clearance = min(self.tick_clearance, clearance)
        if is_first:
            self.first_place = self.landing.place
        elif self.landing.place is Place.AIR:
            self._steps += 1
            self._unjoined_steps += track.came_from is None
        self.has_flown |= self.landing.place is Place.AIR
        if self._hardware:
            self.speed.add(arrival, pose)
