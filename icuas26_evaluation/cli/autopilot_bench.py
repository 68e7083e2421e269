"""`icuas26-eval autopilot-bench`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from icuas26_evaluation.cli.autopilot import add_champion
from icuas26_evaluation.cli.options import add_json, add_workers, number_between
from icuas26_evaluation.common.errors import BAD_INPUT, report_error
from icuas26_evaluation.rulebooks.autopilot.bench.checkout import find_checkout
from icuas26_evaluation.rulebooks.autopilot.bench.slots import MOST_PER_GROUP, choose_slots
from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "The policy runs in a process of its own, with your rights. That is no sandbox."
    add = parser.add_argument
    add(
        "policy",
        type=Path,
        metavar="POLICY",
        help="a folder with drone_agent.py, or a submission zip",
    )
    add("--swarm", type=Path, required=True, metavar="DIR", help="your checkout of Swarm")
    add(
        "--out",
        type=Path,
        default=Path("autopilot_bench"),
        metavar="DIR",
        help="default: %(default)s",
    )
    for option, low, high, default, meaning in (
        (
            "--seeds-per-group",
            1,
            MOST_PER_GROUP,
            None,
            "flights on each map (default: all 1,100 of an epoch)",
        ),
        ("--seed", 0, 2**32, 0, "draws the maps' seeds (default: 0)"),
        ("--worst", 0, 1100, 5, "how many of the worst seeds to show and draw (default: 5)"),
    ):
        add(
            option,
            type=number_between(low, high, whole=True),
            default=default,
            metavar="N",
            help=meaning,
        )
    add(
        "--map",
        type=str.lower,
        choices=ENVIRONMENTS,
        action="append",
        help="only this map; may be repeated",
    )
    add(
        "--speed-factor",
        type=number_between(0.01, 100),
        default=1.0,
        metavar="F",
        help="how many times slower than Swarm's reference this machine is; "
        "it stretches the time limits (default: 1)",
    )
    add_workers(parser)
    add_champion(parser)
    add_json(parser)


def run(arguments: Namespace) -> int:
    checkout = find_checkout(arguments.swarm)

    from icuas26_evaluation.rulebooks.autopilot.bench.benchmark import BenchRequest, run_benchmark
    from icuas26_evaluation.rulebooks.output import strict_json

    request = BenchRequest(
        policy=arguments.policy,
        checkout=checkout,
        slots=choose_slots(
            arguments.seed, arguments.seeds_per_group, arguments.map or ENVIRONMENTS
        ),
        out=arguments.out,
        champion=arguments.champion,
        worst=arguments.worst,
        speed_factor=arguments.speed_factor,
        workers=arguments.workers,
        scheduler=arguments.scheduler,
    )
    report = run_benchmark(request)
    for error in report.scores.errors:
        report_error(error)
    print(strict_json(report.as_json()) if arguments.json else report.text())
    return BAD_INPUT if report.scores.errors else 0
