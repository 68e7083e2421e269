"""The referee's side of ComputeEdges: one call at a time, to one evaluator, through its restarts."""

import uuid
from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
from geometry_msgs.msg import Point as PointMessage
from icuas26_evaluation_interfaces.srv import ComputeEdges
from rclpy.node import Node

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.nodes.compute_edges import SERVICE, differences, doubles, fingerprint, signature, snapshot_of
from icuas26_evaluation.settings import Settings

_PATIENCE = 2.0  # seconds, after which a call is given up


class EdgesClient:
    """Every evaluator on the network answers the public name, so we keep to the private name of the first."""

    def __init__(self, node: Node, settings: Settings, key: bytes, on_snapshot: Callable[[Snapshot], None]) -> None:
        self.mismatch = ""
        """How the evaluator that last answered differs from us, if it does."""
        self.answered = False
        self._node = node
        self._key = key
        self._fingerprint = fingerprint(settings, key)
        # Ticks are counted, not timed, so that our own stall is no timeout.
        self._patience = max(ceil(_PATIENCE * settings.eval_rate), 2)
        self._on_snapshot = on_snapshot
        self._session = uuid.uuid4().hex
        self._cursor = 0
        self._public = node.create_client(ComputeEdges, SERVICE)
        self._private: Any = None
        self._use_private = False
        self._pending: tuple[Any, Any] | None = None
        self._ticks_waited = 0

    def ask(self, base: Point, known: list[Point]) -> bool:
        """Call the service. False when it is absent, or has not answered the last call yet."""
        if self._pending:
            self._ticks_waited += 1
            if self._ticks_waited >= self._patience:
                client, future = self._pending
                client.remove_pending_request(future)
                # The evaluator may still act on the call, so its state for this session is no longer the recorded one.
                self._pending, self._use_private, self._session = None, False, uuid.uuid4().hex
            return False
        client = self._private if self._use_private and self._private.service_is_ready() else self._public
        if not client.service_is_ready():
            return False
        request = ComputeEdges.Request(
            positions=[PointMessage(x=base[0], y=base[1], z=base[2])],
            session=self._session,
            cursor=self._cursor,
            known=doubles(np.array(known)),
        )
        request.signature = signature(request, self._key)
        future = client.call_async(request)
        self._pending, self._ticks_waited = (client, future), 0
        future.add_done_callback(self._receive)
        return not self.mismatch

    def _receive(self, future: Any) -> None:
        if not self._pending or future is not self._pending[1]:
            return
        self._pending, response = None, future.result()
        self.mismatch = differences(self._fingerprint, response.fingerprint)
        if self.mismatch:
            return
        if self._private is None or self._private.srv_name != response.private_service:
            if self._private:
                self._node.destroy_client(self._private)
            self._private = self._node.create_client(ComputeEdges, response.private_service)
        self._use_private = self.answered = True
        self._cursor = response.cursor
        self._on_snapshot(snapshot_of(response))
