"""Tables of `t, agent, x, y, z`."""

import json
import random
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from icuas26_evaluation import judge
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import BATTERY, CLOCK, POSE, STRANGER
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.sources.folders import requests_for
from icuas26_evaluation.sources.opening import open_source
from icuas26_evaluation.sources.request import Request
from icuas26_evaluation.sources.tables.pose_table import MAX_TABLE_BYTES
from support import bags
from support.commands import icuas26_eval
from support.paths import REAL_DATA, needs_real_data

HEADER = ("t", "agent", "x", "y", "z", "battery")


def mission():
    """cf_2 runs low and lands outside, and the AGV drives out of range."""
    for step in range(140):
        time = step / 10
        height = round(0.015 + max(0, min(1, (time - 1) / 2, (12 - time) / 2)), 4)
        yield time, "cf_1", 0.3, 0.3, height, 90
        yield time, "cf_2", round(min(max(time - 3, 0), 5), 4), -0.5, height, 80 if time < 6 else 19
        yield time, "AGV", 0, -step, 0.5, ""


ROWS = list(mission())


def text(rows=ROWS, header=HEADER, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in (header, *rows))


@pytest.fixture
def opened(tmp_path):
    def opened(content, name="flight.csv", **settings):
        settings = {"world": "empty", "clock": "wall"} | settings  # no note on the clock
        (tmp_path / name).write_text(content, newline="")
        return open_source(tmp_path / name, Request(None, {}, from_mapping(settings, "test")))

    return opened


def samples(source):
    return np.concatenate([tick.batch.samples for tick in source.ticks])


def test_a_table_gives_the_run_that_a_bag_gives(tmp_path):
    def messages():
        for time, agent, *position, level in ROWS:
            if agent == "AGV":
                yield bags.agv(time, position)
            else:
                yield from (bags.pose(time, agent, position), bags.battery(time, agent, level))

    (tmp_path / "flight.csv").write_text(
        text([(*row, 0, 0, 0, 1) for row in ROWS], (*HEADER, "qx", "qy", "qz", "qw"))
    )
    run, expected = (
        judge(path, world="empty", clock="wall")
        for path in (tmp_path / "flight.csv", bags.write_bag(tmp_path / "bag", messages()))
    )
    assert {"B1", "B2", "B3", "C2", "T1"} <= {event.code for event in run.events}
    assert (run.events, run.verdict) == (expected.events, expected.verdict)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("flight.CSV", "\ufeffMy flight\n\n" + text().upper().replace("\n", "\r\n\r\n")),
        ("flight.csv", text(separator=";").replace(".", ",")),
        ("flight.tsv", text(separator="\t")),
        ("flight.txt", text(separator=" ")),
        ("flight.csv", text([row[::-1] for row in ROWS], HEADER[::-1], ", ")),
        (
            "flight.csv",
            text(header=("Time (s)", "Drone", "X [m]", "Y [m]", "Z [m]", "Battery (%)")),
        ),
        ("flight.csv", text([(number, *row) for number, row in enumerate(ROWS)], ("", *HEADER))),
        ("flight.csv", text().replace("cf_", "").replace(",\n", ",NaN\n")),
        ("flight.csv", text().replace("cf_", "CF-").replace("AGV", "agv")),
        ("flight.csv", text([(row[0] + 1_780_000_000, *row[1:]) for row in ROWS])),
        (
            "flight.csv",
            text(header=("time_s", "drone_id", "x", "y", "z", "battery_pct")).replace(
                ",\n", ",n/a\n"
            ),
        ),
        ("flight.csv", text([*ROWS, (0, "base", 0, 0, 0, "")])),
        ("flight.csv", "\ufeff" + text(ROWS[:30]) + "\ufeff" + text(ROWS[30:60]) + text(ROWS[60:])),
        (
            "flight.csv",
            text(header=("Time (seconds)", "agent", "x_m", "y_m", "z (meters)", "battery")),
        ),
        (
            "flight.txt",
            text([(7, *row) for row in ROWS], ("step", *HEADER), " ").replace(" \n", " nan\n"),
        ),
        (
            "flight.txt",
            "# " + text(separator=" ").replace("cf_1", "1.000e+00").replace("cf_2", "2.000e+00"),
        ),
        ("flight.csv", text([("1 May 10:00", *row) for row in ROWS], ("timestamp", *HEADER))),
        ("flight.csv", text().replace(",90\n", ",90%\n")),
    ],
    ids=range(18),
)
def test_it_reads_the_same_however_it_is_saved(opened, name, content):
    source = opened(content, name)
    assert (source.settings.uavs, source.notes) == (("cf_1", "cf_2"), [])
    np.testing.assert_array_equal(samples(source), samples(opened(text())))


def test_rows_may_come_in_any_order(opened):
    shuffled = samples(opened(text(random.Random(1).sample(ROWS, len(ROWS)))))
    assert (np.diff(shuffled[:, 0]) >= 0).all()
    assert sorted(bags.rows(shuffled)) == sorted(bags.rows(samples(opened(text()))))


@pytest.mark.parametrize(
    ("names", "scale"),
    [
        ("roll,pitch,yaw", 1),
        ("roll (rad),pitch (rad),yaw (rad)", 1),
        ("roll_deg,pitch_deg,yaw_deg", 180 / np.pi),
        ("Roll (°),Pitch (°),Yaw (°)", 180 / np.pi),
    ],
)
def test_euler_angles_become_quaternions(opened, names, scale):
    turns = Rotation.random(20, random_state=2)
    rows = [
        (at / 10, "cf_1", 0, 0, 1, *angles)
        for at, angles in enumerate((turns.as_euler("xyz") * scale).tolist())
    ]
    parked, flipped = (-1, "cf_1", 0, 0, 1, 0, 0, 0), (2, "cf_1", 0, 0, 0, np.pi * scale, 0, 0)
    heard = samples(opened(text([parked, *rows, flipped], (*HEADER[:5], names))))[1:-1]
    assert (Rotation.from_quat(heard[:, 6:]).inv() * turns).magnitude().max() < 1e-9


@pytest.mark.parametrize(("unit", "tilt"), [("(°)", np.radians(3)), ("[rad]", 3), ("(radians)", 3)])
def test_the_unit_in_an_angles_header_is_believed(opened, unit, tilt):
    rows = [(0, "cf_1", 0, 0, 1, 3, 0, 0), (0.1, "cf_1", 0, 0, 1, 0, 0, 7)]
    source = opened(
        text(rows, (*HEADER[:5], *(f"{angle} {unit}" for angle in ("roll", "pitch", "yaw"))))
    )
    assert Rotation.from_quat(samples(source)[0, 6:]).magnitude() == pytest.approx(tilt)


def test_how_a_table_was_read_is_said_apart_from_what_was_not_checked(tmp_path):
    (tmp_path / "a.csv").write_text(
        text([(*row, 0, 0, 90) for row in ROWS], (*HEADER, "roll", "pitch", "yaw"))
    )
    first = icuas26_eval(
        "judge", tmp_path / "a.csv", "--world", "empty", "--out", tmp_path / "first"
    )
    again = icuas26_eval("judge", tmp_path / "first", "--out", tmp_path / "again")
    for result in (first, again):
        (line,) = (line for line in result.stdout.splitlines() if "read as degrees" in line)
        assert line.startswith("  Input: ")


def test_optional_columns(opened):
    content = "t,agent,x,y,z,yaw,voltage,sim_time\n"
    content += "0,cf4,1,2,3,1,,\n0.1,cf4,,,,,3.7,\n0.2,AGV,4,5,6,,24,\n"
    source = opened(content)
    assert source.settings.hardware
    assert bags.rows(samples(source)) == [
        [0, POSE, 0, 1, 2, 3],
        [0.1, BATTERY, 0, 3.7, 0, 0],
        [0.2, POSE, 1, 4, 5, 6],
    ]
    slow = samples(opened("t,agent,x,y,z,qw,qx,qy,qz,sim_time\n0,cf4,1,2,3,0.8,0.6,0,0,7.5\n"))
    assert bags.rows(slow) == [[0, POSE, 0, 1, 2, 3, 0.6, 0, 0, 0.8], [0, CLOCK, 0, 7.5, 0, 0]]


def test_columns_that_may_hold_an_orientation_or_a_battery_are_named(opened):
    orientation, battery = opened(
        "t,agent,x,y,z,vx,q0,q1,q2,q3,SoC\n0,cf_1,0,0,0,0,1,0,0,0,90\n"
    ).notes
    assert orientation.startswith("Columns that were not read: q0, q1, q2, q3. ")
    assert battery.startswith("Columns that were not read: soc. ")


def test_uavs_that_the_settings_leave_out(opened):
    assert STRANGER in samples(opened(text(), num_robots=1))[:, 1]
    chosen = opened(text() + "0,beacon,1,1,1,\n", uav_names="CF_2")
    assert set(samples(chosen)[:, 1]) == {POSE, BATTERY, STRANGER}
    assert chosen.notes == [
        "Not judged as UAVs: cf_1, beacon. The setting uav_names chooses the UAVs."
    ]


def test_a_hole_is_a_gap(opened):
    source = opened(text([row for row in ROWS if not 3 < row[0] < 8]))
    assert [tick.time for tick in source.ticks if 3 < tick.time < 8] == []
    assert (source.progress, source.notes) == (
        1,
        ["The table has no rows, so nothing was judged, for 5.0 s from 3.0 s on."],
    )


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("t,agent,x,y\n0,cf_1,0,0\n", {}, "no z found"),
        (text([(at, at % 2, 0, 0) for at in range(9)], "txyz"), {}, "name them in a column agent"),
        ("t (min),agent,x,y,z\n0,cf_1,0,0,0\n", {}, "no t found"),
        ("t,x (mm),y (mm),z (mm)\n0,0,0,0\n", {}, "in metres"),
        ("t,agent,x,y,z\n", {}, "has no rows"),
        ("t,agent,x,y,z\n0,cf_1,0,,0\n", {}, "line 2, column y: the value is missing"),
        ("t,agent,x,y,z\n0,cf_1,0,0,0\n1,,0,0,0\n", {}, "line 3: the agent is missing"),
        ("t,agent,x,y,z\n0,a.b,0,0,0\n", {}, "'a.b' is neither AGV nor"),
        ("t,agent,x,y,z\n0,AGV,0,0,0\n", {}, "has no pose of a UAV"),
        ("t,agent,x,y,z\n0,cf_1,0,0,0\n100,cf_1,0,0,0\n", {}, "must be in seconds"),
        ("t,agent,x,y,z,qx,qy,qz\n0,cf_1,0,0,0,0,0,0\n", {}, "no qw found"),
        ("t,agent,x,y,z,roll,pitch,yaw\n0,cf_1,0,0,0,3,0,90\n", {}, "cannot tell the angles' unit"),
        (
            "t,agent,x,y,z,roll,pitch,yaw\n0,cf_1,0,0,1,0,3,0\n1,cf_1,0,0,0,0,0,0\n",
            {},
            "cannot tell the angles' unit",
        ),
        (
            "t,agent,x,y,z\n0,cf_1,0,0,0\n1,cf_1,0,0,1\n0,cf_1,5,0,0\n",
            {},
            "lines 2 and 4 put one UAV in two places",
        ),
        (
            "sim_time,agent,x,y,z\n0,cf_1,0,0,0\n,cf_1,0,0,0\n",
            {},
            "line 3, column sim_time: the value is missing",
        ),
        ("t,agent,x,y,z,battery\n0,cf_1,0,0,0,0.9\n", {}, "give percent"),
        (
            "t,agent,x,y,z,battery\n0,cf_1,0,0,0,90\n",
            {"mode": "hardware"},
            "in percent, which needs mode sim",
        ),
        (text([(0, number, 0, 0, 0, 50) for number in range(251)]), {}, "over the limit of 250"),
    ],
    ids=range(18),
)
def test_what_is_unclear_is_refused_with_its_cause(opened, content, settings, cause):
    with pytest.raises(InputError, match=f"flight.csv: .*{cause}"):
        opened(content, **settings)


def hop(rate=10, height=1.0):
    """The time, x, y and z of a flight in the base."""
    times = np.arange(0, 8, 1 / rate)
    heights = 0.02 + height * np.interp(times, (1, 3, 5, 7), (0, 1, 1, 0))
    return np.column_stack([times, 0.3 + times / 50, np.full_like(times, 0.2), heights])


def with_columns(rows, *values):
    return [(*row, *values) for row in rows.tolist()]


TUM_ROWS = with_columns(hop(), 0, 0, 0, 1)
EUROC = "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], "


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", text(TUM_ROWS, ["t,px,py,pz,qx,qy,qz,qw"])),
        (
            "a.csv",
            text(with_columns(hop() * (1e3, 1, 1, 1), 0, 0, 0), ["t (ms),x,y,z,roll,pitch,yaw"]),
        ),
        (
            "a.txt",
            text(TUM_ROWS, ["# ground truth\n# format: timestamp tx ty tz qx qy qz qw"], " "),
        ),
        ("a.txt", text(TUM_ROWS[1:], TUM_ROWS[0], " ")),
        ("a.dat", text(TUM_ROWS, ["time p_x p_y p_z q_x q_y q_z q_w"], " ")),
        ("a.tum", text(TUM_ROWS, ["# from a run"], " ")),
        (
            "data.csv",
            text(
                with_columns(np.add(hop(), (14e8, 0, 0, 0)) * (1e9, 1, 1, 1), 1, 0, 0, 0, 7),
                [EUROC + "q_RS_z [], v_RS_R_x [m s^-1]"],
            ),
        ),
    ],
    ids=range(7),
)
def test_a_trajectory_of_one_drone(opened, name, content):
    source = opened(content, name)
    assert (source.settings.uavs, source.notes) == (("cf_1",), [])
    np.testing.assert_allclose(samples(source)[:, [0, *range(3, 10)]], TUM_ROWS, atol=1e-5)


def test_an_id_that_counts_the_rows_names_no_agent(opened):
    rows = [(number, *row) for number, row in enumerate(hop(50).tolist())]
    assert opened(text(rows, ["id,t,x,y,z"])).settings.uavs == ("cf_1",)


def test_a_cameras_orientation_is_no_flip(opened):
    source = opened(text(with_columns(hop(), 0.5, 0.5, 0.5, 0.5), ["t,x,y,z,qx,qy,qz,qw"]))
    assert np.isnan(samples(source)[:, 6:]).all()
    assert "flips were not checked" in source.notes[0]


@pytest.mark.parametrize("height", [0.4, 3])
@pytest.mark.parametrize(
    ("rate", "scale", "remedy"),
    [
        (300, (1000, 1, 1, 1), "in seconds"),
        (1000, (1000, 1, 1, 1), "in seconds"),
        (10, (1, 1000, 1000, 1000), "give metres"),
        (100, (1, 100, 100, 100), "give metres"),
        (300, 1000, "give metres"),
        (10, (1, 1, -1, -1), "z up"),
    ],
)
def test_what_cannot_be_a_flight_is_refused(opened, rate, scale, remedy, height):
    rows = hop(rate, height)
    rows[:, 1:] += np.random.default_rng(rate).normal(0, 0.001, (len(rows), 3))
    with pytest.raises(InputError, match=remedy):
        opened(text((rows * scale).tolist(), "txyz"))


@pytest.mark.parametrize(
    ("form", "remedy"),
    [
        (lambda t, up, out: (t, 0 * t, 0 * t, -up), "z pointed down"),
        (lambda t, up, out: (t, 0 * t, up, 0 * t), "y pointed up"),
        (lambda t, up, out: (t, out, up, out), "y pointed up"),
        (lambda t, up, out: (t, 0 * t, up, np.minimum(up, 0.04)), None),
    ],
    ids=["z down", "y up", "y up and away", "skimming along y"],
)
def test_a_hop_with_no_hover_shows_which_way_is_up(opened, form, remedy):
    t = np.arange(61) / 10
    up, out = np.interp(t, [1, 3, 5], [0, 1, 0]), np.interp(t, [2.5, 3.5], [0, 1])
    with pytest.raises(InputError, match=remedy) if remedy else nullcontext():
        assert len(samples(opened(text(np.transpose(form(t, up, out)).tolist(), "txyz")))) == len(t)


@pytest.mark.parametrize("acceleration", [-20, 10])
def test_an_estimate_that_runs_away_is_not_refused(opened, acceleration):
    rows = hop() * (3, 1, 1, 1)
    rows[:, 3] = acceleration / 2 * np.maximum(rows[:, 0] - 1, 0) ** 2
    assert len(samples(opened(text(rows.tolist(), "txyz")))) == len(rows)


@pytest.mark.parametrize(("parked", "flying"), [(2, 2), (0.9, 0.9), (0, 1.2)])
def test_a_trim_in_degrees_is_not_taken_for_radians(opened, parked, flying):
    rows = [(*row, 0, flying if row[3] > 0.1 else parked, 0) for row in hop().tolist()]
    with pytest.raises(InputError, match="_deg"):
        opened(text(rows, ["t,x,y,z,roll,pitch,yaw"]))


@pytest.mark.parametrize(("name", "status"), [("cfA", "void"), ("scout", "review")])
def test_a_uav_with_no_number_does_not_go_unseen(tmp_path, name, status):
    (tmp_path / "a.csv").write_text(text().replace("cf_2", name))
    assert judge(tmp_path / "a.csv", world="empty").verdict.status == status


@pytest.mark.parametrize(
    ("rate", "falls", "status"),
    [(0.1, True, "review"), (0.3, True, "review"), (1, True, "void"), (0.3, False, "valid")],
)
def test_a_slow_simulators_drop_is_not_valid(tmp_path, rate, falls, status):
    rows = hop(10 / rate, 1.5)
    if falls:
        late = rows[:, 0] > 5
        rows[late, 3] = np.maximum(1.52 - 9.81 / 2 * (rows[late, 0] - 5) ** 2, 0.02)
    (tmp_path / "a.csv").write_text(text((rows / (rate, 1, 1, 1)).tolist(), "txyz"))
    verdict = judge(tmp_path / "a.csv", world="empty").verdict
    assert verdict.status == status
    assert any("add a column sim_time" in line for line in verdict.unchecked)


def test_the_organisers_world_none_is_open_space(tmp_path):
    (tmp_path / "a.csv").write_text(text(hop().tolist(), "txyz"))
    run = judge(tmp_path / "a.csv", world="NONE")
    assert (run.header.world, [event.code for event in run.events]) == ("NONE", ["B2", "B1"])


def test_a_negative_battery_is_no_reading(opened):
    assert BATTERY not in samples(opened(text(with_columns(hop(), -1), ["t,x,y,z,battery"])))[:, 1]


def test_an_oversized_table_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        judge(tmp_path / "huge.csv", world="empty")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "teams"),
    [((), ["aeras/run", "bora/run", "solo"]), (("--set", "team_name=team"), ["team"] * 3)],
)
def test_files_judged_together_without_a_team_are_named_after_their_paths(tmp_path, words, teams):
    (tmp_path / "solo.csv").write_text(text(ROWS[:30]))
    paths = [bags.write_bag(tmp_path / team / "run", bags.flight(1)) for team in ("aeras", "bora")]
    done = icuas26_eval(
        "judge",
        *paths,
        tmp_path / "solo.csv",
        "--world",
        "empty",
        "--out",
        tmp_path / "out",
        *words,
    )
    assert done.returncode == 0, done.stderr
    assert (
        sorted(json.loads(log.read_text())["run"]["team"] for log in tmp_path.glob("out/*.json"))
        == teams
    )


def test_files_that_differ_only_in_their_suffix_are_two_teams():
    requests = requests_for(
        [Path("a/run.csv"), Path("a/run"), Path("b/metadata.yaml")], Request(None, {}, [])
    )
    assert [request.stand_in_team for request in requests] == ["run.csv", "run", "b"]


@needs_real_data
@pytest.mark.slow
def test_a_simulated_flight_is_judged_as_it_is():
    run = judge(
        REAL_DATA / "gazebo/base_land.csv",
        world="icuas26_1",
        competition_dir=str(REAL_DATA / "competition"),
    )
    assert [event.code for event in run.events] == ["B2", "B1"]
