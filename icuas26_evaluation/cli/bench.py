"""`icuas26-eval bench`: algorithms over worlds, seeds and swept settings."""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from icuas26_evaluation.cli.options import add_json, add_workers, number_between
from icuas26_evaluation.common.errors import BAD_INPUT, InputError, report_error, warn
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.bench.grid import MOST_RUNS, SweepGrid, swept_values
from icuas26_evaluation.settings.layers import RawSetting, from_assignments, from_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Run the same command again to resume it. "
        "An algorithm runs with your rights; that is no sandbox."
    )
    add = parser.add_argument
    add(
        "algorithms",
        nargs="+",
        metavar="ALGORITHM",
        help="follow, relay, or module:Class, like mine:Mine for mine.py",
    )
    add(
        "--world",
        metavar="NAME",
        action="append",
        default=[],
        help="a world, such as pillars_1; may be repeated",
    )
    add(
        "--generated",
        metavar="N",
        type=number_between(0, MOST_RUNS, whole=True),
        help="how many generated arenas (default: 1 if no --world is given)",
    )
    add(
        "--seed",
        metavar="S",
        type=number_between(0, 2**31, whole=True),
        default=0,
        help="the first arena's seed and the first episode's (default: 0)",
    )
    add(
        "--seeds",
        metavar="N",
        type=number_between(1, MOST_RUNS, whole=True),
        default=1,
        help="episodes in each world (default: 1)",
    )
    for option, metavar, meaning in (
        ("--set", "K=V", "a setting for all runs; may be repeated"),
        ("--sweep", "K=A,B", "values to try; several sweeps multiply"),
    ):
        add(option, metavar=metavar, action="append", default=[], help=meaning)
    add(
        "--params",
        metavar="FILE",
        type=Path,
        help="settings from a file like config/eval_params.yaml",
    )
    add("--competition", metavar="DIR", help="the package that holds worlds/ and config/")
    add("--out", metavar="DIR", type=Path, default="bench_results", help="default: %(default)s")
    for option, seconds, meaning in (
        ("--step-limit", 30, "an algorithm that takes this long for one step loses its run"),
        ("--time-limit", 3600, "likewise for a whole run"),
    ):
        add(
            option,
            metavar="SECONDS",
            type=number_between(0.01, 1e6),
            default=seconds,
            help=f"{meaning} (default: {seconds})",
        )
    add_workers(parser)
    add_json(parser)


def run(arguments: Namespace) -> int:
    grid = _grid(arguments)
    grid.check()

    from icuas26_evaluation.practice.bench.plan import plan_runs
    from icuas26_evaluation.practice.bench.sweep import Sweep
    from icuas26_evaluation.practice.bench.terminal_form import lost_run_warnings, results_text
    from icuas26_evaluation.record.run_status import PlayState

    out = arguments.out.expanduser()
    sweep = Sweep(
        plan_runs(grid),
        out,
        step_limit=arguments.step_limit,
        run_limit=arguments.time_limit,
        workers=arguments.workers,
        scheduler=arguments.scheduler,
    )
    try:
        results = sweep.play()
    except KeyboardInterrupt:
        print("Stopped. The same command resumes the sweep.", file=sys.stderr)
        raise
    if arguments.json:
        runs = [asdict(result) for result in results]
        print(json.dumps({"out": str(out), "runs": runs}, indent=2), flush=True)
    else:
        print(results_text(results))
        print(printable(f"Next: icuas26-eval compare {shlex.quote(str(out))}"), flush=True)
    warn(*lost_run_warnings(results))
    refusals = [result.why for result in results if result.status is PlayState.NOT_PLAYED]
    for why in dict.fromkeys(refusals):
        report_error(why)
    return BAD_INPUT if refusals else 0


def _grid(arguments: Namespace) -> SweepGrid:
    arena_count = arguments.generated
    if arena_count is None:
        arena_count = 0 if arguments.world else 1
    if not (arena_count or arguments.world):
        raise InputError("--generated 0 leaves no world to play in; give --world")
    defaults = from_file(arguments.params) if arguments.params else []
    if arguments.competition:
        defaults.append(RawSetting("competition_dir", arguments.competition, "--competition"))
    return SweepGrid(
        algorithms=arguments.algorithms,
        named_worlds=arguments.world,
        arena_seeds=range(arguments.seed, arguments.seed + arena_count),
        seeds=range(arguments.seed, arguments.seed + arguments.seeds),
        defaults=defaults,
        fixed=from_assignments(arguments.set),
        swept=[swept_values(assignment) for assignment in arguments.sweep],
    )
