"""Starts the referee: `ros2 launch icuas26_evaluation launch.py [NAME:=VALUE]...`.

`--show-args` lists the names.
"""

import os
import sys
from pathlib import Path

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown, TimerAction
from launch.events.process import ProcessExited
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from icuas26_evaluation.nodes.launch_plan import (
    ARGUMENTS,
    RESTART_DELAY,
    SIMULATOR,
    LaunchPlan,
    Reaction,
    plan_launch,
)


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def start(context: LaunchContext) -> list[object]:
    arguments = dict(context.launch_configurations)
    if Path(__file__).name not in (Path(word).name for word in sys.argv):
        # Any others belong to a launch file that includes this one.
        arguments = {name: arguments[name] for name in ARGUMENTS}
    plan = plan_launch(arguments, os.environ)
    return [node(plan, executable) for executable in plan.executables]


def node(plan: LaunchPlan, executable: str) -> Node:
    def on_exit(event: ProcessExited, context: LaunchContext) -> list[object]:
        if context.is_shutdown:
            return []
        reaction, news = plan.after_exit(executable, event.returncode)
        if reaction is Reaction.FAIL:
            raise RuntimeError(news)  # the one way to end a launch with a non-zero status
        actions = [LogInfo(msg=news)]
        if reaction is Reaction.RESTART:
            actions.append(TimerAction(period=RESTART_DELAY, actions=[node(plan, executable)]))
        if reaction is Reaction.END:
            actions.append(Shutdown(reason=news))
        return actions

    return Node(
        package="icuas26_evaluation",
        executable=executable,
        arguments=plan.simulator_arguments if executable == SIMULATOR else plan.node_arguments,
        additional_env=plan.environment,
        output="screen",
        emulate_tty=True,
        on_exit=on_exit,
    )
