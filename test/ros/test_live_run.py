"""The manual's checklist, with real nodes over DDS. Each run is judged again from its recording."""

import math
import re
import shutil
import signal
from itertools import groupby

import pytest
from std_msgs.msg import Bool, String

from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import find_world_files
from icuas26_evaluation.world.loading import load_world
from support.live import LiveFlight
from support.logs import line_of
from support.paths import REAL_DATA, REPO, needs_real_data
from support.workspace import OTHER_HOST, make_host


def world_of(**settings):
    return load_world(find_world_files(Settings(**settings)), Settings(**settings))


def assert_all_outputs_agree(flight):
    events = flight.log["events"]
    assert flight.path(".txt").read_text().splitlines() == [line_of(event) for event in events]
    assert all(f"[{event['code']}] {line_of(event)}\n" in flight.referee.lines for event in events)
    flight.assert_replays_exactly()


def test_a_simulated_run_logs_each_call_and_replays_exactly(ros):
    world = world_of(world="pillars_1")
    flight = LiveFlight(ros, 2, world="pillars_1", comm_range=3, team_name="007", ceiling=8)
    flight.at["AGV"] = (1.0, 0.0, 0.5)
    flight.begin()
    flight.at |= {name: (*flight.at[name][:2], 1.0) for name in flight.uavs}
    flight.until_said("left the base")
    ids = {Settings().marker_type(marker_id): marker_id for marker_id in world.markers}
    for marker_id in (ids["target"], ids["landing"], ids["decoy"], 99):
        x, y, z = world.markers.get(marker_id, (1.0, 1.0, 1.0))
        for _ in range(28):
            flight.report(marker_id, (x, y + 0.25, z))
    flight.until_said("[A4]")
    flight.at["AGV"] = (1.0, 0.0, 6.0)
    flight.until_said("[C2]")
    flight.at["cf_1"] = (0.0, 0.5, 7.0)
    flight.until_said("[C1]")
    flight.climb(8.5, "cf_1")
    flight.until_said("[E2]")
    flight.climb(7.0, "cf_1")
    flight.until_said("[E1]")
    flight.at["cf_2"] = (0.0, 0.5, 2.5)
    flight.fly(3.0, cf_1=(0.5, 0.5, 4.5))
    flight.until_said("[C3]")
    flight.fly(3.0, AGV=(1.0, 0.0, 2.0), cf_1=(0.5, 0.5, 2.0))
    flight.battery["cf_2"] = 19.5
    flight.until_said("[T1]")
    flight.done.publish(Bool(data=False))
    flight.fly(cf_2=(0.0, 1.7, 1.0))
    flight.land("cf_2")
    flight.until_said("[B3]")
    flight.mission_done()
    flight.until_said("[M3]")
    flight.fly(cf_2=(0.0, 0.5, 1.0))
    flight.land("cf_2")
    flight.until_said("[B1]")
    flight.land("cf_1")
    flight.until_ended()

    codes = " ".join(flight.codes).replace("B2 B2", "B2")  # the take-offs may fall in two ticks
    assert codes == "B2 A1 A2 A3 A4 C2 C1 E2 E1 C3 T1 B3 M3 B1 B1 M2"
    assert [event["distance"] for event in flight.calls if "distance" in event] == [0.25] * 3
    assert flight.path(".txt").name == "log_007_pillars_1_2_3.0.txt"
    assert [reason["code"] for reason in flight.log["verdict"]["reasons"]] == ["E2", "T1", "B3"]
    assert "Verdict: VOID" in flight.referee.output
    assert_all_outputs_agree(flight)


@pytest.mark.realtime
def test_a_hardware_run_reads_voltage_and_gives_all_four_warnings(ros):
    flight = LiveFlight(ros, 2, mode="hardware")
    flight.cameras = {"cf_1", "cf_2"}
    flight.begin()
    flight.climb(0.6, speed=0.5)
    flight.cameras = {"cf_2"}
    flight.until_said("cf_1: Image timeout")
    flight.fly(0.4, cf_1=(-0.3, 0.5, 1.0))
    flight.until_said("cf_1: Proximity warning")
    flight.fly(3.0, cf_2=(5.0, 0.5, 0.6))
    flight.until_said("cf_2: Velocity exceeded")
    flight.battery["cf_1"] = 3.05
    flight.until_said("[T1]")
    flight.silent = {"cf_2"}
    flight.until_said("cf_2 disconnected")
    assert flight.referee.stop() == 0
    warnings = [event["message"].split(" (")[0] for event in flight.calls if event["code"] == "W1"]
    assert warnings == [
        "cf_1: Image timeout",
        "cf_1: Proximity warning",
        "cf_2: Velocity exceeded",
        "cf_2: Pose timeout",
    ]
    assert flight.log["summary"]["uavs"]["cf_1"]["lowest_battery"] == 3.05
    verdict = flight.log["verdict"]
    assert (verdict["status"], verdict["reasons"]) == ("review", [])
    assert verdict["unseen"][0]["message"] == "cf_2 was lost in flight and not seen again."
    assert_all_outputs_agree(flight)


@pytest.mark.parametrize(
    ("settings", "ending"),
    [
        ({"mission_timeout": 3}, ["M1"]),
        ({"disconnection_timeout": 1, "comm_range": 0.1}, ["C2", "C4"]),
    ],
)
def test_a_timeout_ends_the_run(ros, settings, ending):
    flight = LiveFlight(ros, **settings)
    flight.until_ended()
    assert flight.codes == ending
    assert_all_outputs_agree(flight)


def test_the_service_appends_the_callers_positions_and_a_second_caller_changes_no_call(ros):
    world = world_of(world="pillars_1")
    pad = world.pads[0]
    flight = LiveFlight(ros, 2, world="pillars_1", comm_range=5)
    del flight.at["cf_2"], flight.battery["cf_2"]
    flight.at["cf_1"] = (0.5, 0.5, 1.0)
    flight.until_said("cf_2: Pose timeout")
    ros.until(lambda: ros.compute_edges(meanwhile=flight.emit).batteries[0] == 90, flight.emit)
    answer = ros.compute_edges(
        (0.5, 0.5, 2.0), (0.5, 0.5, 6.5), (0.0, 0.0, math.nan), meanwhile=flight.emit
    )
    assert [position.z for position in answer.positions] == pytest.approx(
        [1, math.nan, math.nan, 2, 6.5, math.nan], nan_ok=True
    )
    assert {(edge.source, edge.target): edge.status for edge in answer.edges} == {
        (0, 3): 0,
        (0, 4): 1,
        (3, 4): 0,
    }
    assert list(answer.collisions) == [False, False]

    flight.at["cf_1"] = (*pad.square.centre, pad.height)
    flight.until_said(f"marker ID {pad.marker_id}")
    flight.at["cf_1"] = next(place for number, place in world.markers.items() if number <= 10)
    ros.until(lambda: ros.compute_edges(meanwhile=flight.emit).collisions[0], flight.emit)
    flight.until_said("[X1]")
    assert flight.referee.stop(signal.SIGTERM) == 0
    assert [code for code in flight.codes if code[0] != "C"] == ["W1", "B4", "X1"]
    assert_all_outputs_agree(flight)


@needs_real_data
def test_landing_on_each_pad_of_the_real_world_is_a_b4_and_no_crash(ros):
    settings = {"world": "icuas26_1", "competition_dir": str(REAL_DATA / "competition")}
    world = world_of(**settings)
    assert [pad.marker_id for pad in world.pads] == [11, 14, 16, 19, 15, 13, 18, 20, 17]
    flight = LiveFlight(ros, 9, disconnection_timeout=3600, **settings)
    above, beside, surface = {}, {}, {}
    for name, pad in zip(flight.uavs, world.pads, strict=True):
        (x, y, z), marker = pad.centre, world.markers[pad.marker_id]
        above[name], surface[name] = (x, y, z + 1.0), (x, y, z - 0.11)
        beside[name] = (x + 3 * (x - marker[0]), y + 3 * (y - marker[1]), z + 0.1)
    flight.at = dict(above)
    flight.begin()
    flight.fly(0.7, **surface)
    flight.until_said("[B4]", times=9)
    hover = {name: (x, y, z + 0.21) for name, (x, y, z) in surface.items()}
    for leg in (hover, beside, beside, hover, surface):
        flight.fly(0.4, **leg)
    flight.until_said("[B4]", times=18)
    assert flight.referee.stop() == 0
    landings = sorted(
        (call["agents"][0], call["platform_marker_id"])
        for call in flight.calls
        if call["code"] == "B4"
    )
    assert landings == sorted(
        [(name, pad.marker_id) for name, pad in zip(flight.uavs, world.pads, strict=True)] * 2
    )
    assert "X1" not in flight.codes
    assert_all_outputs_agree(flight)


@needs_real_data
def test_ten_uavs_a_short_range_and_no_agv_in_the_other_hosts_world(ros):
    host = make_host(ros.folder / "install" / "share" / OTHER_HOST)
    shutil.copytree(REAL_DATA / "hero", host, dirs_exist_ok=True, copy_function=shutil.copyfile)
    prefixes = ros.environment["AMENT_PREFIX_PATH"]
    ros.environment["AMENT_PREFIX_PATH"] = f"{ros.folder / 'install'}:{prefixes}"
    ros.environment |= {"COMM_RANGE": "3", "CHARGING_FILE": "charging_basic_1.yaml"}
    flight = LiveFlight(ros, 10, world="basic_1", competition_dir="''")
    flight.begin()
    flight.climb(1.0)
    flight.climb(4.5, "cf_10", speed=2.0)
    flight.until_said("cf_10 disconnected")
    flight.climb(1.0, "cf_10", speed=2.0)
    flight.until_said("[C3]")
    flight.land()
    ros.until(
        lambda: sum(len(call["agents"]) for call in flight.calls if call["code"] == "B1") == 10,
        flight.emit,
    )
    flight.mission_done()
    flight.until_ended()
    assert [code for code, _ in groupby(flight.codes)] == ["B2", "C2", "C3", "B1", "M2"]
    assert flight.path(".txt").name == "log_team_basic_1_10_3.0.txt"
    assert flight.log["verdict"]["valid"]


def test_the_flight_id_is_latched_from_the_start_and_is_the_one_in_the_log(ros):
    flight = LiveFlight(ros)
    ros.until(lambda: flight.referee.lines)
    heard = []
    ros.node.create_subscription(
        String, "/referee/flight", lambda message: heard.append(message.data), latched(10)
    )
    ros.until(lambda: heard)
    assert "time zero" not in flight.referee.output
    flight.begin()
    assert flight.referee.stop() == 0
    assert heard == [flight.log["run"]["flight"]]

    ros.start("eval_node", **flight.settings)
    ros.until(lambda: len(heard) == 2)
    assert heard[0] != heard[1], "the id must not follow from the world or the settings"
    assert re.fullmatch("[0-9a-f]{32}", heard[0])


def test_the_setup_variables_name_the_log_and_the_switches_leave_files_out(ros):
    ros.environment |= {
        "TEAM_NAME": "../Équipe <1>",
        "ENV_NAME": "empty_world",
        "COMM_RANGE": "2.5",
    }
    flight = LiveFlight(ros, json_log="false", record="false", mission_timeout=1)
    flight.until_ended()
    assert [path.name for path in ros.results.glob("log_*")] == ["log_Équipe_1_empty_1_2.5.txt"]


def test_our_parameter_file_given_to_ros_stays_below_the_variables_and_arguments(ros):
    words = [
        "--ros-args",
        "--params-file",
        REPO / "config" / "eval_params.yaml",
        "-p",
        "mode:=hardware",
    ]
    referee = ros.run("eval_node", *words, variables={"TEAM_NAME": "NO", "ENV_NAME": "empty"})
    ros.until(lambda: referee.lines)
    assert referee.lines[0] == "Judging team NO in empty, mode hardware.\n"


def test_before_time_zero_it_says_what_it_waits_for_and_writes_nothing(ros):
    ros.fresh = True
    flight = LiveFlight(ros, 2)
    flight.silent = {"cf_2"}
    flight.until_said("Waiting for /cf_2/pose,")
    assert (flight.referee.stop(), flight.evaluator.stop()) == (0, 0)
    assert list(ros.results.iterdir()) == []
    assert "Traceback" not in flight.referee.output + flight.evaluator.output


@pytest.mark.parametrize(
    ("executable", "settings", "cause"),
    [
        ("eval_node", {"comm_rang": 3}, "unknown setting 'comm_rang'; did you mean comm_range?"),
        ("eval_node", {"results_dir": "broken.yaml/logs"}, "broken.yaml/logs: "),
        ("eval_node", {"params_file": "broken.yaml"}, "broken.yaml: broken YAML at line"),
        ("edge_evaluator_node", {"eval_rate": -1}, "eval_rate: -1 is outside"),
        ("edge_evaluator_node", {"world": "cut", "competition_dir": "."}, "cut.bt"),
    ],
)
def test_bad_input_stops_start_up_with_one_message(ros, executable, settings, cause):
    (ros.folder / "broken.yaml").write_text("comm_range: [3\n")
    (ros.folder / "worlds/cut/meshes").mkdir(parents=True)
    whole = find_world_files(Settings(world="pillars_1")).files["map"].data
    (ros.folder / "worlds/cut/meshes/cut.bt").write_bytes(whole[: len(whole) // 2])
    node = ros.start(executable, **{"world": "empty", "charging_area": "[-1,-1.0,1,1]"} | settings)
    assert node.wait() == 2
    assert len(node.lines) == 1, node.output
    assert cause in node.output


def test_an_evaluator_left_over_with_other_settings_is_refused(ros):
    ros.start("edge_evaluator_node", world="empty", comm_range=3)
    referee = ros.start("eval_node", world="empty")
    assert referee.wait() == 2
    assert "comm_range is 3.0 there and 70.0 here" in referee.output


def test_a_call_with_too_many_positions_gets_an_empty_answer_and_stops_nothing(ros):
    evaluator = ros.start("edge_evaluator_node", world="empty", num_robots=1)
    assert ros.compute_edges(*[(0, 0, 1)] * 251).positions == []
    ros.until(lambda: "Refused a call with 251 positions; the limit is 250." in evaluator.output)
    assert len(ros.compute_edges((0, 0, 1)).positions) == 3
