"""Imports point from the shells to the core, and the core has no ROS, no clock and no files."""

import ast
import sys
from functools import cache

import networkx as nx
import pytest

from support.paths import REPO

NAME = "icuas26_evaluation"
PACKAGE = REPO / NAME
FOLDERS = sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
# A folder may import only from the rows above its own.
ROWS = [
    {"common"},
    {"geometry", "batch"},
    {"settings", "record"},
    {"world", "jury"},
    {"edges", "ranking"},
    {"referee"},
    {"sources"},
    {"judging"},
    {"report"},
    {"practice", "rulebooks"},
    {"nodes"},
    {"cli"},
]
ROS = ("rclpy", "rcl_interfaces", "_msgs", "_srvs", "_interfaces")
OUTSIDE_WORLD = {"time", "datetime", "os", "pathlib", "io", "tempfile", "random", "secrets", "uuid"}


def module_of(path):
    return ".".join(path.relative_to(REPO).with_suffix("").parts).removesuffix(".__init__")


@cache
def imports():
    """From our modules to what they import, also in functions. Another package is one node."""
    paths = {module_of(path): path for path in PACKAGE.rglob("*.py")}
    graph = nx.DiGraph()
    graph.add_nodes_from(paths)
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (prefix + alias.name for alias in node.names):
                    ours = [module for module in (name, name.rpartition(".")[0]) if module in paths]
                    graph.add_edge(module, ours[0] if ours else name.split(".")[0])
    graph.remove_node(NAME)  # the public names, which it imports only when asked
    return graph


def modules_in(folder):
    return [module for module in imports() if f"{module}.".startswith(f"{NAME}.{folder}.")]


def reached_from(folder):
    return set().union(*(nx.descendants(imports(), module) for module in modules_in(folder)))


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_point_one_way(folder):
    (row,) = (number for number, folders in enumerate(ROWS) if folder in folders)
    forbidden = set().union(*ROWS[row:]) - {folder}
    assert [
        module
        for banned in forbidden
        for module in modules_in(banned)
        if module in reached_from(folder)
    ] == []


@pytest.mark.parametrize("folder", sorted(set(FOLDERS) - {"nodes", "cli"}))
def test_only_the_nodes_need_ros(folder):
    assert [name for name in reached_from(folder) if "." not in name and name.endswith(ROS)] == []


@pytest.mark.parametrize("folder", ["edges", "referee"])
def test_the_core_reads_no_clock_and_touches_no_file(folder):
    assert [
        edge for edge in imports().out_edges(modules_in(folder)) if edge[1] in OUTSIDE_WORLD
    ] == []


def test_the_record_needs_only_the_standard_library():
    assert {
        name for name in reached_from("record") if not name.startswith(NAME)
    } <= sys.stdlib_module_names
