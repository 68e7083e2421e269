"""The entry point. A command's module has `add_arguments(parser)` and `run(arguments) -> int`."""

import argparse
import atexit
import gc
import importlib
import sys
from collections.abc import Sequence

from icuas26_evaluation import __version__
from icuas26_evaluation.common.errors import InputError, prepare_console, report_error

COMMANDS = {
    "judge": "judge recordings, bags or tables of poses, with no ROS",
    "report": "write a run's HTML report",
    "plan": "draft contest.yaml, which declares a competition's teams and scenarios",
    "rule": "uphold, void or annul a run, deduct points, or say which logs are one flight",
    "rank": "rank the teams in a folder of logs",
    "publish": "write a public leaderboard, and for each team a folder with its own runs",
    "bench": "play algorithms in the practice simulator, over worlds, seeds and settings",
    "compare": "give means with intervals, paired differences and plots for folders of runs",
    "check": "check settings, world files and topics before a run",
    "autopilot": "score flights of Swarm's cf_autopilot",
    "autopilot-bench": "fly a policy on the maps of Swarm's cf_autopilot, and score it",
    "uav-testing": "check, judge, rank, forecast and generate tests of the UAV Testing Competition",
}
INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def add_command(name: str, parser: argparse.ArgumentParser) -> None:
    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # not when called as a function
        prepare_console()
        # Searching the libraries' objects for cycles would take a fifth of a short command.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="icuas26-eval", description="The referee of the ICUAS'26 competition."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True)
    try:
        for name, summary in COMMANDS.items():
            subparser = subparsers.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:  # only the chosen command pays for its imports
                add_command(name, subparser)
        if words[:1] == ["rule"]:  # its verdict may follow the options
            arguments = subparsers.choices["rule"].parse_intermixed_args(words[1:])
        else:
            arguments = parser.parse_args(words)
        return int(arguments.run(arguments))
    except InputError as error:
        return report_error(error)
    except KeyboardInterrupt:
        return INTERRUPTED
