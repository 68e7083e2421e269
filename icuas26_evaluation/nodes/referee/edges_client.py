"""The referee's side of ComputeEdges: one call at a time, through the evaluator's restarts."""

import time
import uuid
from collections.abc import Callable
from math import ceil, inf

import numpy as np
from icuas26_evaluation_interfaces.srv import ComputeEdges
from rclpy.client import Client
from rclpy.node import Node
from rclpy.task import Future

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.sessions import SHORTEST_BACKLOG_TICK
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.nodes import compute_edges
from icuas26_evaluation.nodes.display.visualization_shapes import point
from icuas26_evaluation.settings import Settings

_CALL_TIMEOUT = 2.0  # seconds
_PATIENCE_IN_FLOOD = (
    15  # times as long: a flood overruns our socket, and DDS resends only every 3 s
)


class EdgesClient:
    """Every evaluator answers the public name, so we keep to the private name of the first."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        tick_rate: float,
        key: bytes,
        on_snapshot: Callable[[Snapshot], None],
    ) -> None:
        self.mismatch = ""
        """How the evaluator that last answered differs from us, if it does."""
        self.answered = False
        self.closed_at = -inf
        """When the last snapshot's batch was closed, on our steady clock."""
        self._answered_at, self._backlog = -inf, False
        self._asked_at = self._offset = -inf
        self._node = node
        self._key = key
        self._fingerprint = compute_edges.fingerprint(settings, key)
        # Ticks are counted, not timed, so that our own stall is no timeout.
        self._timeout_ticks = max(ceil(_CALL_TIMEOUT * tick_rate), 2) + 1
        self._on_snapshot = on_snapshot
        self._session = uuid.uuid4().hex
        self._cursor = 0
        self._public = node.create_client(ComputeEdges, compute_edges.SERVICE)
        self._private: Client | None = None
        self._client = self._public
        self._pending: Future | None = None
        self._ticks_waited = 0

    @property
    def behind(self) -> bool:
        """Whether the last snapshot is of the past: we had missed it, or have stalled since."""
        return self._backlog or time.monotonic() - self._answered_at > SHORTEST_BACKLOG_TICK

    def ask(self, base: Point, known: list[Point], *, flooded: bool) -> bool:
        """Call the service. False once an answer is overdue, so that this tick goes without one.

        Until then the tick is only late, since the evaluator keeps what it is made of. Nor does a
        tick pass while an earlier call is open, for its answer would be older than that tick.
        """
        earlier = self._pending
        if not self._pending and not self._client.service_is_ready():
            self._client = self._public
        if not self._pending and self._client.service_is_ready():
            self._call(base, known)
        self._ticks_waited += 1
        timeout = self._timeout_ticks * (_PATIENCE_IN_FLOOD if flooded else 1)
        if self._ticks_waited % timeout == 0:
            if self._pending:
                self._client.remove_pending_request(self._pending)
            self._pending, self._client = None, self._public
            # The evaluator may still act on the call, and leave the state that we recorded.
            self._session = uuid.uuid4().hex
        if earlier and self._pending:
            return True
        return self.answered and not self.mismatch and self._ticks_waited < timeout

    def _call(self, base: Point, known: list[Point]) -> None:
        request = ComputeEdges.Request(
            positions=[point(base)],
            session=self._session,
            cursor=self._cursor,
            known=compute_edges.doubles(np.array(known)),
        )
        request.signature = compute_edges.signature(request, self._key)
        self._asked_at = time.monotonic()
        self._pending = self._client.call_async(request)
        self._pending.add_done_callback(self._receive)

    def _receive(self, future: Future) -> None:
        response = future.result()
        if future is not self._pending:
            return
        self._pending = None
        self.mismatch = compute_edges.differences(self._fingerprint, response.fingerprint)
        if self.mismatch:
            return
        if self._private is None or self._private.srv_name != response.private_service:
            if self._private:
                self._node.destroy_client(self._private)
            self._private = self._node.create_client(ComputeEdges, response.private_service)
            self._offset = -inf
        self._client, self.answered = self._private, True
        self._cursor, self._ticks_waited = response.cursor, 0
        # The evaluator may be on another machine. The call that reached it soonest shows how its
        # clock stands. An answer's arrival would not, since we may have stalled while it waited.
        reached_by = response.answered_at if response.backlog else response.time
        self._offset = max(self._offset, self._asked_at - reached_by)
        self.closed_at = response.time + self._offset
        self._answered_at, self._backlog = response.answered_at + self._offset, response.backlog
        self._on_snapshot(compute_edges.snapshot_of(response))
