import random
from xml.etree import ElementTree

import numpy as np
import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.rulebooks.uav_testing.practice_pilot import encode_log
from icuas26_evaluation.rulebooks.uav_testing.trajectory import thin


def beside(gap):
    return 4, 4, 15, 2 + gap, 25, 0, 0


def judge(cli, *words):
    return cli.json("uav-testing", "judge", *words)


@pytest.mark.parametrize(
    ("gap", "verdict", "points"),
    [(0.125, "hard fail", 5), (0.25, "soft fail", 2), (1, "soft fail", 1), (1.5, "pass", 0)],
)
def test_points_by_distance(cli, files, gap, verdict, points):
    (run,) = judge(cli, files.test(beside(gap)), files.log())["runs"]
    assert (run["min_distance"], run["verdict"], run["points"]) == (gap, verdict, points)


def test_the_score_takes_mean_points_and_mean_minutes(cli, files):
    test = files.test((2, 2, 15, -20, 25, 0, 0), beside(0.5))
    logs = files.log("a.ulg"), files.log("b.ulg", [(0, 0, 0), (4, 50, 10)], seconds=120)
    result = judge(cli, test, *logs)
    assert [(run["points"], run["closest"]["obstacle"]) for run in result["runs"]] == [
        (2, 2),
        (5, 2),
    ]
    assert result["runs"][1]["closest"]["time"] == pytest.approx(120 * 23 / 50, abs=0.01)
    assert result["score"] == pytest.approx(10 * 3.5 / (4 * 1.5))
    assert "test score 5.833" in cli.text("uav-testing", "judge", test, *logs)


def test_rotation_turns_x_toward_y(cli, files):
    log = files.log(corners=[(0, 0, 0), (0, 15, 10), (0, 15, 10)])
    (run,) = judge(cli, files.test((20, 2, 15, 10, 25, 0, 45)), log)["runs"]
    assert run["min_distance"] == pytest.approx(200**0.5 - 10)


def test_the_versions_differ_beside_and_above_a_box(cli, files):
    for box, first, later in ((beside(1), 1, 0.875), ((4, 4, 7, 0, 25, 0, 0), 3, 0)):
        words = files.test(box), files.log()
        assert judge(cli, *words)["runs"][0]["min_distance"] == pytest.approx(first)
        assert judge(cli, *words, "--aerialist", "later")["runs"][0][
            "min_distance"
        ] == pytest.approx(later)
    assert "INVALID" in cli.text("uav-testing", "judge", *words)


@pytest.mark.parametrize(
    ("obstacles", "distance"),
    [
        ("[4,4,15, 3,25,0, 0]", 1),
        ("[{shape: cylinder, size: {r: 2, h: 15}, position: {x: 5, y: 25}}]", 3),
    ],
)
def test_flat_lists_and_cylinders(cli, files, obstacles, distance):
    test = files.write("test.yaml", f"simulation:\n  obstacles: {obstacles}")
    assert judge(cli, test, files.log())["runs"][0]["min_distance"] == pytest.approx(distance)


def test_bins_close_on_the_right_and_empty_ones_are_skipped():
    stamps = np.array([0, 0.5, 0.6, 1.0, 2.6]) * 1e6 + 123
    assert thin(stamps, np.outer([10, 12, 14, 16, 19], np.ones(3))).points[:, 0].tolist() == [
        1,
        5,
        9,
    ]


def test_samples_without_a_position_are_left_out(cli, files):
    points = np.array([[np.nan] * 3, [0, 0, 0], [0, np.inf, 0], [0, 50, 0]])
    (run,) = judge(
        cli, files.test(beside(1)), files.write("a.ulg", encode_log(np.arange(4) * 1e6, points))
    )["runs"]
    assert (run["min_distance"], run["notes"]) == (
        1,
        ["2 of 4 samples hold no position and were left out"],
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a PX4 log"),
        (encode_log([0, 1e6], np.zeros((2, 3)), "sensor_accel"), "has no positions"),
        (encode_log([0, 1e6], np.full((2, 3), np.nan)), "has no positions"),
        (encode_log([0, 9e9, 1e6], np.zeros((3, 3))), "runs backwards"),
        (encode_log([0, 9e9], np.zeros((2, 3))), "limit of 30"),
    ],
    ids=range(5),
)
def test_one_bad_log_means_no_score(cli, files, data, cause):
    printed = cli.run(
        "uav-testing",
        "judge",
        files.test(beside(1)),
        files.log(),
        files.write("b.ulg", data),
        status=2,
    )
    assert (printed.out, "b.ulg" in printed.err, cause in printed.err) == ("", True, True)


def test_a_damaged_log_is_judged_or_refused(files, capsys):
    test, whole, dice = files.test(beside(1)), files.log(seconds=3).read_bytes(), random.Random(0)
    for _ in range(60):
        data = bytearray(whole[: dice.randrange(8, len(whole))])
        data[dice.randrange(len(data))] = dice.randrange(256)
        status = main(
            ["uav-testing", "judge", str(test), str(files.write("a.ulg", bytes(data))), "--json"]
        )
        assert (status, capsys.readouterr().out[:1]) in ((0, "{"), (2, ""))


def test_a_test_with_no_obstacles_has_no_distance(cli, files):
    assert "no obstacles" in cli.error("uav-testing", "judge", files.test(), files.log())


def test_logs_of_one_name_each_get_a_picture(cli, files, tmp_path):
    runs = judge(
        cli,
        files.test(beside(1)),
        files.log("a/f.ulg"),
        files.log("b/f.ulg"),
        "--pictures",
        tmp_path,
    )["runs"]
    assert len({run["picture"] for run in runs}) == 2
    assert "1.000 m from obstacle 1" in "".join(
        ElementTree.parse(runs[1]["picture"]).getroot().itertext()
    )


def test_a_cut_log_says_so(cli, files):
    test, log = files.test(beside(0.5)), files.log()
    assert judge(cli, test, log)["runs"][0]["notes"] == []
    log.write_bytes(log.read_bytes()[:-1001])
    assert "cut short after" in judge(cli, test, log)["runs"][0]["notes"][0]
