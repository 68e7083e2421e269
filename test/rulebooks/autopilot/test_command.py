import math
from xml.etree import ElementTree

import pytest

from icuas26_evaluation.rulebooks.autopilot.scoring import required_margin

MESH = {"shape": "mesh", "file": "map.obj"}


def test_a_late_landing_scores_by_the_formula(cli, save, rows):
    rows[1:, 0] += 30
    result = cli.json("autopilot", save(rows))
    target = 1.06 * (math.sqrt(101) / 3 + 0.75 * math.pi * 25 / 15.3 + 2)
    assert result["target_time"] == pytest.approx(target)
    assert result["score"] == pytest.approx(0.55 + 0.45 * (60 - 36.5) / (60 - target))
    assert "LANDED at 36.50 s" in cli.text("autopilot", save(rows))


def test_many_flights_have_means_and_a_challenge(cli, save, rows):
    flights = [save(rows, "a"), save(rows[:9], "b"), save(rows, "c", environment="forest")]
    result = cli.json("autopilot", *flights, "--champion", "0,66")
    assert result["mean"] == pytest.approx(0.67)
    assert result["by_environment"] == {
        "city": {"flights": 2, "mean": 0.505},
        "forest": {"flights": 1, "mean": 1},
    }
    assert not result["champion"]["met"]
    # The lead is under 0.015, but over the margin at this score.
    text = cli.text("autopilot", *flights, "--champion", 0.6557)
    assert "margin is met" in text
    assert "1 unfinished flight" in text


@pytest.mark.parametrize(
    ("champion", "margin"), [(0, 0.015), (0.5, 0.015), (0.75, 0.0125), (1, 0.005)]
)
def test_the_margin_shrinks_as_the_champion_climbs(champion, margin):
    assert required_margin(champion) == pytest.approx(margin)


def test_one_bad_file_withholds_the_mean_but_not_the_other_flights(cli, save, rows, tmp_path):
    words = "autopilot", tmp_path / "lost.csv", save(rows), "--champion", 0.5
    result = cli.json(*words, status=2)
    assert (result["mean"], result["champion"], result["flights"][0]["score"]) == (None, None, 1)
    assert "lost.csv" in result["errors"][0]
    assert "No mean: 1 of 2" in cli.run(*words, status=2).out


def test_a_spreadsheet_copy_reads_the_same(cli, save, rows):
    path = save(rows)
    clean = cli.json("autopilot", path)
    saved = path.read_text().upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    path.write_bytes(f"\ufeffMy flight;;\r\n\r\n{saved};;;\r\n".encode())
    assert cli.json("autopilot", path) == clean


@pytest.mark.parametrize(
    ("row", "column", "value", "cause"),
    [
        (5, 0, 0.06, "line 7: t must rise"),
        (0, 0, -3, "seconds from the episode's start"),
        (5, 4, 25, "column roll: 25 radians"),
        (5, 3, math.nan, "line 7, column z"),
        (5, 1, 1e300, "out of range"),
        (5, 10, 11, "does not set moving_platform"),
    ],
)
def test_a_bad_value_is_named(cli, save, rows, row, column, value, cause):
    rows[row, column] = value
    assert cause in cli.error("autopilot", save(rows))


def test_missing_parts_are_named(cli, save, rows):
    assert "no vz found" in cli.error("autopilot", save(rows[:, :9]))
    assert "no positions" in cli.error("autopilot", save(rows[:0]))
    assert "needs the column pad_x" in cli.error(
        "autopilot", save(rows[:, :10], moving_platform=True)
    )
    path = save(rows[:, :10])
    assert cli.json("autopilot", path)["outcome"] == "LANDED"
    path.with_suffix(".json").write_text("{")
    assert "flight.json: broken JSON" in cli.error("autopilot", path)
    path.with_suffix(".json").unlink()
    assert "flight.json is missing" in cli.error("autopilot", path)


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ({"environment": "moon"}, "not one of city"),
        ({"goal": [1, 2]}, "goal: must hold 3 numbers"),
        ({"search_radius": math.inf}, "not a finite number"),
        ({"horizon": 1e5}, "limit of 600 s"),
        ({"horizont": 30}, "did you mean horizon"),
        ({"obstacles": None}, "obstacles: is missing"),
        ({"obstacles": [{"shape": "box", "size": [1, 1, 1]}]}, "obstacles[1].centre: is missing"),
        ({"obstacles": [{"shape": "box", "size": [1, 0, 1]}]}, "must be above 0"),
        ({"obstacles": [{"shape": "box", "yaw": 30}]}, "'yaw' is unknown"),
        ({"obstacles": [MESH]}, "map.obj: cannot be read"),
    ],
)
def test_a_bad_scene_is_named(cli, save, rows, scene, cause):
    assert cause in cli.error("autopilot", save(rows, **scene))


@pytest.mark.parametrize("text", ["v 1 2\n", "v 0 0 0\n", "v 0 0 0\nf 1 2 3\n"])
def test_a_bad_mesh_is_named(cli, save, rows, tmp_path, text):
    (tmp_path / "map.obj").write_text(text)
    assert "map.obj: the mesh " in cli.error("autopilot", save(rows, obstacles=[MESH]))


def test_the_wrong_scene_is_noticed(cli, save, rows):
    assert "right scene" in cli.text("autopilot", save(rows, start=[7, 7, 2]))


@pytest.mark.slow
def test_pictures_keep_names_as_text_and_replace_nothing(cli, save, rows, tmp_path):
    (tmp_path / "map.obj").write_text("v 3 2 0\nv 4 2 0\nv 4 3 3\nf 1 2 3\n")
    post = {
        "shape": "cylinder",
        "centre": [5, 1, 2],
        "radius": 0.3,
        "height": 4,
        "name": "<script>$\\x$ \u6811",
    }
    path = save(rows, "a&b\x01", obstacles=[post, MESH])
    first, second = (
        cli.json("autopilot", path, "--pictures", tmp_path / "out")["picture"] for _ in range(2)
    )
    assert second == first.replace(".svg", "_run2.svg")
    picture = ElementTree.parse(first).getroot()
    texts = [text.text for text in picture.findall(".//{*}text")]
    assert any("0.640 m from <script>$\\x$ \u6811" in text for text in texts)
    assert {"a&b\\x01.csv", "obstacle", "path", "pad", "closest point"} <= set(texts)
    grey = next(
        path for path in picture.findall(".//{*}path") if "fill: #b4bac2" in path.get("style", "")
    )
    assert grey.get("d").count("M") == 2
