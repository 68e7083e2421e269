"""`icuas26-eval rule`: the jury's decisions on runs, flights and teams."""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path

from icuas26_evaluation.cli.options import number_between
from icuas26_evaluation.common.errors import InputError, warn
from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.jury.deciding import JurySession, Motion, team_decisions
from icuas26_evaluation.jury.ledger_file import LEDGER, absolute, find_root
from icuas26_evaluation.jury.log_copies import unsynced_warning, update_flight
from icuas26_evaluation.jury.log_files import Log
from icuas26_evaluation.jury.results_folder import ResultsFolder, open_results
from icuas26_evaluation.record.jury import Outcome
from icuas26_evaluation.record.summary_text import summary_text, verdict_text

_OUTCOMES = {outcome.value for outcome in Outcome}
_LONGEST_TEXT = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s LOG.json... [valid|void|annul] --reason TEXT [OPTION]..."
    add, points = parser.add_argument, number_between(0.01, 1e6)
    add(
        "words",
        metavar="LOG.json",
        nargs="+",
        help="the logs, optionally followed by valid (uphold the run), void (count it as zero) or "
        "annul (set it aside). To rule on a whole team, give the results folder and --team.",
    )
    add("--reason", metavar="TEXT", type=_text, required=True, help="why; the team will read it")
    add("--deduct", metavar="POINTS", type=points, default=0.0, help="take these off the score")
    add("--team", metavar="NAME", type=_text, help="the team's right name")
    add("--adopt", action="store_true", help="make this what-if count, with its settings")
    add("--admit", action="store_true", help="let a run count that is outside the plan")
    add("--withdraw", metavar="N", type=number_between(1, 1e6, whole=True), help="undo ruling N")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--join", action="store_true", help="these logs are one flight")
    add("--separate", action="store_true", help="these logs are different flights")
    add("--split", metavar="SECONDS", type=points, action="append", help="a new flight begins here")
    add("--accept", action="store_true", help="put the rulings that this file brought in force")
    add("--reject", action="store_true", help="turn those rulings down")


def run(arguments: argparse.Namespace) -> int:
    paths, motion = _paths_and_motion(arguments)
    if arguments.accept or arguments.reject:
        _answer_offers(paths, motion, accept=arguments.accept)
    elif arguments.join or arguments.separate:
        _link(paths, motion, one_flight=arguments.join)
    elif arguments.split:
        _split(paths, motion, arguments.split)
    elif not (motion.decides or motion.withdraw):
        raise InputError("rule: nothing to rule; give valid, void, annul or an option of --help")
    elif len(paths) == 1 and os.path.isdir(paths[0]):  # noqa: PTH112 - never raises
        _rule_on_team(paths[0], motion)
    else:
        _rule_on_runs(paths, motion)
    return 0


def _paths_and_motion(arguments: argparse.Namespace) -> tuple[list[Path], Motion]:
    outcomes = {word.lower() for word in arguments.words} & _OUTCOMES
    paths = [Path(word) for word in arguments.words if word.lower() not in _OUTCOMES]
    if len(outcomes) > 1 or not paths:
        raise InputError("rule: give the JSON log, and at most one of valid, void and annul")
    if paths[1:] and not (paths[-1].suffix or paths[-1].exists()):
        raise InputError(f"rule: {paths[-1].name[:60]!r} is not one of valid, void and annul")
    motion = Motion(
        reason=arguments.reason,
        outcome=Outcome(*outcomes) if outcomes else None,
        deduction=arguments.deduct,
        team=arguments.team,
        adopt=arguments.adopt,
        admit=arguments.admit,
        withdraw=arguments.withdraw,
    )
    for option in ("join", "separate", "split", "accept", "reject"):
        if getattr(arguments, option) and (motion.decides or motion.withdraw):
            raise InputError(f"rule: --{option} takes only --reason; rule on the run afterwards")
    return list(dict.fromkeys(paths)), motion


def _rule_on_runs(paths: list[Path], motion: Motion) -> None:
    """Nothing is written unless the motion holds for every log."""
    with ExitStack() as stack:
        ruled = []
        for root, own in sorted(_by_results_folder(paths).items()):
            results = stack.enter_context(open_results(root))
            session = JurySession(results, motion)
            lost = [path for path in own if session.rule_on_lost_log(path)]
            logs = [session.open_log(path) for path in own if path not in lost]
            ruled.append((results, lost, logs, session.rule_on_runs(logs)))
        for results, lost, logs, first_logs in ruled:
            results.save()
            for path in lost:
                _say(f"Ruled on the lost log {path}")
            for path in {log.path for log in logs} - {log.path for log in first_logs}:
                _say(f"{path} is the same flight as another of these logs, and is ruled on once")
            _update(results, first_logs)
            _say(f"Ledger: {results.file.path}")
            if (outer := find_root(results.root.parent)) and outer != results.root:
                warn(
                    f"{results.root} has a ledger of its own; `rank {outer}` says if it holds there"
                )


def _rule_on_team(folder: Path, motion: Motion) -> None:
    from icuas26_evaluation.ranking.standings import rank_folder

    root = find_root(folder) or folder
    if motion.team:
        rank_folder(root).check_team(motion.team)
    with open_results(root) as results:
        JurySession(results, motion).rule_on_team()
        results.save()
        number = motion.withdraw or len(team_decisions(results.ledger))
    _say(f"Team ruling {number} is {'withdrawn' if motion.withdraw else 'entered'} in {root}")


def _link(paths: list[Path], motion: Motion, *, one_flight: bool) -> None:
    with open_results(_one_results_folder(paths)) as results:
        session = JurySession(results, motion)
        logs = [session.open_log(path) for path in paths]
        session.link(logs, one_flight=one_flight)
        results.save()
        _update(results, logs)


def _split(paths: list[Path], motion: Motion, cuts: list[float]) -> None:
    from icuas26_evaluation.judging.many import judge_in_parts

    if paths[1:]:
        raise InputError("rule: --split takes one log")
    with open_results(paths[0].parent) as results:
        session = JurySession(results, motion)
        log = session.open_log(paths[0])
        session.split(log)
        parts = judge_in_parts(log, cuts)
        results.save()
    for part in (part.filed() for part in parts):
        print(summary_text(part.run, part.paths), *part.remarks, "", sep="\n")
    _say(f"These parts count in place of {log.path}. Check the team of each.")


def _answer_offers(paths: list[Path], motion: Motion, *, accept: bool) -> None:
    # A ledger that arrived is answered in the results folder above its own.
    inside = [absolute(path).parent if path.name == LEDGER else path for path in paths]
    with open_results(_one_results_folder(inside)) as results:
        count, logs = JurySession(results, motion).answer_offers(paths, accept=accept)
        results.save()
        _update(results, logs)
    _say(f"{count} ruling(s) {'accepted' if accept else 'rejected'} in {results.root}")


def _by_results_folder(paths: list[Path]) -> dict[Path, list[Path]]:
    """A log that has no ledger above it shares a new one with the logs further up."""
    roots = {path: find_root(path.parent) for path in paths}
    loose = sorted({absolute(path.parent) for path, root in roots.items() if root is None})
    return grouped(
        paths, lambda path: roots[path] or next(up for up in loose if up in absolute(path).parents)
    )


def _one_results_folder(paths: list[Path]) -> Path:
    first, *others = _by_results_folder(paths)
    if others:
        raise InputError(f"{first} and {others[0]} are two results folders; gather the logs in one")
    return first


def _update(results: ResultsFolder, logs: list[Log]) -> None:
    for log in logs:
        run = update_flight(results, log)
        print(verdict_text(run))
        _say(f"Updated {log.path}")
        if warning := unsynced_warning(log.path, run):
            warn(warning)


def _say(line: str) -> None:
    print(printable(line))


def _text(typed: str) -> str:
    if not 0 < len(text := " ".join(typed.split())) <= _LONGEST_TEXT:
        raise argparse.ArgumentTypeError(f"needs 1 to {_LONGEST_TEXT} characters")
    return text
