"""`icuas26-eval rule`: the jury's decisions on whole runs."""

import argparse
import sys
from pathlib import Path

from icuas26_evaluation.cli.options import number_between
from icuas26_evaluation.common.errors import InputError

_OUTCOMES = ("valid", "void", "annul")
_LONGEST_TEXT = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s LOG.json... [valid|void|annul] --reason TEXT [--deduct POINTS] [--team NAME] [--adopt] [--withdraw N]"
    )
    parser.add_argument(
        "words",
        metavar="LOG.json",
        nargs="+",
        help="the logs, then: valid upholds the run, void holds it against the team, annul sets it aside",
    )
    parser.add_argument("--reason", metavar="TEXT", type=_text, required=True, help="why; the run's report shows it")
    parser.add_argument("--deduct", metavar="POINTS", type=number_between(0.01, 1e6), help="take these off the score")
    parser.add_argument("--team", metavar="NAME", type=_text, help="the team's right name")
    parser.add_argument("--adopt", action="store_true", help="make this log's settings the ones that count")
    parser.add_argument("--withdraw", metavar="N", type=number_between(1, 1e6, whole=True), help="take ruling N back")


def run(arguments: argparse.Namespace) -> int:
    outcomes = {word.lower() for word in arguments.words}.intersection(_OUTCOMES)
    paths = [Path(word) for word in arguments.words if word.lower() not in _OUTCOMES]
    if len(outcomes) > 1 or not paths:
        raise InputError("rule: give the JSON log, and at most one of valid, void and annul")
    if paths[1:] and not (paths[-1].suffix or paths[-1].exists()):
        raise InputError(f"rule: {paths[-1].name[:60]!r} is not one of valid, void and annul")
    if not (outcomes or arguments.deduct or arguments.team or arguments.adopt or arguments.withdraw):
        raise InputError("rule: nothing to rule; give valid, void, annul, --deduct, --team, --adopt or --withdraw")

    from icuas26_evaluation.common.text import printable
    from icuas26_evaluation.jury.deciding import Proposal, decided_once_each, save_log
    from icuas26_evaluation.jury.unsynced import unsynced_warning
    from icuas26_evaluation.record.jury import Outcome
    from icuas26_evaluation.record.summary_text import verdict_text

    outcome = Outcome(*outcomes) if outcomes else None
    motion = Proposal(
        arguments.reason, outcome, arguments.deduct or 0.0, arguments.team, arguments.adopt, arguments.withdraw
    )
    runs = decided_once_each(paths, motion)
    for path in (path for path in paths if path not in runs):
        print(printable(f"Left as it is: {path}, whose flight is ruled on in another of these logs"))
    for path, ruled in runs.items():
        save_log(ruled, path)
        print(verdict_text(ruled), printable(f"Updated {path}"), sep="\n")
        if warning := unsynced_warning(path, ruled):
            print(printable(f"warning: {warning}"), file=sys.stderr)
    return 0


def _text(typed: str) -> str:
    if not 0 < len(text := " ".join(typed.split())) <= _LONGEST_TEXT:
        raise argparse.ArgumentTypeError(f"needs 1 to {_LONGEST_TEXT} characters")
    return text
