"""`edge_evaluator_node`: hears the UAVs and the AGV, and serves ComputeEdges."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from icuas26_evaluation_interfaces.srv import ComputeEdges
from rclpy.clock import Clock, ClockType

from icuas26_evaluation.edges.evaluator import Geometry
from icuas26_evaluation.edges.sessions import Sessions
from icuas26_evaluation.nodes.check.running import EDGES
from icuas26_evaluation.nodes.compute_edges import (
    SERVICE,
    check_interface,
    fill_public_response,
    fill_response,
    fingerprint,
    signature,
    world_key,
)
from icuas26_evaluation.nodes.evaluator.sensors import Sensors
from icuas26_evaluation.nodes.roll_call import answer_roll_call
from icuas26_evaluation.nodes.startup import Runtime, run_node, say
from icuas26_evaluation.nodes.world_loader import load_world_apart
from icuas26_evaluation.settings.schema import MAX_UAVS
from icuas26_evaluation.world.files import find_world_files

_POLL = 0.025  # s; also how often the simulator's clock is sampled
_KEEP_UP = 1.0


class EdgeEvaluatorNode:
    """Gives the referee everything, and any other caller what is no secret."""

    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        check_interface()
        files = find_world_files(settings)
        identity = secrets.randbits(62) + 1
        self._sessions = Sessions(Geometry(load_world_apart(files, settings), settings), settings, identity)
        self._key = world_key(files)
        self._fingerprint = fingerprint(settings, self._key)
        self._agents = settings.num_robots + 1
        self._sensors = Sensors(node, settings)
        self._lock = threading.Lock()
        """Held while the sensors or the sessions are used."""
        self._warn = node.get_logger().warning
        self._private_service = f"{SERVICE}/_{identity:x}"
        node.create_service(ComputeEdges, self._private_service, self._answer)
        node.create_service(ComputeEdges, SERVICE, self._answer)
        answer_roll_call(node, EDGES, settings)
        node.create_timer(_KEEP_UP, self._keep_up, clock=Clock(clock_type=ClockType.STEADY_TIME))
        say(f"The edge evaluator serves {SERVICE} for {settings.num_robots} UAVs in {files.name}.")

    @contextmanager
    def polling(self) -> Iterator[None]:
        """Take the samples between calls too. A timer would cost three times the work, in the executor's wait."""
        done = threading.Event()

        def poll() -> None:
            while not done.is_set():
                with self._lock:
                    self._sessions.hear(self._sensors.take())
                time.sleep(_POLL)  # before Python 3.11, `Event.wait` follows steps of the wall clock

        thread = threading.Thread(target=poll)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _keep_up(self) -> None:
        with self._lock:
            self._sensors.watch_graph()
            self._sessions.hear(self._sensors.take())
            self._sessions.keep_up(time.monotonic())

    def _answer(self, request: Any, response: Any) -> Any:
        if len(request.positions) > MAX_UAVS:
            self._warn(f"Refused a call with {len(request.positions)} positions; the limit is {MAX_UAVS}.")
        else:
            with self._lock:
                self._fill(request, response)
        return response

    def _fill(self, request: Any, response: Any) -> None:
        self._sessions.hear(self._sensors.take())
        extra = [(point.x, point.y, point.z) for point in request.positions]
        response.fingerprint = self._fingerprint
        if not secrets.compare_digest(request.signature.encode(), signature(request, self._key).encode()):
            fill_public_response(response, self._sessions.answer(time.monotonic(), extra, "", 0, ()))
            return
        flat = request.known if len(request.known) == 3 * self._agents else []
        known = list(zip(flat[0::3], flat[1::3], flat[2::3], strict=True))
        fill_response(response, self._sessions.answer(time.monotonic(), extra, request.session, request.cursor, known))
        response.private_service = self._private_service
        response.cursor = self._sessions.cursor


def _serve(runtime: Runtime) -> None:
    runtime.end_with_launch()
    with EdgeEvaluatorNode(runtime).polling():
        runtime.spin()


def main() -> int:
    """The console script."""
    return run_node(EDGES, _serve)
