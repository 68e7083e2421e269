"""Whole missions for the ranking's tests, and what a second listener makes of them."""

import random
from dataclasses import replace
from datetime import datetime, timedelta

from icuas26_evaluation.edges.samples import BATTERY, POSE
from support import bags
from support.flights import Flight

BAG_EPOCH = "2026-05-28T20:26:40+00:00"


class NoisyFlight(Flight):
    """Its poses jitter by a millimetre, as a real estimator's do."""

    def __init__(self, seed, *uavs, **settings):
        super().__init__(*uavs, **settings)
        self._chance = random.Random(seed)

    def emit(self):
        true = dict(self.at)
        self.at |= {
            name: tuple(value + self._chance.gauss(0, 0.001) for value in true[name])
            for name in self.uavs
        }
        super().emit()
        self.at = true


def mission(team="A", hover=6.0, *, noise=None, finds=1, ending="home", **settings):
    """One UAV over the base of our own world. It ends at `home`, in a `crash`, or `aloft`."""
    settings = {"team_name": team, "world": "pillars_1"} | settings
    flight = Flight(**settings) if noise is None else NoisyFlight(noise, **settings)
    flight.at["AGV"] = (1.0, 0.0, 0.5)
    flight.wait(0.6)
    flight.climb(2.0)
    targets = [
        marker
        for marker in sorted(flight.world.markers)
        if flight.settings.marker_type(marker) == "target"
    ]
    for marker in targets[:finds]:
        flight.report(marker, flight.world.markers[marker])
    flight.wait(hover)
    if ending == "crash":
        flight.drop()
        flight.wait(1.0)
    elif ending == "home":
        flight.mission_done()
        flight.land()
    return flight


def overheard(flight, start=0.0, end=1e9, loss=0.0, **settings):
    """The flight as a referee hears it that listens from `start` to `end`, and loses poses."""
    other = Flight(
        flight.settings.num_robots,
        **{"team_name": flight.settings.team_name, "world": "pillars_1"} | settings,
    )
    chance = random.Random(0)
    for tick in (tick for tick in flight.ticks if start <= tick.time <= end):
        samples = tick.batch.samples[[chance.random() >= loss for _ in tick.batch.samples]]
        other.ticks.append(
            replace(tick, batch=replace(tick.batch, samples=samples, fresh=not other.ticks))
        )
    return other


def messages_of(flight, delay=0.0):
    """What `ros2 bag record` hears of a flight that began `delay` seconds after `BAG_EPOCH`."""
    messages = []
    for tick in flight.ticks:
        for arrival, kind, agent, *values in tick.batch.samples.tolist():
            name, time = (*flight.uavs, "AGV")[int(agent)], arrival + delay
            if kind == BATTERY:
                messages.append(bags.battery(time, name, values[0]))
            elif name == "AGV":
                messages.append(bags.agv(time, values[:3]))
            elif kind == POSE:
                messages.append(bags.pose(time, name, values[:3]))
        messages += [bags.report(tick.time + delay, *report) for report in tick.reports]
        messages += [bags.mission_done(tick.time + delay)] * tick.mission_done
    return messages


def write_bag_of(flight, folder, start=0.0):
    """The flight's bag from `start` on."""
    return bags.write_bag(folder, [sent for sent in messages_of(flight) if sent.time >= start])


def later(seconds):
    return (datetime.fromisoformat(BAG_EPOCH) + timedelta(seconds=seconds)).isoformat()
