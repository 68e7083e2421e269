"""`icuas26-eval autopilot`."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from icuas26_evaluation.cli.options import add_json, add_pictures, number_between
from icuas26_evaluation.common.errors import BAD_INPUT, InputError, report_error


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "flights",
        nargs="+",
        type=Path,
        metavar="FLIGHT.csv",
        help="each beside its scene, FLIGHT.json",
    )
    add_champion(parser)
    add_pictures(parser)
    add_json(parser)


def add_champion(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--champion", type=number_between(0, 1), metavar="SCORE", help="the benchmark score to beat"
    )


def run(arguments: Namespace) -> int:
    from icuas26_evaluation.rulebooks.autopilot.judging import score_file
    from icuas26_evaluation.rulebooks.autopilot.summary import ScoredFlights
    from icuas26_evaluation.rulebooks.output import strict_json

    alone = len(arguments.flights) == 1
    flights, errors = [], []
    for path in arguments.flights:
        try:
            flights.append(score_file(path, arguments.pictures))
        except InputError as error:  # noqa: PERF203
            if alone:
                raise
            report_error(error)
            errors.append(str(error))

    together = ScoredFlights(flights, errors, arguments.champion)
    margin = together.challenge
    if not alone:
        paragraphs = [*(flight.text() for flight in flights), together.text()]
        values = together.as_json()
    else:
        paragraphs, values = [flights[0].text()], flights[0].as_json()
        if margin:
            paragraphs.append(margin.text())
            values["champion"] = asdict(margin)
    print(strict_json(values) if arguments.json else "\n\n".join(paragraphs))
    return BAD_INPUT if errors else 0
