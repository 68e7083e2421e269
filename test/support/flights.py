"""Scripted flights judged by the core, with no ROS and no clock."""

import zlib
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from math import cos, radians, sin

from icuas26_evaluation.common.codec import encode
from icuas26_evaluation.edges.samples import (
    NO_ORIENTATION,
    Batch,
    Report,
    Tick,
    battery_sample,
    image_sample,
    pose_sample,
    sample_array,
)
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.run_files import RunFiles
from icuas26_evaluation.nodes.demo_plan import DONE_AT, DURATION, DemoPlan
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.run import conclude
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.referee.replay import Replay
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles, find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import Pad, Rectangle, World
from support.script import STEP, Script
from support.shapes import voxels_of

FLOOR, WALL = (-10, -10, -0.1, 10, 10, 0.1), (4, -2, 0, 4.5, 2, 3)
PAD = Pad(Rectangle(-5.15, -0.15, -4.85, 0.15), 1.5, 15)
MARKERS = {3: (4.0, 0.0, 1.0), 7: (4.5, 1.0, 2.0), 15: (-5.15, 0.0, 1.5), 25: (4.0, -1.0, 1.0)}


@cache
def yard():
    """A 20 m square with the base in the middle, a wall to the east and a pad to the west."""
    return World(
        "yard",
        Rectangle(-1, -1, 1, 1),
        (PAD,),
        MARKERS,
        Rectangle(-10, -10, 10, 10),
        voxels_of([FLOOR, WALL]),
    )


class Flight(Script):
    """In the yard, in the `World` given as `arena`, or in the one that `world` names."""

    def __init__(self, uavs=1, arena=None, **settings):
        self.settings = Settings(num_robots=uavs, **settings)
        super().__init__(self.settings.uavs, self.settings.hardware)
        self.files = (
            find_world_files(self.settings) if self.settings.world else WorldFiles("yard", {})
        )
        self.world = (
            load_world(self.files, self.settings) if self.settings.world else arena or yard()
        )
        self.replay = Replay(self.world, self.settings)
        self.logger = self.replay.logger
        self.events, self.ticks, self.samples = [], [], []
        self.answering, self.fresh = True, True
        self.turn, self.status_bits = {}, {}
        """By UAV: its quaternion and, on hardware, its `supervisor_info`."""
        self._steps, self._skipped = 0, 0.0
        self._reports, self._mission_done = [], False

    @property
    def now(self):
        return self._steps * STEP + self._skipped

    @property
    def codes(self):
        return [event["code"] for event in self.events]

    @property
    def messages(self):
        return [event["message"] for event in self.events]

    def only(self, code):
        (event,) = (event for event in self.events if event["code"] == code)
        return event

    def finding(self, code):
        return self.only(code)["evidence"]["findings"][0]

    def report(self, marker_id, position):
        self._reports.append(Report(marker_id, position))

    def mission_done(self):
        self._mission_done = True

    def drop(self, name="cf_1", floor=0.02, phase=0.0):
        """A free fall to `floor`, which began `phase` seconds before the last pose."""
        x, y, top = self.at[name]
        while self.at[name][2] > floor:
            phase += STEP
            self.at[name] = (x, y, max(top - 9.81 * phase**2 / 2, floor))
            self.emit()

    def pause_machine(self, seconds):
        self._skipped += seconds

    def emit(self):
        for index, name in enumerate([*self.uavs, "AGV"]):
            if name in self.at and name not in self.silent:
                turn = self.turn.get(name, NO_ORIENTATION)
                self.samples.append(pose_sample(self.now, index, self.at[name], turn))
            if name in self.battery:
                bits = self.status_bits.get(name, 0)
                self.samples.append(battery_sample(self.now, index, self.battery[name], 0.0, bits))
            if name in self.cameras:
                self.samples.append(image_sample(self.now, index))
        if self._steps % 2 == 0:
            self.tick()
        self._steps += 1

    def tick(self):
        batch = Batch(self.now, sample_array(self.samples), self.fresh) if self.answering else None
        self.ticks.append(Tick(self.now, batch, tuple(self._reports), self._mission_done))
        self.events += encode(self.replay.step(self.ticks[-1]))
        self.samples, self._reports, self._mission_done = [], [], False
        self.fresh &= not self.answering

    def stop(self):
        self.events += encode(self.replay.logger.finish())

    @property
    def summary(self):
        return encode(self.run.summary)

    @property
    def verdict(self):
        return encode(self.run.verdict)

    def write_logs(self, folder, flight="0" * 32, started_at=None):
        """Gives the text log's path. Only a named world makes a recording that opens."""
        before = set(folder.glob("*.txt"))
        settings, replay = (
            replace(self.settings, results_dir=str(folder)),
            Replay(self.world, self.settings),
        )
        output = RunFiles(self._header(flight, started_at), settings, self.files, replay.logger)
        for number, tick in enumerate(self.ticks):
            output.add(tick, replay.step(tick))
            if number % 3 == 0:
                output.save(json_too=False)
        output.add(None, replay.logger.finish())
        output.close()
        (text_log,) = set(folder.glob("*.txt")) - before
        return text_log

    def _header(self, flight="", started_at=None):
        origin = Origin("live", flight, started_at or start_of(flight))
        return run_header(self.settings, self.files, self.world, Scoring(), origin)

    @property
    def run(self):
        return conclude(self._header(), self.replay.logger.events, self.replay.logger.measured())


def start_of(flight):
    """Flights with different ids are flown at different times, or they could be one flight."""
    minutes = zlib.crc32(flight.strip("0").encode()) % 500_000
    return (
        datetime.fromisoformat("2026-06-15T10:00:00+00:00") + timedelta(minutes=minutes)
    ).isoformat()


def tilted(degrees, axis=0):
    """A quaternion about x, y or z."""
    turn = [0.0, 0.0, 0.0, cos(radians(degrees) / 2)]
    turn[axis] = sin(radians(degrees) / 2)
    return tuple(turn)


def airborne(uavs=1, height=1.0, **settings):
    """A flight whose UAVs hover over the base, with the take-off's events forgotten."""
    flight = Flight(uavs, **settings)
    flight.wait(0.6)
    flight.climb(height, speed=0.8)
    flight.wait(0.4)
    flight.events.clear()
    return flight


def eventful_flight(**settings):
    """Two UAVs in our own world: an outage, all kinds of marker, T1, a glitch crash, and M2."""
    flight = Flight(2, **{"world": "pillars_1", "comm_range": 4.0} | settings)
    markers = {
        flight.settings.marker_type(marker): marker for marker in sorted(flight.world.markers)
    }
    flight.at["AGV"] = (1.0, 0.0, 0.5)
    flight.wait(0.6)
    flight.climb(1.0)
    for marker_id in (*markers.values(), 999):
        x, y, z = flight.world.markers.get(marker_id, (1.0, 1.0, 1.0))
        flight.report(marker_id, (x + 0.1, y, z))
        flight.wait(0.4)
    flight.fly(4.0, AGV=(1.0, 0.0, 7.0))
    flight.fly(4.0, AGV=(1.0, 0.0, 0.5))
    flight.battery["cf_2"] = 19.0
    hover = flight.at["cf_1"]
    for flight.at["cf_1"] in [(0.0, 0.0, 0.0), hover] * 5:
        flight.wait(0.1)
    flight.wait(2.4)
    flight.mission_done()
    flight.land()
    return flight


def demo_flight(**settings):
    """The demo's script. cf_5 lands on a pad, and the AGV outruns its relay once."""
    plan, flight = DemoPlan(), Flight(5, **{"world": "pillars_1", "comm_range": 6.0} | settings)
    while (now := flight.now) < DURATION:
        flight.at |= dict(zip([*flight.uavs, "AGV"], [*plan.uavs(now), plan.agv(now)], strict=True))
        flight.battery |= dict(zip(flight.uavs, plan.batteries(now), strict=True))
        for sighting in plan.reports(now - STEP, now):
            flight.report(*sighting)
        if now >= DONE_AT:
            flight.mission_done()
        flight.emit()
    return flight
