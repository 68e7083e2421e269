"""The tables that `icuas26-eval check` prints."""

import importlib.util
import os
from collections.abc import Sequence

from rich.console import Console

from icuas26_evaluation.common.errors import BAD_INPUT
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.nodes.check import files, running, topics
from icuas26_evaluation.nodes.check.rows import CheckRow
from icuas26_evaluation.nodes.launch_plan import results_folder
from icuas26_evaluation.settings.layers import RawSetting, Resolved
from icuas26_evaluation.settings.schema import PARAMETERS, Settings


def print_checks(resolved: Resolved, explicit: list[RawSetting], listen: float | None) -> int:
    """Check the files and, for `listen` seconds, the topics. Gives the exit status."""
    settings = resolved.settings
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    print(table_text(("Setting", "Value", "From"), _setting_rows(resolved)), end="\n\n")
    rows, world_files = files.check_world(settings)
    rows += files.check_others(settings, results_folder(settings, explicit))
    _print_rows(files.COLUMNS, rows)
    if listen is None or importlib.util.find_spec("rclpy") is None:
        console.print(f"Topics were not checked{'' if listen is None else ': ROS 2 is not sourced'}.")
    else:
        rows += _check_topics(console, settings, listen, has_agv=files.has_agv(world_files))
    return _conclude(console, rows)


def _setting_rows(resolved: Resolved) -> list[tuple[str, str, str]]:
    rows = []
    for name, value in resolved.settings.effective().items():
        unit = ("V" if resolved.settings.hardware else "%") if name == "min_battery" else PARAMETERS[name].unit
        shown = "unset" if value in (None, "", []) else f"{value} {unit}".strip()
        rows.append((name, shown, resolved.origins[name].removeprefix(f"{shipped_dir()}/")))
    return rows


def _check_topics(console: Console, settings: Settings, seconds: float, *, has_agv: bool) -> list[CheckRow]:
    from icuas26_evaluation.nodes.check.survey import survey

    console.print(f"Listening for {seconds:g} s on ROS_DOMAIN_ID {os.environ.get('ROS_DOMAIN_ID') or 0}.")
    heard, nodes = survey(settings, seconds)
    topic_rows = topics.check_topics(settings, heard, has_agv=has_agv)
    node_rows = running.check_running(nodes, settings.team_name)
    _print_rows(topics.COLUMNS, topic_rows)
    if node_rows:
        _print_rows(running.COLUMNS, node_rows)
    return topic_rows + node_rows


def _print_rows(columns: Sequence[str], rows: Sequence[CheckRow]) -> None:
    ok, problem = styled("ok", "green"), styled("PROBLEM", "bold red")
    cells = [(each.subject, *each.details, problem if each.problem else ok) for each in rows]
    print(table_text((*columns, "State"), cells), end="\n\n")


def _conclude(console: Console, rows: Sequence[CheckRow]) -> int:
    subjects: dict[str, list[str]] = {}
    for row in rows:
        if row.problem:
            subjects.setdefault(row.problem, []).append(row.subject)
    if not subjects:
        console.print("No problem found.", style="bold green")
        return 0
    console.print(f"{len(subjects)} problem{'s' * (len(subjects) > 1)}:", style="bold red")
    for problem, names in subjects.items():
        console.print(f"- {', '.join(names)}: {problem}")
    return BAD_INPUT
