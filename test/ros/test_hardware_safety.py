import signal
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from itertools import groupby

import pytest
from crazyflie_interfaces.msg import Status
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from std_msgs.msg import Bool
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from icuas26_evaluation.nodes.launch_plan import plan_launch
from icuas26_evaluation.nodes.parameters import given_parameters, read_settings, split_arguments
from support.fake_crazyflie import FakeCrazyflie
from support.live import LiveFlight, matched


class Team:
    """Hears /return_to_base with the default QoS, as teams do."""

    def __init__(self, ros, qos=10):
        self.ros, self.flags = ros, []
        ros.node.create_subscription(
            Bool, "/return_to_base", lambda message: self.flags.append(message.data), qos
        )

    @property
    def states(self):
        return [state for state, _ in groupby(self.flags)]

    def hear(self, count=1):
        """The flag after this many more messages."""
        count += len(self.flags)
        self.ros.until(lambda: len(self.flags) >= count)
        return self.flags[-1]

    def until(self, state):
        self.ros.until(lambda: self.flags[-1:] == [state])


def drones(ros, *qos):
    """For each, a function that publishes a voltage."""
    publishers = [
        ros.node.create_publisher(Status, f"/cf_{number}/status", profile)
        for number, profile in enumerate(qos, start=1)
    ]
    ros.until(lambda: matched(*publishers))
    return [partial(send_voltage, publisher) for publisher in publishers]


def send_voltage(publisher, volts):
    publisher.publish(Status(battery_voltage=volts))


def test_any_low_battery_calls_the_drones_home_until_it_is_swapped(ros):
    node = ros.start("hardware_safety_node", mode="hardware", num_robots=2, world="no_such_world")
    team = Team(ros)
    first, second = drones(ros, 10, qos_profile_sensor_data)
    assert team.hear() is False
    first(3.1)
    second(0.0)
    assert team.hear(2) is False
    for volts in (3.3, 3.09, 3.3):
        second(volts)
    team.until(True)
    first(4.2)
    second(3.7)
    assert team.hear(2) is True
    second(3.9)
    team.until(False)
    assert team.states == [False, True, False]
    assert node.stop() == 0
    assert "cf_2 reads 3.090 V: /return_to_base is True." in node.output


def officer(ros, recall, meanwhile=None):
    return ros.call(SetBool, "/return_to_base/set", SetBool.Request(data=recall), meanwhile)


def test_the_recall_survives_a_kill_and_two_safety_nodes_agree(ros):
    first = ros.start("hardware_safety_node", num_robots=1)
    team = Team(ros)
    (drone,) = drones(ros, 10)
    ros.until(lambda: team.flags[-1:] == [True], lambda: drone(3.05))
    first.stop(signal.SIGKILL)
    team.flags.clear()
    ros.node.create_timer(0.1, lambda: drone(3.3))
    restarted = [ros.start("hardware_safety_node", num_robots=1) for _ in range(2)]
    ros.until(lambda: all("Cause: low battery on cf_1" in node.output for node in restarted))
    team.hear(4)
    assert team.states == [True]
    assert officer(ros, False).success
    ros.until(lambda: all("/return_to_base is False" in node.output for node in restarted))


def test_the_officers_uses_are_logged_and_the_end_in_flight_calls_the_drones_home(ros):
    safety, team = ros.start("hardware_safety_node", num_robots=2, team_name="Aeras"), Team(ros)
    flight = LiveFlight(ros, 2, mode="hardware", comm_range=3, disconnection_timeout=1)
    pictures = []
    ros.node.create_subscription(MarkerArray, "/visualization/agents", pictures.append, 1)
    flight.cameras = {"cf_1"}
    flight.begin()
    flight.until_said("nothing has come from cf_2 camera")
    ros.until(lambda: team.flags and safety_hears_referee(ros), flight.emit)
    for recall, line in (
        (True, "Safety officer: Recall raised"),
        (False, "Safety officer: Recall cleared"),
    ):
        assert f"/return_to_base is {recall}" in officer(ros, recall, flight.emit).message
        flight.until_said(line)
    flight.climb(1.0)
    flight.at["cf_2"] = (0.0, 0.5, 6.0)
    flight.until_said("RViz goes on showing the UAVs")
    ros.until(lambda: team.states == [False, True, False, True], flight.emit)

    flight.at["cf_2"] = (0.0, 0.5, 4.25)
    ros.until(
        lambda: 4.25 in [at.z for picture in pictures[-1:] for at in picture.markers[0].points],
        flight.emit,
    )
    assert flight.codes[-1] == "C4"
    assert (flight.referee.stop(), safety.stop()) == (0, 0)
    assert [
        line.split(": ")[1] for line in (ros.results / "recall.log").read_text().splitlines()
    ] == [
        "The safety officer raised the recall",
        "The safety officer cleared the recall",
        "The run has ended with UAVs in the air",
    ]


def safety_hears_referee(ros):
    return ros.node.count_publishers("/referee/officer_recalls") and ros.node.count_subscribers(
        "/referee/phase"
    )


@pytest.mark.parametrize("ending", ["ctrl-c for both", "kill -9 of the referee"])
def test_a_run_that_is_broken_off_in_flight_calls_the_drones_home(ros, ending):
    safety, team = ros.start("hardware_safety_node", num_robots=1), Team(ros)
    flight = LiveFlight(ros, mode="hardware")
    flight.begin()
    flight.climb(1.0)
    flight.until_said("[B2]")
    ros.until(lambda: team.flags and safety_hears_referee(ros), flight.emit)
    heard = len(team.flags)
    ros.until(lambda: len(team.flags) > heard + 2, flight.emit)
    assert team.states == [False]
    if ending == "ctrl-c for both":
        safety.send(signal.SIGINT)
    flight.referee.send(signal.SIGINT if ending == "ctrl-c for both" else signal.SIGKILL)
    team.until(True)


def test_started_bare_it_reads_the_setup_variables_and_names_who_is_silent(ros):
    ros.fresh = True
    node = ros.start("hardware_safety_node", variables={"NUM_ROBOTS": "2", "MIN_BATTERY": "3.4"})
    team = Team(ros, QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
    (first,) = drones(ros, 10)
    ros.node.create_timer(0.2, lambda: first(3.35))
    team.until(True)
    ros.until(lambda: "cf_2: a low battery there would not raise" in node.output)
    assert node.stop(signal.SIGTERM) == 0


def test_it_reads_the_radio(ros):
    pytest.importorskip("cflib")
    with FakeCrazyflie(4.0) as drone:
        node = ros.start(
            "hardware_safety_node", num_robots=1, voltage_source="radio", radio_uris=drone.uri
        )
        team = Team(ros)
        assert team.hear() is False
        drone.voltage = 3.05
        team.until(True)
        drone.voltage = 4.1
        team.until(False)
        assert node.stop() == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "sim"}, "the mode must be hardware"),
        ({"min_battery": 20}, "20 is no cell voltage"),
        ({"voltage_source": "radio"}, "a different address for each of the 5 UAVs"),
        (
            {"voltage_source": "radio", "num_robots": 1, "radio_uris": "E7E7"},
            "an address looks like radio://" if find_spec("cflib") else "radio needs cflib",
        ),
    ],
)
def test_bad_input_is_one_message(ros, settings, message):
    node = ros.start("hardware_safety_node", **settings)
    assert node.wait() == 2
    (line,) = node.lines
    assert message in line


def test_it_loads_none_of_the_map_code():
    code = "import sys, icuas26_evaluation.nodes.safety.node; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"icuas26_evaluation.world", "numba", "octomap"} & set(loaded)


def test_launch_arguments_reach_a_node_as_text(ros):
    for name in ("007", "NO", "1e3", "a: [b] #c", '"Les" d\'\u010cakovec\\ \U0001f681', "x:=y"):
        plan = plan_launch({"team_name": name, "bounds": "[0, 1.5, 2, 3]"}, {})
        for_ros, ours = split_arguments(plan.node_arguments)
        settings = read_settings(given_parameters(ros.node, ours))
        assert for_ros == ["--ros-args"]
        assert (settings.team_name, settings.bounds) == (name, (0.0, 1.5, 2.0, 3.0))
