"""`edge_evaluator_node`: hears the UAVs and the AGV, and serves ComputeEdges."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from icuas26_evaluation_interfaces.srv import ComputeEdges

from icuas26_evaluation.edges.evaluator import Geometry
from icuas26_evaluation.edges.sessions import Sessions
from icuas26_evaluation.nodes.compute_edges import (
    SERVICE,
    check_interface,
    fill_public_response,
    fill_response,
    fingerprint,
    positions_of,
    signature,
    world_key,
)
from icuas26_evaluation.nodes.evaluator.sensors import Sensors
from icuas26_evaluation.nodes.launch_plan import EDGES
from icuas26_evaluation.nodes.roll_call import answer_roll_call
from icuas26_evaluation.nodes.runtime import Runtime, run_node, say
from icuas26_evaluation.nodes.world_loader import load_world_in_child
from icuas26_evaluation.settings.schema import MAX_UAVS
from icuas26_evaluation.world.files import find_world_files

_POLL_INTERVAL = 0.025  # seconds; also how often the simulator's clock is sampled
_UPKEEP_INTERVAL = 1.0


class EdgeEvaluatorNode:
    """Gives the referee everything, and any other caller what is no secret."""

    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        check_interface()
        files = find_world_files(settings)
        identity = secrets.randbits(62) + 1
        geometry = Geometry(load_world_in_child(files, settings), settings)
        self._sessions = Sessions(geometry, settings, identity)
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
        runtime.every(_UPKEEP_INTERVAL, self._upkeep)
        say(f"The edge evaluator serves {SERVICE} for {settings.num_robots} UAVs in {files.name}.")

    @contextmanager
    def polling(self) -> Iterator[None]:
        """Take samples between calls too. An executor's timer would cost three times as much."""
        done = threading.Event()

        def poll() -> None:
            while not done.is_set():
                with self._lock:
                    self._listen()
                # Before Python 3.11, `Event.wait` follows steps of the wall clock.
                time.sleep(_POLL_INTERVAL)

        thread = threading.Thread(target=poll)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _listen(self) -> float:
        """Take in all that has arrived, and give the time."""
        self._sessions.hear(self._sensors.take(), self._sensors.polled_at)
        return self._sensors.polled_at

    def _upkeep(self) -> None:
        with self._lock:
            self._sensors.watch_graph()
            self._sessions.keep_up(self._listen())

    def _answer(
        self, request: ComputeEdges.Request, response: ComputeEdges.Response
    ) -> ComputeEdges.Response:
        if (count := len(request.positions)) > MAX_UAVS:
            self._warn(f"Refused a call with {count} positions; the limit is {MAX_UAVS}.")
        else:
            with self._lock:
                self._fill(request, response)
        return response

    def _fill(self, request: ComputeEdges.Request, response: ComputeEdges.Response) -> None:
        now, extra = self._listen(), positions_of(request)
        response.fingerprint = self._fingerprint
        expected = signature(request, self._key)
        if not secrets.compare_digest(request.signature.encode(), expected.encode()):
            fill_public_response(response, self._sessions.answer(now, extra, "", 0, ()))
            return
        flat = request.known if len(request.known) == 3 * self._agents else []
        known = list(zip(flat[0::3], flat[1::3], flat[2::3], strict=True))
        snapshot = self._sessions.answer(now, extra, request.session, request.cursor, known)
        fill_response(response, snapshot)
        response.private_service = self._private_service
        response.cursor = self._sessions.cursor_of(request.session)
        response.backlog = snapshot.batch.time < now
        response.answered_at = time.monotonic()


def _serve(runtime: Runtime) -> None:
    runtime.end_with_launch()
    with EdgeEvaluatorNode(runtime).polling():
        runtime.spin()


def main() -> int:
    """The console script."""
    return run_node(EDGES, _serve)
