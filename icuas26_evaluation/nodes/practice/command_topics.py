"""The services and topics through which a team commands the UAVs."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from builtin_interfaces.msg import Duration
from crazyflie_interfaces import msg, srv
from geometry_msgs.msg import Point, Twist, Vector3
from rclpy.node import Node
from std_msgs.msg import Bool, Empty
from std_srvs.srv import Empty as EmptyService

from icuas26_evaluation.nodes.practice import QUEUE
from icuas26_evaluation.nodes.runtime import say
from icuas26_evaluation.practice.simulation.commander import Commander, Problem

Command = Callable[[Commander, Any], Problem | None]
"""What a request or a message does to one UAV's firmware."""

_REPEAT_AFTER = 10.0
_LATE, _GIVEN_UP = 0.16, 2.0  # seconds since a setpoint; by then the watchdog has locked the UAV
NOT_MODELLED = "ignored, since the practice simulator does not model it"
_MUX_HEIGHT, _MUX_LANDING_HEIGHT, _MUX_DURATION = 1.0, 0.1, 2.0


def _seconds(duration: Duration) -> float:
    return float(duration.sec + duration.nanosec / 1e9)


def _xyz(vector: Point | Vector3 | msg.Position) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _go_to(uav: Commander, ask: srv.GoTo.Request) -> Problem | None:
    return uav.go_to(_xyz(ask.goal), ask.yaw, _seconds(ask.duration), ask.relative, ask.group_mask)


def _start_trajectory(uav: Commander, ask: srv.StartTrajectory.Request) -> Problem | None:
    return uav.start_trajectory(
        ask.trajectory_id, ask.timescale, ask.reversed, ask.relative, ask.group_mask
    )


def _upload_trajectory(uav: Commander, ask: srv.UploadTrajectory.Request) -> Problem | None:
    durations = [_seconds(piece.duration) for piece in ask.pieces]
    axes = [[piece.poly_x, piece.poly_y, piece.poly_z, piece.poly_yaw] for piece in ask.pieces]
    return uav.upload_trajectory(ask.trajectory_id, ask.piece_offset, durations, axes)


def _full_state(uav: Commander, state: msg.FullState) -> Problem | None:
    turn, velocity = state.pose.orientation, _xyz(state.twist.linear)
    quaternion = turn.x, turn.y, turn.z, turn.w
    return uav.cmd_full_state(_xyz(state.pose.position), quaternion, velocity, _xyz(state.acc))


_FOR_ALL: dict[str, tuple[type, Command]] = {
    "arm": (srv.Arm, lambda uav, ask: uav.arm(ask.arm)),
    "takeoff": (srv.Takeoff, lambda uav, ask: uav.takeoff(ask.height, _seconds(ask.duration))),
    "land": (
        srv.Land,
        lambda uav, ask: uav.land(ask.height, _seconds(ask.duration), ask.group_mask),
    ),
    "go_to": (srv.GoTo, _go_to),
    "start_trajectory": (srv.StartTrajectory, _start_trajectory),
    "emergency": (EmptyService, lambda uav, _: uav.emergency()),
}
_SERVICES: dict[str, tuple[type, Command | None]] = {
    **_FOR_ALL,
    "upload_trajectory": (srv.UploadTrajectory, _upload_trajectory),
    "notify_setpoints_stop": (srv.NotifySetpointsStop, lambda uav, _: uav.notify_setpoints_stop()),
    "add_logging": (srv.AddLogging, None),
    "remove_logging": (srv.RemoveLogging, None),
}
_TOPICS: dict[str, tuple[type | None, Command | None]] = {
    "cmd_position": (msg.Position, lambda uav, goal: uav.cmd_position(_xyz(goal), goal.yaw)),
    "cmd_hover": (
        msg.Hover,
        lambda uav, to: uav.cmd_hover(to.vx, to.vy, to.yaw_rate, to.z_distance),
    ),
    "cmd_full_state": (msg.FullState, _full_state),
    # The competition adds this type to the package, so a team's own copy may lack it.
    "cmd_attitude_setpoint": (getattr(msg, "AttitudeSetpoint", None), None),
    "battery_charge/start": (Bool, None),
    "battery_charge/stop": (Bool, None),
    "start_power_drain": (Empty, None),
    "stop_power_drain": (Empty, None),
}


class Console:
    """Says what the real firmware keeps to itself. A line that keeps coming is said once."""

    def __init__(self) -> None:
        self.time = 0.0
        self._last_due: dict[str, float] = {}

    def tell(self, subject: str, problem: Problem | str | None) -> None:
        if problem:
            line = f"{subject}: {problem if isinstance(problem, str) else problem.value}"
            if self.time - self._last_due.get(line, -math.inf) > _REPEAT_AFTER:
                say(f"{self.time:.1f} s  {line}")
            self._last_due[line] = self.time


class VelocityMux:
    """The competition's `vel_mux`, which flies a UAV by `cmd_vel`.

    The first twist that is not zero takes off to 1 m. The latest one then repeats as `cmd_hover`,
    until one with a negative z lands the UAV.
    """

    def __init__(self, node: Node, name: str, uav: Commander, console: Console) -> None:
        self._uav, self._tell = uav, partial(console.tell, f"/{name}/cmd_vel")
        self._twist, self._flying, self._busy_until = Twist(), False, 0.0
        self.wants_to_fly = False
        node.create_subscription(Twist, f"/{name}/cmd_vel", self._hear, QUEUE)

    def _hear(self, twist: Twist) -> None:
        self._twist = twist
        self.wants_to_fly |= any((*_xyz(twist.linear), twist.angular.z)) and twist.linear.z >= 0

    def step(self, time: float) -> None:
        """Call at 10 Hz."""
        if not self.wants_to_fly or time < self._busy_until:
            return
        linear, uav = self._twist.linear, self._uav
        if not self._flying:
            self._tell(uav.takeoff(_MUX_HEIGHT, _MUX_DURATION))
            self._flying, self._busy_until = True, time + _MUX_DURATION
        elif linear.z >= 0:
            self._tell(uav.cmd_hover(linear.x, linear.y, self._twist.angular.z, _MUX_HEIGHT))
        else:
            uav.notify_setpoints_stop()
            self._tell(uav.land(_MUX_LANDING_HEIGHT, _MUX_DURATION))
            self._flying, self.wants_to_fly, self._busy_until = False, False, time + _MUX_DURATION


class CommandServer:
    """As on the real server, a response is empty whatever becomes of the command."""

    def __init__(self, node: Node, uavs: Mapping[str, Commander], console: Console) -> None:
        self._uavs, self._console = uavs, console
        self.muxes = [VelocityMux(node, name, uav, console) for name, uav in uavs.items()]
        self._has_been_called = False
        self._streamed_at: dict[str, float] = {}
        for name in uavs:
            for verb, (kind, command) in _TOPICS.items():
                if kind:
                    obey = partial(self._obey, [name], verb, command)
                    node.create_subscription(kind, f"/{name}/{verb}", obey, QUEUE)
            for verb, (service, command) in _SERVICES.items():
                obey = partial(self._obey, [name], verb, command)
                node.create_service(service, f"/{name}/{verb}", obey)
        # Last, since `crazyflie_py` takes `/all/emergency` for the sign that every UAV is there.
        for verb, (service, command) in _FOR_ALL.items():
            obey = partial(self._obey, list(uavs), verb, command)
            node.create_service(service, f"/all/{verb}", obey)

    @property
    def awaits_the_team(self) -> bool:
        """Whether no command has come yet, or a stream's next setpoint is late."""
        has_begun = self._has_been_called or any(mux.wants_to_fly for mux in self.muxes)
        ages = (self._console.time - time for time in self._streamed_at.values())
        return not has_begun or any(_LATE < age < _GIVEN_UP for age in ages)

    def _obey(
        self,
        names: list[str],
        verb: str,
        command: Command | None,
        ask: object,
        response: object = None,
    ) -> object:
        self._has_been_called = True
        for name in names:
            problem = command(self._uavs[name], ask) if command else NOT_MODELLED
            self._console.tell(f"/{name}/{verb}", problem)
            if verb in _TOPICS and not problem:
                self._streamed_at[name] = self._console.time
            elif verb == "notify_setpoints_stop":
                self._streamed_at.pop(name, None)
        return response
