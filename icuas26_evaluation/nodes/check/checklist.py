"""The steps of `icuas26-eval check`: settings, files, topics, and the list of problems."""

import importlib.util
import os

from rich.console import Console

from icuas26_evaluation.common.errors import BAD_INPUT
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.nodes.check import files, running, topics
from icuas26_evaluation.nodes.check.rows import CheckRow, print_rows, subjects_by_problem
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
    print_rows(files.COLUMNS, rows)

    unchecked = ""
    if listen is None:
        unchecked = "The topics were not checked."
    elif importlib.util.find_spec("rclpy") is None:
        unchecked = "The topics were not checked, since ROS 2 is not sourced."
    else:
        domain = os.environ.get("ROS_DOMAIN_ID") or 0
        console.print(f"Listening for {listen:g} s on ROS_DOMAIN_ID {domain}.")
        # The competition drives an AGV where it has a path for one.
        has_agv = world_files is not None and "agv_route" in world_files.files
        rows += _check_graph(settings, listen, has_agv=has_agv)

    problems = subjects_by_problem(rows)
    if unchecked:
        console.print(unchecked, style="yellow")
    if not problems:
        scope = " in the settings and files" if unchecked else ""
        console.print(f"No problem found{scope}.", style="bold" if unchecked else "bold green")
        return 0
    heading = "1 problem:" if len(problems) == 1 else f"{len(problems)} problems:"
    console.print(heading, style="bold red")
    for problem, subjects in problems.items():
        console.print(f"- {', '.join(subjects)}: {problem}")
    return BAD_INPUT


def _setting_rows(resolved: Resolved) -> list[tuple[str, str, str]]:
    rows = []
    battery_unit = "V" if resolved.settings.hardware else "%"
    for name, value in resolved.settings.effective().items():
        unit = battery_unit if name == "min_battery" else PARAMETERS[name].unit
        shown = "unset" if value in (None, "", []) else f"{value} {unit}".strip()
        rows.append((name, shown, resolved.origins[name].removeprefix(f"{shipped_dir()}/")))
    return rows


def _check_graph(settings: Settings, seconds: float, *, has_agv: bool) -> list[CheckRow]:
    from icuas26_evaluation.nodes.check.survey import survey

    heard, nodes = survey(settings, seconds)
    topic_rows = topics.check_topics(settings, heard, has_agv=has_agv)
    node_rows = running.check_running(nodes, settings.team_name)
    print_rows(topics.COLUMNS, topic_rows)
    if node_rows:
        print_rows(running.COLUMNS, node_rows)
    return topic_rows + node_rows
