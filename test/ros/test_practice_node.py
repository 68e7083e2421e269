"""`practice_node`, as a team's code meets it. test/practice has the firmware's own behaviour."""

import math
import time

import numpy as np
import octomap
import pytest
from builtin_interfaces.msg import Duration
from crazyflie_interfaces import msg, srv
from geometry_msgs.msg import Point, PoseArray, Twist, Vector3
from nav_msgs.msg import Path
from octomap_msgs.srv import GetOctomap
from rcl_interfaces.srv import GetParameters
from ros2_aruco_interfaces.msg import ArucoMarkers
from sensor_msgs.msg import BatteryState, CameraInfo, Image
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage

from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.practice.simulation.commander import Problem
from support.detector import detect
from support.live import matched, point
from support.paths import REPO
from support.practice_run import PracticeRun

pytestmark = [pytest.mark.slow, pytest.mark.realtime]
MARKER, MARKER_AT, MARKER_FACES = 29, np.array([2.684, -1.844, 2.3]), np.array([-1, 1, 0]) / 2**0.5


def call(run, name, service, seconds=None, **fields):
    if seconds:
        fields["duration"] = Duration(sec=seconds)
    return run.ros.call(service, name, service.Request(**fields))


def latest(run, kind, topic, qos=1):
    heard = []
    subscription = run.ros.node.create_subscription(kind, topic, heard.append, qos)
    run.until(lambda: heard)
    run.ros.node.destroy_subscription(subscription)
    return heard[-1]


def xyz(vector):
    return vector.x, vector.y, vector.z


def yaw_of(run, uav):
    turn = run.poses[uav].pose.orientation
    return 2 * math.atan2(turn.z, turn.w)


def test_in_real_time_it_is_the_competitions_simulator_and_makes_no_run_practice(ros):
    run = PracticeRun(ros, judged=False, num_robots=2)
    ros.start("edge_evaluator_node", **run.settings)
    run.referee = ros.start("eval_node", **run.settings)
    assert run.time == pytest.approx(time.time(), abs=60)
    battery = latest(run, BatteryState, "/cf_2/battery_status")
    assert (battery.percentage, 0 < battery.header.stamp.sec < 200) == (100, True)
    frames = latest(run, TFMessage, "/tf").transforms
    assert [(frame.header.frame_id, frame.child_frame_id) for frame in frames] == [
        ("world", "cf_1"),
        ("world", "cf_2"),
    ]
    assert xyz(frames[1].transform.translation) == run.position("cf_2")
    path = [xyz(at.pose.position) for at in latest(run, Path, "/AGV/path", latched()).poses]
    assert path[0] == path[-1] == (1.33, 1.49, 0.5)
    assert math.dist(*path[:2]) == pytest.approx(0.05, abs=0.002)
    assert latest(run, Point, "/AGV/pose").z == 0.5
    assert not ros.node.get_publishers_info_by_topic("/clock")

    names = ["robots.cf_2.initial_position", "robots.cf_2.uri"]
    start, uri = call(run, "/crazyflie_server/get_parameters", GetParameters, names=names).values
    assert list(start.double_array_value) == [*run.position("cf_2")[:2], 0]
    assert int(uri.string_value[-2:], 16)

    served = call(run, "/octomap_binary", GetOctomap).map
    (file,) = (REPO / "worlds/pillars_1/meshes").glob("*.bt")
    tree = octomap.OcTree(str(file).encode())
    assert served.resolution == tree.getResolution()
    assert served.data.tobytes() == file.read_bytes().partition(b"\ndata\n")[2]
    assert len(call(run, "/octomap_full", GetOctomap).map.data) == 5 * tree.size()

    run.until(lambda: "Judging since time zero" in run.referee.output)
    run.until(lambda: "this run is judged as a real one" in run.referee.output)
    run.referee.stop()
    assert "practice" not in run.log()["run"]


def test_the_planner_flies_to_a_marker_that_opencv_finds_in_the_image(ros):
    run = PracticeRun(ros, judged=False, num_robots=1, speed=10, camera_noise=0)
    call(run, "/cf_1/takeoff", srv.Takeoff, 3, height=2.0)
    run.wait(4)
    goal = MARKER_AT + 2 * MARKER_FACES + (0.2, 0.1, -0.3)
    call(run, "/all/go_to", srv.GoTo, 4, goal=point(goal), yaw=-math.pi / 4)
    run.wait(10)
    assert run.position("cf_1") == pytest.approx(goal, abs=0.02)

    ray = MARKER_AT - run.position("cf_1")
    in_camera = (-(ray[0] + ray[1]) / 2**0.5, -ray[2], -ray @ MARKER_FACES)
    markers = latest(run, ArucoMarkers, "/cf_1/aruco_markers")
    assert (list(markers.marker_ids), markers.header.frame_id) == ([MARKER], "cf_1/camera")
    assert xyz(markers.poses[0].position) == pytest.approx(in_camera, abs=0.02)
    (pose,) = latest(run, PoseArray, "/cf_1/aruco_poses").poses
    assert xyz(pose.position) == pytest.approx(in_camera, abs=0.02)
    image, info = latest(run, Image, "/cf_1/image"), latest(run, CameraInfo, "/cf_1/camera_info")
    pixels = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
    assert math.dist(detect(pixels, info.k.reshape(3, 3))[MARKER][0], in_camera) < 0.05

    ramp, still = [0.0, 0.25, *[0.0] * 6], [0.0] * 8
    piece = msg.TrajectoryPolynomialPiece(
        poly_x=still, poly_y=ramp, poly_z=still, poly_yaw=still, duration=Duration(sec=2)
    )
    call(run, "/cf_1/upload_trajectory", srv.UploadTrajectory, trajectory_id=3, pieces=[piece])
    how = {"trajectory_id": 3, "timescale": 2.0, "relative": True}
    call(run, "/cf_1/start_trajectory", srv.StartTrajectory, **how)
    run.wait(10)
    assert run.position("cf_1") == pytest.approx(goal + np.array([0, 0.5, 0]), abs=0.03)
    call(run, "/all/emergency", Empty)
    run.until(lambda: run.position("cf_1")[2] < 0.1)


def test_streamed_commands_in_their_units_and_the_watchdog(ros):
    run = PracticeRun(ros, judged=False, num_robots=4, speed=2)
    state = msg.FullState()
    state.pose.position, state.pose.orientation.w = point((0.5, 0.5, 1.4)), 1.0
    commands = {
        "/cf_1/cmd_position": msg.Position(x=0.0, y=-0.5, z=0.6, yaw=90.0),
        "/cf_2/cmd_hover": msg.Hover(vx=-0.1, vy=0.05, z_distance=0.8),
        "/cf_3/cmd_full_state": state,
        "/cf_4/cmd_vel": Twist(angular=Vector3(z=0.2)),
    }
    streams = {
        ros.node.create_publisher(type(sent), topic, 1): sent for topic, sent in commands.items()
    }
    positions, _, _, twists = streams
    notify = ros.node.create_client(srv.NotifySetpointsStop, "/cf_1/notify_setpoints_stop")
    land = ros.node.create_client(srv.Land, "/cf_1/land")
    run.until(lambda: matched(*streams) and notify.service_is_ready() and land.service_is_ready())
    velocities = []
    ros.node.create_subscription(msg.LogDataGeneric, "/cf_2/velocity", velocities.append, 1)

    def stream():
        for publisher, command in streams.items():
            publisher.publish(command)
        time.sleep(0.02)

    run.wait(6, stream)
    assert (*run.position("cf_1"), yaw_of(run, "cf_1")) == pytest.approx(
        (0, -0.5, 0.6, math.pi / 2), abs=0.15
    )
    assert list(velocities[-1].values) == pytest.approx((-0.1, 0.05, 0), abs=0.02)
    assert run.position("cf_3") == pytest.approx((0.5, 0.5, 1.4), abs=0.15)
    assert run.position("cf_4")[2] == pytest.approx(1, abs=0.15)
    assert 0.3 < yaw_of(run, "cf_4") < 2

    for _ in range(5):  # any of these that ran after the notice would set off the watchdog
        positions.publish(commands["/cf_1/cmd_position"])
    notify.call_async(srv.NotifySetpointsStop.Request())
    land.call_async(srv.Land.Request(height=0.02, duration=Duration(sec=2)))
    twists.publish(Twist(linear=Vector3(z=-1.0)))
    run.until(lambda: all(run.position(uav)[2] < 0.1 for uav in run.poses))
    locked = [
        line.split()[2] for line in run.simulator.lines if Problem.WATCHDOG_LOCKS.value in line
    ]
    assert sorted(locked) == ["cf_2:", "cf_3:"]


def test_bad_input_gets_one_line_and_the_other_uavs_fly_on(ros):
    run = PracticeRun(ros, judged=False, num_robots=2, speed=10)
    call(run, "/all/takeoff", srv.Takeoff, 2, height=1.0)
    run.wait(3)
    call(run, "/cf_2/go_to", srv.GoTo, 3, goal=point((-0.5, 1, 1)))
    call(run, "/cf_1/go_to", srv.GoTo, 3, goal=point((math.nan, 0, 1)))
    call(run, "/cf_1/land", srv.Land, -3)
    call(run, "/cf_1/takeoff", srv.Takeoff, 1, height=2.0)
    call(run, "/cf_1/start_trajectory", srv.StartTrajectory, trajectory_id=9, timescale=1.0)
    call(
        run,
        "/cf_1/upload_trajectory",
        srv.UploadTrajectory,
        pieces=[msg.TrajectoryPolynomialPiece()],
    )
    assert not call(run, "/cf_1/add_logging", srv.AddLogging).success
    bad = {
        "cmd_position": msg.Position(z=math.nan),
        "cmd_attitude_setpoint": msg.AttitudeSetpoint(),
    }
    for topic, command in bad.items():
        publisher = ros.node.create_publisher(type(command), f"/cf_1/{topic}", 10)
        run.until(publisher.get_subscription_count)
        for _ in range(5):
            publisher.publish(command)
        run.until(lambda topic=topic: topic in run.simulator.output)
    run.wait(8)
    services = "go_to", "land", "takeoff", "start_trajectory", "upload_trajectory", "add_logging"
    subjects = [line.split()[2] for line in run.simulator.lines[1:]]
    assert subjects == [f"/cf_1/{name}:" for name in (*services, *bad)]
    assert run.position("cf_1") == pytest.approx((0, 0, 1), abs=0.03)
    assert run.position("cf_2") == pytest.approx((-0.5, 1, 1), abs=0.03)


@pytest.mark.parametrize(("in_shell", "x"), [("empty_world", 0.3), ("pillars_1_world", 0.1)])
def test_the_shell_names_the_spawn_list_of_its_own_world(ros, in_shell, x):
    lists = ros.folder / "launch" / "drone_spawn_list"
    lists.mkdir(parents=True)
    (ros.folder / "worlds").mkdir()
    (lists / "positions_empty.txt").write_text("0.1,0.2")
    (lists / "positions.txt").write_text("0.3,0.2")
    ros.environment |= {"ENV_NAME": in_shell, "SPAWN_POSE_DOC": "positions.txt"}
    run = PracticeRun(ros, judged=False, world="empty", num_robots=1, competition_dir=ros.folder)
    assert run.position("cf_1")[:2] == (x, 0.2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"speed": 0}, "ROS parameter: speed: "), ({"mode": "hardware"}, "it must be sim")],
)
def test_a_bad_setting_is_one_message(ros, settings, message):
    simulator = ros.start("practice_node", world="empty", competition_dir=REPO, **settings)
    assert (simulator.wait(), len(simulator.lines)) == (2, 1)
    assert message in simulator.output
