"""The tests run on Jazzy and the competition on Humble, so we use only rclpy names of both."""

import ast

from rclpy.client import Client
from rclpy.clock import Clock
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.service import Service
from rclpy.subscription import Subscription
from rclpy.task import Future
from rclpy.timer import Timer

from support.paths import REPO

CLASSES = (
    Client,
    Clock,
    Context,
    DurabilityPolicy,
    Future,
    Node,
    Publisher,
    ReliabilityPolicy,
    Service,
    SingleThreadedExecutor,
    Subscription,
    Timer,
)
ATTRIBUTES = {name for owner in CLASSES for name in dir(owner) if not name.startswith("__")} | {
    "_parameter_overrides"
}

# Look a name up on the `humble` branch of ros2/rclpy before you add it.
# `call(keyword=)` is a keyword argument.
IN_HUMBLE = [
    "BEST_EFFORT",
    "Clock(clock_type=)",
    "Duration(seconds=)",
    "Node(allow_undeclared_parameters=)",
    "Node(use_global_arguments=)",
    "QoSProfile(depth=)",
    "QoSProfile(durability=)",
    "QoSProfile(reliability=)",
    "RELIABLE",
    "TRANSIENT_LOCAL",
    "Time(nanoseconds=)",
    "UNKNOWN",
    "VOLATILE",
    "_parameter_overrides",
    "add_done_callback",
    "add_node",
    "add_on_set_parameters_callback",
    "call",
    "call_async",
    "callback",
    "clock",
    "create_client",
    "create_publisher",
    "create_service",
    "create_subscription",
    "create_subscription(callback_group=)",
    "create_subscription(raw=)",
    "create_timer",
    "create_timer(clock=)",
    "declare_parameter",
    "declare_parameter(ignore_override=)",
    "destroy_client",
    "destroy_node",
    "destroy_subscription",
    "done",
    "get_clock",
    "get_logger",
    "get_publishers_info_by_topic",
    "get_subscription_count",
    "get_topic_names_and_types",
    "handle",
    "now",
    "publish",
    "publishers",
    "rclpy.Parameter",
    "rclpy.Parameter(value=)",
    "rclpy.callback_groups.ReentrantCallbackGroup",
    "rclpy.client.Client",
    "rclpy.clock.Clock",
    "rclpy.clock.ClockType",
    "rclpy.duration.Duration",
    "rclpy.executors.SingleThreadedExecutor",
    "rclpy.impl.implementation_singleton.rclpy_implementation",
    "rclpy.init",
    "rclpy.init(args=)",
    "rclpy.init(signal_handler_options=)",
    "rclpy.logging.get_logging_directory",
    "rclpy.node.Node",
    "rclpy.parameter.Parameter",
    "rclpy.publisher.Publisher",
    "rclpy.qos.DurabilityPolicy",
    "rclpy.qos.QoSProfile",
    "rclpy.qos.ReliabilityPolicy",
    "rclpy.serialization.deserialize_message",
    "rclpy.serialization.serialize_message",
    "rclpy.service.Service",
    "rclpy.signals.SignalHandlerOptions",
    "rclpy.task.Future",
    "rclpy.time.Time",
    "rclpy.try_shutdown",
    "remove_pending_request",
    "result",
    "send_response",
    "service_is_ready",
    "services",
    "set_parameters",
    "spin_once",
    "spin_once(timeout_sec=)",
    "subscriptions",
    "topic_name",
    "wait_for_all_acked",
]


def rclpy_names(source):
    """Imports from rclpy, attributes named like its classes', and keywords passed to either."""
    nodes = list(ast.walk(ast.parse(source)))
    names, imported = set(), set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("rclpy"):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names if alias.name.startswith("rclpy.")}
    for node in nodes:
        if name := attribute_name(node):
            names.add(name)
        elif isinstance(node, ast.Call):
            called = (
                node.func.id
                if getattr(node.func, "id", "") in imported
                else attribute_name(node.func)
            )
            names |= {f"{called}({keyword.arg}=)" for keyword in node.keywords if called}
    return names


def attribute_name(node):
    if not isinstance(node, ast.Attribute):
        return None
    owner = getattr(node.value, "id", "")
    if owner == "rclpy":
        return f"rclpy.{node.attr}"
    return node.attr if node.attr in ATTRIBUTES and owner not in ("self", "runtime") else None


def test_the_nodes_use_only_the_listed_names():
    files = (REPO / "icuas26_evaluation" / "nodes").rglob("*.py")
    sources = [
        text
        for text in (file.read_text() for file in files)
        if "rclpy" in text or "runtime.node" in text
    ]
    used = set().union(*map(rclpy_names, sources))
    assert "create_timer(clock=)" in used
    assert used - set(IN_HUMBLE) == set()


def test_what_only_jazzy_has_is_noticed():
    source = "from rclpy.event_handler import X\nnode.create_timer(1, f, autostart=False)"
    assert {"rclpy.event_handler.X", "create_timer(autostart=)"} <= rclpy_names(source) - set(
        IN_HUMBLE
    )
