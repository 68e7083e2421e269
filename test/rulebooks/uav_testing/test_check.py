import math
import subprocess
import sys

import pytest

from icuas26_evaluation.rulebooks.uav_testing.mission import PX4_HOME
from support.paths import REPO

BOX = (10, 4, 15, 0, 25, 0, 0)
ROW = [(2, 2, 15, x, 25, 0, 0) for x in (-30, -20, -10, 0)]


def check(cli, *words):
    (report,) = cli.json("uav-testing", "check", *words)["tests"]
    return report


@pytest.mark.parametrize(
    ("boxes", "broken"),
    [
        ([BOX], []),
        ([(2, 20, 25, 20, 11, 0, 90)], []),
        ([(1.9, 20.1, 15, 0, 25, 0, 0)], ["length", "width"]),
        ([(10, 4, 9, 0, 25, 1, 91)], ["height", "rotation", "not_on_ground"]),
        ([(10, 4, 15, 0, 13, 0, 45)], ["footprint_outside"]),
        ([(10, 4, 15, 31, 25, 0, 0)], ["centre_outside", "footprint_outside"]),
        ([BOX, (10, 4, 15, 10, 25, 0, 0)], ["overlap"]),
        ([BOX, (10, 4, 15, 10.01, 25, 0, 0)], []),
        (ROW, ["too_many"]),
        ([], ["no_obstacles"]),
    ],
)
def test_each_broken_rule_is_named(cli, files, boxes, broken):
    report = check(cli, files.test(*boxes))
    assert [violation["rule"] for violation in report["violations"]] == broken
    assert report["valid"] == (not broken)
    assert all(rule in cli.text("uav-testing", "check", report["test"]) for rule in broken)


def test_2024_allows_four_boxes(cli, files):
    assert check(cli, files.test(*ROW), "--year", 2024)["valid"]


def test_a_height_of_ten_passes_with_a_note(cli, files):
    report = check(cli, files.test((10, 4, 10, 0, 25, 0, 0)))
    assert report["valid"]
    assert "h = 10" in report["notes"][0]


def test_the_way_around_a_wall_has_the_length_that_geometry_gives(cli, files):
    path = check(cli, files.test(BOX), files.plan((0, 50)))["path"]
    corner = math.hypot(5, 23)
    arc = 1.5 * (math.atan2(5, 23) + math.asin(1.5 / corner))
    assert path["length"] == pytest.approx(2 * (math.sqrt(corner**2 - 1.5**2) + arc) + 4, abs=0.01)
    assert path["direct"] == pytest.approx(50)


@pytest.mark.parametrize(("gap", "exists"), [(2.9, False), (3.1, True)])
def test_a_fenced_waypoint_needs_a_gap_of_three_metres(cli, files, gap, exists):
    fence = [(10, 2, 15, 0, y, 0, 0) for y in (18, 32)] + [
        (2, 14, 15, x, 25, 0, 0) for x in (-7, 6 + gap)
    ]
    report = check(cli, files.test(*fence), "--mission", files.plan((0, 25)), "--year", 2024)
    assert report["path"]["exists"] == report["valid"] == exists


def test_the_mission_is_found_from_the_test(cli, files):
    files.plan((0, 22), name="studies/m.plan")
    report = check(
        cli, files.test(BOX, name="out/t.yaml", head="robot: {mission_file: studies/m.plan}\n")
    )
    assert report["violations"] == [
        {"rule": "no_path", "message": "waypoint 1 (0, 22) is within 1.5 m of an obstacle"}
    ]
    assert (
        "gone.plan was not found"
        in check(cli, files.test(BOX, head="drone: {mission_file: gone.plan}\n"))["notes"][0]
    )


def test_the_drone_spawns_at_px4s_site_and_may_return_to_it(cli, files):
    near_site = (
        PX4_HOME[0],
        PX4_HOME[1] + math.degrees(1 / 6371e3 / math.cos(math.radians(PX4_HOME[0]))),
    )
    plan = files.plan((0, 49), home=near_site, more=[{"command": 20}])
    assert check(cli, files.test(BOX), plan)["path"]["direct"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not an Aerialist test"),
        ("simulation: [", "broken YAML"),
        ("simulation: {speed: 1}\nobstacles: [1]", "belongs under simulation"),
        ("simulation: {obstacles: [1, 2, 3]}", "has 3 values"),
        ("simulation: {obstacles: [1, 2, 3, 4, five, 6, 7]}", "'five' is not a number"),
        ("simulation: {obstacles: [0, 2, 3, 4, 5, 6, 7]}", "must be above 0"),
        (
            "simulation: {obstacles: [{size: {l: 1, w: 1}, position: {x: 1, y: 1}}]}",
            "obstacles[1].size.h: is missing",
        ),
        ("simulation: {obstacles: [{size: {l: 1}, position: {rot: 1}}]}", "'rot' is unknown"),
        (f"simulation: {{obstacles: {[1] * 7 * 33}}}", "limit of 32"),
    ],
)
def test_a_malformed_test_is_named_and_the_others_are_checked(cli, files, text, cause):
    printed = cli.run(
        "uav-testing", "check", files.write("bad.yaml", text), files.test(BOX), status=2
    )
    assert "bad.yaml" in printed.err
    assert cause in printed.err
    assert "1 of 2 tests are valid; 1 could not be read" in printed.out


def test_a_bad_mission_is_named(cli, files):
    words = "uav-testing", "check", files.test(BOX)
    assert "no waypoint" in cli.error(*words, files.plan())
    assert "survey" in cli.error(*words, files.plan(more=[{"type": "ComplexItem"}]))
    assert "mission: is missing" in cli.error(*words, files.write("a.plan", "{}"))


def test_only_this_rulebook_needs_the_extra():
    script = """
import sys
sys.modules.update(shapely=None, pyulog=None)
import icuas26_evaluation.cli.autopilot
from icuas26_evaluation.cli.main import main
sys.exit(main(['uav-testing', 'check', 'a.yaml']))
"""
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=REPO, capture_output=True, text=True, check=False
    )
    assert result.returncode == 2
    assert result.stderr.endswith('pip install ".[rulebooks]"\n')
