"""The verdict against truth that it did not produce: the simulator's contacts, and real flights."""

import csv

import pytest

from icuas26_evaluation import judge
from support import bags
from support.paths import REAL_DATA, REPO, needs_real_data

pytestmark = [needs_real_data, pytest.mark.slow]
ARENA = {"world": "icuas26_1", "competition_dir": str(REAL_DATA / "competition")}


@pytest.mark.parametrize("fault", [{}, {"delay": 0.13, "jitter": 0.03, "lost_share": 0.05}])
def test_the_verdict_agrees_with_gazebo(fault, monkeypatch):
    monkeypatch.syspath_prepend(REPO / "scripts/benchmarks")
    from simulator_agreement import Fault, errors

    found = errors(REAL_DATA, Fault(**fault))
    assert found.pop("Touches missed") <= bool(fault)
    assert found.pop("False touches") <= bool(fault)
    assert +found == {}


def test_late_poses_do_not_make_a_drop_valid(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "scripts/benchmarks")
    from simulator_agreement import Fault, judge_flight, truths

    (drop,) = (truth for truth in truths(REAL_DATA) if truth.flight.stem == "pad_cut_0.7")
    assert not judge_flight(REAL_DATA, drop, Fault(jitter=0.03)).verdict.valid


def test_a_reset_of_a_slow_simulator_is_under_review_and_no_crash():
    run = judge(REAL_DATA / "gazebo_close" / "reset_at_rtf0.1.csv", **ARENA)
    assert (run.verdict.status, run.verdict.touches) == ("review", ())


@pytest.mark.parametrize(
    ("case", "status", "codes"),
    [
        ("landing_floor_reads_high", "review", ["B2", "B1"]),
        ("takeoff_flip", "void", ["B2", "X2", "B1"]),
        ("fall_with_dropout", "review", ["B2", "W1", "B1"]),
        ("blip_before_takeoff", "valid", ["B2", "B1"]),
    ],
)
def test_real_drones_without_a_status(case, status, codes):
    run = judge(REAL_DATA / "field_cases" / case / "flight.csv", world="empty", mode="hardware")
    assert (run.verdict.status, [event.code for event in run.events]) == (status, codes)


@pytest.mark.parametrize("name", ["head_0.3", "cut_base_4"])
def test_a_bag_of_a_slower_simulator_gives_the_same_events_verdict_and_score(name, tmp_path):
    def stretched(factor):
        messages = []
        with (REAL_DATA / "gazebo" / f"{name}.csv").open() as file:
            for t, uav, *cells in list(csv.reader(file))[1:]:
                time, pose = float(t), [float(cell) for cell in cells]
                messages.append(bags.pose(time / factor, uav, pose[:3], orientation=pose[3:]))
                messages.append(bags.battery(time / factor, uav, 90, stamp=time))
        return judge(bags.write_bag(tmp_path / str(factor), messages), **ARENA)

    original = stretched(1)
    assert len(original.events) >= 2
    for run in map(stretched, (0.5, 0.25)):
        assert [event.line for event in run.events] == [event.line for event in original.events]
        assert (run.verdict.status, run.summary.score.total) == (
            original.verdict.status,
            original.summary.score.total,
        )


@pytest.mark.parametrize("number", [47, 100, 122, 127])
@pytest.mark.parametrize("every", [1, 10])
def test_a_real_discharge_flight_has_no_crash(number, every, tmp_path):
    lines = (REAL_DATA / "discharge" / f"Real_path_{number}.csv").read_text().splitlines()[1:]
    rows = [f"{index / 100},cf_1,{line}" for index, line in enumerate(lines)][::every]
    (tmp_path / "flight.csv").write_text("\n".join(["t,agent,x,y,z,voltage", *rows]))
    run = judge(tmp_path / "flight.csv", world="empty", charging_area=[-9, -9, 9, 9])
    assert run.summary.took_off
    assert [event for event in run.events if event.type == "collision"] == []
