"""The verdict on bags as anyone would make them up: straight legs, instant stops, any rate."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import pytest

from icuas26_evaluation import judge
from support import bags
from support.flights import tilted

ARENA = {"world": "empty", "charging_area": [-1.5, -1.5, 1.5, 1.5], "bounds": [-20, -20, 20, 20]}
FLYING, TUMBLED, ARMED = 16, 32, 2


class Route:
    """Where one UAV is at each moment. It starts with two seconds at rest."""

    def __init__(self, x=0.5, y=0.5, floor=0.015):
        self.floor, self.points = floor, [(0.0, x, y, floor), (2.0, x, y, floor)]

    @property
    def end(self):
        return self.points[-1][0]

    def at(self, time):
        times, *axes = zip(*self.points, strict=True)
        return tuple(float(np.interp(time, times, axis)) for axis in axes)

    def go(self, speed=1.0, **goal):
        time, *here = self.points[-1]
        there = [goal.get(axis, value) for axis, value in zip("xyz", here, strict=True)]
        self.points.append((time + np.linalg.norm(np.subtract(there, here)) / speed, *there))
        return self

    def wait(self, seconds):
        self.points.append((self.end + seconds, *self.points[-1][1:]))
        return self

    def land(self, speed=1.0, rest=2.0):
        return self.go(speed, z=self.floor).wait(rest)

    def drop(self):
        start, x, y, top = self.points[-1]
        seconds = np.linspace(0, sqrt(2 * (top - self.floor) / 9.81), 100)[1:]
        self.points += [(start + time, x, y, top - 9.81 * time**2 / 2) for time in seconds]
        return self.wait(2)


@dataclass
class Bag:
    """`level`, `bits`, `turn` and `heard` are the first UAV's, as functions of mission time."""

    routes: list
    rate: int = 10
    battery_rate: int = 10
    stamped: bool = False
    factor: float = 1.0
    level: object = lambda time: 90.0
    bits: object = None
    turn: object = lambda time: bags.LEVEL
    heard: object = lambda time: True
    blackout: tuple = (0, 0)

    def messages(self):
        end = max(route.end for route in self.routes)
        for number, route in enumerate(self.routes):
            uav = f"cf_{number + 1}"
            for time in np.arange(int(end * self.rate) + 1) / self.rate:
                if number or self.heard(time):
                    turn = bags.LEVEL if number else self.turn(time)
                    yield bags.pose(time / self.factor, uav, route.at(time), orientation=turn)
            for time in np.arange(int(end * self.battery_rate) + 1) / self.battery_rate:
                if self.bits:
                    yield bags.status(time, uav, 3.9, bits=self.bits(time))
                elif (level := 90.0 if number else self.level(time)) is not None:
                    yield bags.battery(time / self.factor, uav, level, stamp=time * self.stamped)
        yield bags.mission_done((end - 1.9) / self.factor)

    def judged(self, folder, **settings):
        start, end = self.blackout
        messages = sorted(
            (message for message in self.messages() if not start < message.time < end),
            key=lambda message: message.time,
        )
        return judge(
            bags.write_bag(folder / f"bag_{len(list(folder.iterdir()))}", messages),
            **ARENA | settings,
        )


def outcome(run):
    return " ".join(
        [
            *(event.code for event in run.events if event.code not in ("M3", "W1")),
            run.verdict.status,
        ]
    )


@pytest.mark.parametrize("rate", [10, 20, 50, 100])
@pytest.mark.parametrize(("impact", "ending"), [(3.3, "X2 void"), (2.9, "B1 M2 valid")])
def test_three_metres_a_second_part_a_fall_from_a_landing(rate, impact, ending, tmp_path):
    dropped = Route().go(z=0.015 + impact**2 / (2 * 9.81)).wait(0.5).drop()
    driven = Route().go(2, z=2).wait(0.5).land(impact)
    assert [outcome(Bag([path], rate).judged(tmp_path)) for path in (dropped, driven)] == [
        f"B2 {ending}"
    ] * 2


@pytest.mark.parametrize("late", [0.0, 0.03, 0.06, 0.09])
def test_a_fall_onto_the_origin_is_no_jump_to_it(late, tmp_path):
    run = Bag([Route(0, 0, 0).go(2, z=4).wait(0.5 + late).drop()]).judged(tmp_path)
    assert (outcome(run), run.summary.uavs["cf_1"].jumps) == ("B2 X2 void", 0)


@pytest.mark.parametrize("floor", [0.0, 0.015, -0.25])
@pytest.mark.parametrize(("lift", "touches"), [(0.0, ["floor"]), (0.04, [])])
def test_a_dip_to_the_floor_outside_is_a_touch_wherever_the_uav_parked(
    floor, lift, touches, tmp_path
):
    route = (
        Route(floor=floor)
        .go(z=1)
        .go(2, x=3)
        .go(z=(floor or 0.015) + lift)
        .wait(0.2)
        .go(z=1)
        .go(2, x=0)
        .land()
    )
    verdict = Bag([route]).judged(tmp_path).verdict
    assert (verdict.status, [touch.against for touch in verdict.touches]) == ("valid", touches)


@pytest.mark.parametrize("battery_rate", [1, 10])
@pytest.mark.parametrize(("level", "status"), [(21, "review"), (24, "valid")])
@pytest.mark.parametrize("speed", [1, 0.2])
def test_a_battery_that_goes_quiet_in_a_hover_takes_the_clock_with_it(
    battery_rate, level, status, speed, tmp_path
):
    route = Route().go(z=1).wait(20).land(speed)
    bag = Bag(
        [route],
        battery_rate=battery_rate,
        stamped=True,
        level=lambda time: level if time < 5 else None,
    )
    assert outcome(bag.judged(tmp_path)) == f"B2 B1 M2 {status}"


def test_a_short_dropout_can_hide_a_fall_but_the_rest_of_a_landing_needs_no_review(tmp_path):
    def status(route, start):
        return (
            Bag([route], heard=lambda time: not start < time < start + 1.4)
            .judged(tmp_path)
            .verdict.status
        )

    assert status(Route().go(z=2).wait(1).drop().wait(1), 4.8) == "review"
    assert status(Route().go(z=2).wait(1).land().wait(1), 5.8) == "valid"


@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("seconds", [20, 20.4, 90, 90.4, 200, 200.4])
@pytest.mark.parametrize("places", [[0], [-1, 1]])
def test_a_blackout_in_flight_needs_a_review_however_long_and_whatever_comes_back_first(
    stamped, seconds, places, tmp_path
):
    routes = [Route(x).go(z=1).wait(seconds + 6).land() for x in places]
    bag = Bag(routes, rate=5, battery_rate=1, stamped=stamped, blackout=(6, 6 + seconds))
    assert bag.judged(tmp_path).verdict.status == "review"


@pytest.mark.parametrize(("sideways", "ending"), [(3.5, "X2 void"), (1.5, "B1 M2 valid")])
def test_a_slanting_descent_hits_the_floor_with_its_whole_speed(sideways, ending, tmp_path):
    route = (
        Route().go(2, z=2.515).go(3, x=sideways).go(np.hypot(2.5, sideways), x=0, z=0.015).wait(2)
    )
    assert outcome(Bag([route]).judged(tmp_path)) == f"B2 {ending}"


@pytest.mark.parametrize(
    ("level", "status"),
    [
        (lambda time: 90 - max(time - 10, 0), "review"),
        (lambda time: min(50 + time, 100), "valid"),
        (lambda time: 90 - time, "valid"),
    ],
    ids=["drains only unseen", "charges", "drains at rest too"],
)
def test_a_uav_that_falls_silent_in_the_base_and_drains_has_flown_unseen(level, status, tmp_path):
    bag = Bag([Route().go(z=1).land(rest=22)], level=level, heard=lambda time: not 8 < time < 22)
    assert bag.judged(tmp_path).verdict.status == status


def test_two_recharges_count_though_the_uav_never_climbs_out_of_the_base_between_them(tmp_path):
    route = Route().go(z=1).go(z=0.15).wait(3).go(z=0.23).wait(3).go(z=0.15).wait(3).land()
    bag = Bag(
        [route], level=lambda time: float(np.interp(time, [0, 4, 7, 10, 13], [60, 50, 70, 60, 90]))
    )
    assert bag.judged(tmp_path).summary.uavs["cf_1"].recharges == 2


def test_a_drone_may_be_turned_over_as_soon_as_it_says_that_it_has_landed(tmp_path):
    def bits(time):
        return TUMBLED if 5.5 < time < 7 else ARMED | FLYING * (2 < time < 4.5)

    bag = Bag(
        [Route().go(z=1).land(rest=6)], bits=bits, turn=lambda time: tilted(180 * (5.5 < time < 7))
    )
    assert outcome(bag.judged(tmp_path)) == "B2 B1 M2 valid"


def test_a_real_drone_that_falls_has_crashed_whatever_its_status_says(tmp_path):
    assert (
        outcome(Bag([Route().go(z=2).wait(1).drop()], bits=lambda time: ARMED).judged(tmp_path))
        == "B2 X2 void"
    )


@pytest.mark.parametrize("chosen", [{"num_robots": 1}, {"num_robots": 1, "uav_names": ["cf_1"]}])
def test_a_flying_uav_that_the_settings_leave_out(chosen, tmp_path):
    routes = [Route(x).go(z=1).land() for x in (-1, 1)]
    rows = [
        ",".join(map(str, (step / 10, f"cf_{number}", *route.at(step / 10))))
        for step in range(60)
        for number, route in enumerate(routes, start=1)
    ]
    (tmp_path / "flight.csv").write_text("\n".join(["t,agent,x,y,z", *rows]))
    runs = Bag(routes).judged(tmp_path, **chosen), judge(tmp_path / "flight.csv", **ARENA | chosen)
    assert [run.verdict.status for run in runs] == ["review", "review"]


@pytest.mark.parametrize(("battery_rate", "waits"), [(10, 0), (50, 0), (1, 7)])
def test_stamps_that_start_at_zero_give_the_same_run_at_any_speed(battery_rate, waits, tmp_path):
    route = Route().wait(waits).go(z=1).go(x=3).go(z=0.05).go(0.5, x=4).go(z=1).go(x=0.5).land()
    runs = [
        Bag([route], 10, battery_rate, True, factor).judged(tmp_path) for factor in (1, 0.5, 0.25)
    ]
    first, *others = (
        ([event.line for event in run.events], run.verdict, run.summary.score) for run in runs
    )
    assert (outcome(runs[0]), others) == ("B2 B1 M2 valid", [first, first])


@pytest.mark.parametrize(("lands", "status"), [(True, "valid"), (False, "review")])
def test_a_drone_may_be_unplugged_in_the_hand_but_not_fall_silent_with_its_motors_on(
    lands, status, tmp_path
):
    route = Route().go(z=1).land(rest=3).go(0.5, z=0.8).wait(12).land(rest=4)
    bag = Bag([route], bits=lambda time: ARMED | FLYING * (2 < time < (5 if lands else 9)))
    bag.blackout = 9, route.end - 3
    assert bag.judged(tmp_path).verdict.status == status


@pytest.mark.parametrize(("speed", "status"), [(5, "review"), (0.5, "valid")])
def test_a_bag_that_ends_just_above_the_base(speed, status, tmp_path):
    route = Route().go(z=2.015).wait(1).go(speed, z=0.015 + 0.15).wait(0.09 * (speed > 1))
    assert Bag([route]).judged(tmp_path).verdict.status == status


def test_a_uav_that_skids_out_of_the_base_touches_the_floor(tmp_path):
    verdict = Bag([Route().go(x=2.5).go(z=1).go(x=0).land()]).judged(tmp_path).verdict
    assert (verdict.status, [touch.against for touch in verdict.touches]) == ("valid", ["floor"])


@pytest.mark.parametrize(("last_heard", "status"), [(2.35, "review"), (1.95, "valid")])
def test_a_uav_that_vanishes_as_it_takes_off(last_heard, status, tmp_path):
    bag = Bag(
        [Route(x).go(z=1).wait(3).land() for x in (-1, 1)], heard=lambda time: time < last_heard
    )
    assert bag.judged(tmp_path).verdict.status == status
