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
from icuas26_evaluation.practice.bench.grid import MOST_RUNS, SweepGrid, given_value, swept_values
from icuas26_evaluation.settings.layers import RawSetting, from_file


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
        help="follow, relay, fiedler, or module:Class, like mine:Mine for mine.py",
    )
    add("--suite", metavar="NAME", help="play the test scenarios of central-v1 or distributed-v1")
    add("--quick", action="store_true", help="play only one of the suite's arenas from each family")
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
        help="how many generated arenas (default: 1 without --world), or training scenarios",
    )
    add(
        "--seed",
        metavar="S",
        type=number_between(0, 2**31, whole=True),
        help="the first arena's seed and the first episode's (default: 0; in a suite, 1000)",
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
        ("--param", "K=V", "a parameter of the algorithms; may be repeated"),
        ("--sweep", "K=A,B", "values of a setting, or of param.K, to try; several sweeps multiply"),
    ):
        add(option, metavar=metavar, action="append", default=[], help=meaning)
    add(
        "--params",
        metavar="FILE",
        type=Path,
        help="settings from a file like config/eval_params.yaml",
    )
    add("--competition", metavar="DIR", help="the package that holds worlds/ and config/")
    where = "where the runs go (default: %(default)s)"
    add("--out", metavar="DIR", type=Path, default="bench_results", help=where)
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

    from icuas26_evaluation.practice.bench.sweep import Sweep
    from icuas26_evaluation.practice.bench.terminal_form import lost_run_warnings, results_text
    from icuas26_evaluation.record.run_status import PlayState

    out = arguments.out.expanduser()
    sweep = Sweep(
        grid,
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
    scores = []
    if suite := next(iter(sweep.runs.values())).scenario.suite:
        from icuas26_evaluation.practice.bench.suite_scores import suite_scores

        scores = list(suite_scores(results, suite))
    if arguments.json:
        runs, means = list(map(asdict, results)), list(map(asdict, scores))
        print(json.dumps({"out": str(out), "runs": runs, "scores": means}, indent=2), flush=True)
    else:
        advice = printable(f"Next: icuas26-eval compare {shlex.quote(str(out))}")
        print(results_text(results), advice, *scores, sep="\n", flush=True)
    warn(*lost_run_warnings(results))
    for name, cause in sweep.untracked.items():
        warn(printable(f"{name} {cause}, which bench cannot follow; its runs will not resume."))
    refusals = [result.why for result in results if result.status is PlayState.NOT_PLAYED]
    for why in dict.fromkeys(refusals):
        report_error(why)
    return BAD_INPUT if refusals else 0


def _grid(arguments: Namespace) -> SweepGrid:
    first = 0 if arguments.suite else arguments.seed or 0
    arena_seeds = _suite_seeds(arguments) if arguments.suite else _arena_seeds(arguments, first)
    defaults = from_file(arguments.params) if arguments.params else []
    if arguments.competition:
        defaults.append(RawSetting("competition_dir", arguments.competition, "--competition"))
    return SweepGrid(
        algorithms=arguments.algorithms,
        named_worlds=arguments.world,
        suite=arguments.suite,
        arena_seeds=arena_seeds,
        seeds=range(first, first + arguments.seeds),
        defaults=defaults,
        fixed=[
            *(given_value(assignment, "--set") for assignment in arguments.set),
            *(given_value(assignment, "--param") for assignment in arguments.param),
        ],
        swept=[swept_values(assignment) for assignment in arguments.sweep],
    )


def _arena_seeds(arguments: Namespace, first: int) -> range:
    if arguments.quick:
        raise InputError("--quick plays a part of a suite; give --suite")
    count = int(not arguments.world) if arguments.generated is None else arguments.generated
    if not (count or arguments.world):
        raise InputError("--generated 0 leaves no world to play in; give --world")
    return range(first, first + count)


def _suite_seeds(arguments: Namespace) -> range:
    from icuas26_evaluation.practice.suites import QUICK_SEEDS, SUITES, TEST_SEEDS, TRAINING_SEEDS

    if arguments.suite not in SUITES:
        raise InputError(printable(f"--suite {arguments.suite}: there are {', '.join(SUITES)}"))
    if arguments.world:
        raise InputError("--world: a suite has its own arenas")
    if arguments.generated is None and arguments.seed is None:
        return QUICK_SEEDS if arguments.quick else TEST_SEEDS
    first = TRAINING_SEEDS[0] if arguments.seed is None else arguments.seed
    if arguments.quick or not arguments.generated or first not in TRAINING_SEEDS:
        raise InputError(
            "--generated N and --seed S pick a suite's training scenarios: "
            f"give N from 1 up and S from {TRAINING_SEEDS[0]} up, without --quick"
        )
    return range(first, first + arguments.generated)
