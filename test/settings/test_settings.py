import re

import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import from_assignments, resolve
from icuas26_evaluation.settings.schema import PARAMETERS
from support.paths import REPO

SHIPPED = REPO / "config" / "eval_params.yaml"


@pytest.fixture
def from_yaml(tmp_path):
    def read(text, environ=None, *assignments):
        (tmp_path / "params.yaml").write_bytes(text.encode())
        return resolve(tmp_path / "params.yaml", environ or {}, from_assignments(assignments))

    return read


def test_the_shipped_files_hold_the_defaults_and_describe_every_setting(from_yaml):
    assert resolve(None, {}).settings == Settings()
    assert read_scoring("") == Scoring()
    text = SHIPPED.read_text()
    assert re.findall(r"^    #?(\w+):", text, re.MULTILINE) == list(PARAMETERS)
    assert all(parameter.description in text for parameter in PARAMETERS.values())
    examples = re.sub(r"^    #(?!uav_names)(\w+:)", r"    \1", text, flags=re.MULTILINE)
    assert from_yaml(examples).settings.ceiling == 6


def test_each_layer_overrides_the_one_before(from_yaml):
    variables = {
        "COMM_RANGE": "4",
        "NUM_ROBOTS": "3",
        "ENV_NAME": "icuas26_1_world",
        "TEAM_NAME": "",
    }
    resolved = from_yaml(
        "eval_rate: 10\ncomm_range: 9\nnum_robots: 9\nteam_name: A", variables, "num_robots=2"
    )
    assert resolved.settings == Settings(
        eval_rate=10, comm_range=4, num_robots=2, world="icuas26_1", team_name="A"
    )
    origins = [
        resolved.origins[name].split("/")[-1]
        for name in ("mode", "eval_rate", "comm_range", "num_robots")
    ]
    assert origins == ["default", "params.yaml", "$COMM_RANGE", "--set"]


@pytest.mark.parametrize(
    ("mode", "environ", "level"),
    [
        ("sim", {}, 20),
        ("hardware", {}, 3.1),
        ("sim", {"MIN_BATTERY": "3.2"}, 20),
        ("hardware", {"MIN_BATTERY": "3.2"}, 3.2),
    ],
)
def test_min_battery_is_in_the_modes_unit(from_yaml, mode, environ, level):
    assert from_yaml(f"mode: {mode}", environ).settings.critical_battery == level


def test_another_world_does_not_inherit_the_shells_charging_file(from_yaml):
    variables = {"ENV_NAME": "icuas26_1_world", "CHARGING_FILE": "charging_icuas26_1.yaml"}
    assert (
        from_yaml("", variables, "world=icuas26_1").settings.charging_file
        == "charging_icuas26_1.yaml"
    )
    assert from_yaml("", variables, "world=empty").settings.charging_file == ""


@pytest.mark.parametrize("name", ["007", "NO", "1e3", "0x10", "2026-01-01"])
def test_a_team_name_stays_text(from_yaml, name):
    assert from_yaml(f"team_name: {name}").settings.team_name == name


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffmode: hardware\r\ncomm_range: 2.5\r\njson_log: false\r\nbounds: [-1,-2,3,4.5]\r\n",
        (
            "---\n\nMode: Hardware  # real drones\nCOMM_RANGE: 2,5\njson_log: No\n"
            "bounds: [[3, -2], [-1, 4.5]]\nceiling:\n"
        ),
        (
            "mode: \u201chardware\u201d\ncomm_range: '2.5 m'\njson_log: off\n"
            "bounds: {a: [-1, 4.5], b: [3, -2]}"
        ),
        (
            "eval_node:\n  ros__parameters:\n    mode: hardware\n"
            "    comm_range: 25e-1\n    use_sim_time: true\n"
            "edge_evaluator_node:\n  ros__parameters:\n    mode: hardware\n"
            "    json_log: 0\n    bounds: -1 -2 3 4.5\n"
        ),
    ],
)
def test_yaml_as_people_type_it(from_yaml, text):
    assert from_yaml(text).settings == Settings(
        mode="hardware", comm_range=2.5, json_log=False, bounds=(-1, -2, 3, 4.5)
    )


BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 9)}]\n"
    for old, new in zip("abcdefghij", "bcdefghijk", strict=True)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("comm_rnage: 3", "did you mean comm_range"),
        ("comm_range: -3", "comm_range: -3 is outside"),
        ("comm_range: .nan", "not a number"),
        ("num_robots: 2.5", "not a whole number"),
        ("num_robots: 100000", "outside 1 to 250"),
        ("mission_timeout: 3,600", "ambiguous"),
        ("mode: real", "not one of sim, hardware"),
        ("mode: hardware\nmin_battery: 20", "no cell voltage"),
        ("min_battery: 3.1", "looks like volts"),
        ("target_id_max: 15", "overlap"),
        ("bounds: [1, 2, 3]", "two opposite corners"),
        ("battery_topic: /battery", "{uav}"),
        ("agv_topic: /a b", "not a ROS topic name"),
        ("uav_names: [cf_1, cf1]", "same number"),
        ("comm_range: 3\ncomm_range: 4", "line 2: 'comm_range' is given twice"),
        ("comm_range: [3", "broken YAML"),
        ("comm_range:3", "expected lines of the form"),
        pytest.param(BOMB, "expands past the limit", id="aliases"),
        ("a: &a [*a]", "expands past the limit"),
        pytest.param("a: " + "[" * 5000, "nested deeper", id="nesting"),
        pytest.param(
            f"bounds: [{'1,' * 60_000}]", "more than the limit of 50,000 values", id="values"
        ),
        pytest.param("#" * 600_000, "larger than the limit", id="size"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(from_yaml, text, cause):
    with pytest.raises(InputError, match=rf"params\.yaml: .*{re.escape(cause)}"):
        from_yaml(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("targets: 3", "unknown key"), ("best_runs: 0", "outside"), ("- 1", "expected")],
)
def test_a_bad_scoring_file(tmp_path, text, cause):
    (tmp_path / "points.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"points\.yaml: .*{cause}"):
        read_scoring(str(tmp_path / "points.yaml"))
