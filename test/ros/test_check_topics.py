import re

import pytest
from crazyflie_interfaces.msg import Status
from geometry_msgs.msg import Point, PoseStamped
from icuas25_msgs.msg import TargetInfo
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, Image
from std_msgs.msg import Bool


def stream(ros, topic, message, qos=10, rate=10):
    publisher = ros.node.create_publisher(type(message), topic, qos)
    ros.node.create_timer(1 / rate, lambda: publisher.publish(message))


def check(ros, *words, meanwhile=None):
    process = ros.run(
        "icuas26-eval", "check", "--listen", "4", "--set", f"results_dir={ros.results}", *words
    )
    ros.until(lambda: not process.running or (meanwhile and meanwhile()))
    status = process.wait()
    rows = (re.split(r"\s{2,}", line.strip()) for line in process.lines if line.startswith("/"))
    return status, {row[0]: row[1:] for row in rows}, process.output


@pytest.mark.realtime
def test_a_healthy_simulation_passes_and_the_teams_topics_see_no_subscriber(ros):
    stream(ros, "/cf_1/pose", PoseStamped())
    stream(ros, "/cf_1/battery_status", BatteryState(percentage=90.0), qos_profile_sensor_data, 20)
    stream(ros, "/AGV/pose", Point())
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    done, subscribers = ros.node.create_publisher(Bool, "/mission_done", latched), set()
    words = "--world", "pillars_1", "--set", "num_robots=1"
    status, rows, output = check(
        ros, *words, meanwhile=lambda: subscribers.add(done.get_subscription_count())
    )
    assert status == 0, output
    assert rows["/cf_1/pose"][:2] == ["geometry_msgs/PoseStamped", "reliable, volatile"]
    assert 5 < float(rows["/cf_1/pose"][2].removesuffix(" Hz")) < 15
    assert rows["/cf_1/battery_status"][1] == "best effort, volatile"
    assert rows["/mission_done"] == [
        "std_msgs/Bool",
        "reliable, transient local",
        "on demand",
        "ok",
    ]
    assert subscribers == {0}


def test_each_fault_on_hardware_is_named_with_its_remedy(ros):
    stream(ros, "/cf_1/pose", Point())
    stream(ros, "/cf_1/status", Status(battery_voltage=3.0))
    stream(ros, "/cf_2/pose", PoseStamped())
    ros.node.create_publisher(Image, "/cf_1/image", 10)
    ros.node.create_publisher(TargetInfo, "/target_found", qos_profile_sensor_data)
    ros.node.create_publisher(TargetInfo, "/cf_1/target_found", 10)
    stream(ros, "/cfA/pose", PoseStamped())
    status, rows, output = check(
        ros, "--world", "pillars_1", "--set", "num_robots=1", "--set", "mode=hardware"
    )
    assert status == 2
    assert {topic for topic, row in rows.items() if row[-1] == "ok"} == {
        "/mission_done",
        "/return_to_base",
    }
    wrong_type = "/cf_1/pose: test publishes geometry_msgs/msg/Point; "
    for advice in (
        wrong_type + "it must publish geometry_msgs/msg/PoseStamped",
        "/cf_1/status: it reads 3 V, below min_battery already; swap the battery",
        "/cf_1/image: test sent nothing",
        "/AGV/pose: nobody publishes it",
        "/target_found: test publishes it best effort",
        "/cfA/pose, /cf_2/pose: this UAV would not be judged; correct num_robots",
        "Reports on /cf_1/target_found are ignored",
    ):
        assert advice in output
