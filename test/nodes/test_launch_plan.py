import json

import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.nodes.launch_plan import (
    ARGUMENTS,
    EDGES,
    OPEN_RVIZ,
    REFEREE,
    SAFETY,
    SIMULATOR,
    Reaction,
    plan_launch,
)
from support.paths import REPO

STATUSES = (0, 1, 2, -9, -11, -15)


def plan(environ=None, **arguments):
    return plan_launch(dict.fromkeys(ARGUMENTS, "") | arguments, environ or {})


def parameters(launch_plan):
    rules = (rule.split(":=", 1) for rule in launch_plan.node_arguments[2::2])
    return {name: json.loads(value) for name, value in rules}


def test_the_safety_node_launches_on_hardware_only():
    assert plan().executables == (EDGES, REFEREE)
    assert plan(mode="sim").executables == (EDGES, REFEREE)
    assert plan(mode="Hardware").executables == (SAFETY, EDGES, REFEREE)


def test_the_mode_may_come_from_the_file(tmp_path):
    file = tmp_path / "finals.yaml"
    file.write_text("mode: hardware\n")
    assert SAFETY in plan(params_file=str(file)).executables
    assert parameters(plan(params_file=str(file)))["params_file"] == str(file)
    assert SAFETY not in plan(params_file=str(file), mode="sim").executables


def test_the_other_hosts_container_for_real_drones_means_hardware():
    assert SAFETY in plan({"CFS_TYPE": "real", "MIN_BATTERY": "3.2"}).executables
    assert SAFETY not in plan({"CFS_TYPE": "real", "MIN_BATTERY": "3.2"}, mode="sim").executables
    assert SAFETY not in plan({"CFS_TYPE": "sim"}).executables


def test_only_explicit_arguments_are_passed_on():
    launch_plan = plan(
        {"NUM_ROBOTS": "3"},
        comm_range="4",
        rviz="false",
        results_dir="here",
        **{"launch-prefix": "nice"},
    )
    assert parameters(launch_plan) == {"comm_range": "4", "results_dir": "here"}


def test_logs_go_to_the_checkout_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert parameters(plan()) == {"results_dir": str(REPO / "results")}


def test_a_results_folder_in_the_file_is_kept(tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text(f"results_dir: {tmp_path / 'finals'}\n")
    assert parameters(plan(params_file=str(file)))["results_dir"] == str(tmp_path / "finals")


@pytest.mark.parametrize("practice", ["false", "true"])
def test_the_referee_opens_rviz_unless_that_is_turned_off(practice):
    assert plan(practice=practice).environment[OPEN_RVIZ] == "1"
    assert plan(practice=practice, rviz="False").environment[OPEN_RVIZ] == "0"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"comm_rang": "3"},
            "launch argument: unknown setting 'comm_rang'; did you mean comm_range",
        ),
        ({"mode": "real"}, "launch argument: mode: 'real' is not one of sim, hardware"),
        ({"rviz": "maybe"}, "launch argument: rviz: 'maybe' is not true or false"),
        ({"speed": "5"}, "launch argument: unknown setting 'speed'"),
        ({"practice": "true", "mode": "hardware"}, "mode: practice simulates"),
        ({"params_file": "absent.yaml"}, "absent.yaml: cannot be read"),
    ],
)
def test_bad_arguments_start_nothing(arguments, message):
    with pytest.raises(InputError, match=message):
        plan(**arguments)


@pytest.mark.parametrize("status", STATUSES)
def test_in_simulation_the_launch_ends_with_the_referee(status):
    assert plan().after_exit(REFEREE, status)[0] is (Reaction.FAIL if status else Reaction.END)


@pytest.mark.parametrize("status", STATUSES)
def test_on_hardware_the_launch_outlives_the_referee(status):
    assert plan(mode="hardware").after_exit(REFEREE, status)[0] is Reaction.CARRY_ON


@pytest.mark.parametrize("status", STATUSES)
@pytest.mark.parametrize(
    ("mode", "executable"), [("sim", EDGES), ("hardware", EDGES), ("hardware", SAFETY)]
)
def test_the_other_nodes_restart_unless_their_input_is_bad(mode, executable, status):
    reaction, news = plan(mode=mode).after_exit(executable, status)
    assert reaction is (Reaction.CARRY_ON if status == 2 else Reaction.RESTART)
    assert executable in news


def test_practice_starts_the_simulator_which_alone_gets_its_settings():
    practice = plan(practice="true", speed="5", drain_time="60", comm_range="4")
    assert practice.executables == (EDGES, REFEREE, SIMULATOR)
    assert parameters(practice).keys() == {"comm_range", "results_dir"}
    assert {'speed:="5"', 'drain_time:="60"', 'comm_range:="4"'} < {*practice.simulator_arguments}
    assert practice.environment["ICUAS26_PRACTICE"] == "1"
    assert practice.after_exit(SIMULATOR, 2)[0] is Reaction.FAIL


def test_a_variable_left_in_the_shell_makes_no_run_practice():
    real = plan({"ICUAS26_PRACTICE": "1"})
    assert (real.executables, real.environment["ICUAS26_PRACTICE"]) == ((EDGES, REFEREE), "0")
