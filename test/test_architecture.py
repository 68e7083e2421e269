"""Imports point from the shells to the core, and the core has no ROS, no clock and no files."""

import ast

import pytest

from support.paths import REPO

PACKAGE = REPO / "icuas26_evaluation"
ROS = {"rclpy", "geometry_msgs", "sensor_msgs", "std_msgs", "visualization_msgs", "icuas26_evaluation_interfaces"}
OUTSIDE_WORLD = {"time", "datetime", "os", "pathlib", "io", "tempfile", "random", "secrets", "uuid"}
FORBIDDEN = {
    "edges": {"referee", "runs", "report", "nodes", "cli", "rulebooks"} | ROS | OUTSIDE_WORLD,
    "referee": {"runs", "report", "nodes", "cli", "rulebooks"} | ROS | OUTSIDE_WORLD,
    "inputs": {"world", "edges", "referee", "runs", "report", "nodes", "cli", "rulebooks"} | ROS,
    "settings": {"world", "edges", "referee", "runs", "report", "nodes", "cli", "rulebooks"} | ROS,
    "world": {"edges", "referee", "runs", "report", "nodes", "cli", "rulebooks"} | ROS,
    "runs": {"report", "nodes", "cli", "rulebooks"} | ROS,
    "report": {"nodes", "cli", "rulebooks"} | ROS,
    "nodes": {"cli", "rulebooks"},
    "rulebooks": {"nodes", "cli"} | ROS,
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + each.name).removeprefix("icuas26_evaluation.").split(".")[0] for each in node.names)


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_point_one_way(layer):
    files = list((PACKAGE / layer).rglob("*.py"))
    assert files
    assert [(path.name, name) for path in files for name in imports_of(path) if name in FORBIDDEN[layer]] == []
