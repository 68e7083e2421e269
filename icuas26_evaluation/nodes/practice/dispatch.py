"""Running a node's callbacks by polling, in the order in which their messages were sent.

An executor takes one message from each topic and service in turn, so a waiting setpoint could undo
the `notify_setpoints_stop` that was sent after it. It also builds its wait set anew for each
message, from 19 services and topics for every UAV.
"""

from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter

from rclpy.node import Node
from rclpy.service import Service

from icuas26_evaluation.nodes.practice import QUEUE

_ROUNDS = 3
"""A message may arrive just behind the poll, and a later one just ahead of it."""


def run_callbacks(node: Node) -> None:
    """For a node that no executor has."""
    waiting: list[tuple[int, Callable[[], None]]] = []
    for _ in range(_ROUNDS):
        if not (taken := list(_take(node))):
            break
        waiting += taken
    for _, callback in sorted(waiting, key=itemgetter(0)):
        callback()


def _take(node: Node) -> Iterator[tuple[int, Callable[[], None]]]:
    """At most a queue's worth of each, so that a flood cannot stop the simulator."""
    for service in node.services:
        for _ in range(QUEUE):
            request, info = service.handle.service_take_request(service.srv_type.Request)
            if request is None:
                break
            yield info.source_timestamp, partial(_answer, service, request, info)
    for subscription in node.subscriptions:
        for _ in range(QUEUE):
            taken = subscription.handle.take_message(subscription.msg_type, False)
            if taken is None:
                break
            yield taken[1]["source_timestamp"], partial(subscription.callback, taken[0])


def _answer(service: Service, request: object, info: object) -> None:
    service.send_response(service.callback(request, service.srv_type.Response()), info)
