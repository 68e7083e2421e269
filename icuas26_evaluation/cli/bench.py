"""`icuas26-eval bench`: algorithms over worlds, seeds and swept settings."""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from icuas26_evaluation.cli.options import add_json, add_workers, number_between
from icuas26_evaluation.common.errors import BAD_INPUT, InputError, report_error
from icuas26_evaluation.practice.bench.grid import MOST_RUNS, SweepGrid, swept_values, usable
from icuas26_evaluation.settings.layers import RawSetting, from_assignments, from_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Run the same command again to resume it. An algorithm runs with your rights; that is no sandbox."
    add = parser.add_argument
    add("algorithms", nargs="+", metavar="ALGORITHM", help="follow, relay, or module:Class, like mine:Mine for mine.py")
    add("--world", metavar="NAME", action="append", default=[], help="a world, such as pillars_1; may be repeated")
    for option, name, low, high, default, meaning in (
        ("--generated", "N", 0, MOST_RUNS, None, "how many generated arenas (default: 1 if no --world is given)"),
        ("--seed", "S", 0, 2**31, 0, "the first arena's seed and the first episode's (default: 0)"),
        ("--seeds", "N", 1, MOST_RUNS, 1, "episodes in each world (default: 1)"),
    ):
        add(option, type=number_between(low, high, whole=True), default=default, metavar=name, help=meaning)
    add("--set", metavar="K=V", action="append", default=[], help="a setting for all runs; may be repeated")
    add("--sweep", metavar="K=A,B", action="append", default=[], help="values to try; several sweeps multiply")
    add("--params", metavar="FILE", type=Path, help="settings from a file like config/eval_params.yaml")
    add("--competition", metavar="DIR", help="the package that holds worlds/ and config/")
    add("--out", type=Path, default=Path("bench_results"), metavar="DIR", help="default: %(default)s")
    for option, seconds, meaning in (
        ("--step-limit", 30, "an algorithm that takes this long for one step loses its run"),
        ("--time-limit", 3600, "likewise for a whole run"),
    ):
        meaning_and_default = f"{meaning} (default: {seconds})"
        add(option, type=number_between(0.01, 1e6), default=seconds, metavar="SECONDS", help=meaning_and_default)
    add_workers(parser)
    add_json(parser)


def run(arguments: Namespace) -> int:
    grid = _grid(arguments)
    grid.check()

    from icuas26_evaluation.common.text import printable
    from icuas26_evaluation.practice.bench.plan import plan
    from icuas26_evaluation.practice.bench.sweep import Sweep, TimeLimits
    from icuas26_evaluation.practice.bench.terminal_form import losses, results_text
    from icuas26_evaluation.practice.bench.ticket import State

    out = arguments.out.expanduser()
    sweep = Sweep(plan(grid), out, TimeLimits(arguments.step_limit, arguments.time_limit), arguments.scheduler)
    try:
        results = sweep.play(arguments.workers)
    except KeyboardInterrupt:
        print("Stopped. The same command resumes the sweep.", file=sys.stderr)
        raise
    if arguments.json:
        print(json.dumps({"out": str(out), "runs": [asdict(each) for each in results]}, indent=2), flush=True)
    else:
        print(results_text(results))
        print(printable(f"Next: icuas26-eval compare {shlex.quote(str(out))}"), flush=True)
    for line in losses(results):
        print(f"warning: {line}", file=sys.stderr)
    refusals = dict.fromkeys(each.why for each in results if each.status == State.NOT_PLAYED)
    for why in refusals:
        report_error(InputError(why))
    return BAD_INPUT if refusals else 0


def _grid(arguments: Namespace) -> SweepGrid:
    generated = int(not arguments.world) if arguments.generated is None else arguments.generated
    if not (generated or arguments.world):
        raise InputError("--generated 0 leaves no world to play in; give --world")
    fixed = usable(from_file(arguments.params)) if arguments.params else []
    if arguments.competition:
        fixed.append(RawSetting("competition_dir", arguments.competition, "--competition"))
    return SweepGrid(
        algorithms=arguments.algorithms,
        named_worlds=arguments.world,
        arenas=range(arguments.seed, arguments.seed + generated),
        seeds=range(arguments.seed, arguments.seed + arguments.seeds),
        fixed=[*fixed, *from_assignments(arguments.set)],
        swept=[swept_values(each) for each in arguments.sweep],
    )
