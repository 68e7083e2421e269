"""`icuas26-eval autopilot`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from icuas26_evaluation.cli.options import add_json, add_pictures, number_between
from icuas26_evaluation.errors import BAD_INPUT, InputError, report_error
from icuas26_evaluation.rulebooks.autopilot import summary
from icuas26_evaluation.rulebooks.autopilot.drawing import draw_episode
from icuas26_evaluation.rulebooks.autopilot.episode import judge_flight
from icuas26_evaluation.rulebooks.autopilot.flight import read_flight
from icuas26_evaluation.rulebooks.output import save_picture, strict_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "flights", nargs="+", type=Path, metavar="FLIGHT.csv", help="each beside its scene, FLIGHT.json"
    )
    parser.add_argument("--champion", type=number_between(0, 1), metavar="SCORE", help="the benchmark score to beat")
    add_pictures(parser)
    add_json(parser)


def run(arguments: Namespace) -> int:
    if len(arguments.flights) == 1:
        report = _judge(arguments.flights[0], arguments.pictures)
        score, paragraphs = report["score"], [summary.flight_text(report)]
    else:
        report = _judge_all(arguments.flights, arguments.pictures)
        score, paragraphs = report["mean"], [summary.flight_text(flight) for flight in report["flights"]]
        unread = f"No mean: {len(report['errors'])} of {len(arguments.flights)} flights could not be judged."
        paragraphs.append(unread if score is None else summary.means_text(report))
    if arguments.champion is not None:
        report["champion"] = None if score is None else summary.challenge(score, arguments.champion)
        paragraphs += [summary.challenge_text(report["champion"])] if report["champion"] else []
    print(strict_json(report) if arguments.json else "\n\n".join(paragraphs))
    return BAD_INPUT if score is None else 0


def _judge(path: Path, pictures: Path | None) -> dict[str, Any]:
    episode = judge_flight(read_flight(path))
    report = summary.describe(path, episode)
    if pictures:
        report["picture"] = str(save_picture(pictures, path.stem, draw_episode(path.name, episode)))
    return report


def _judge_all(paths: list[Path], pictures: Path | None) -> dict[str, Any]:
    """A mean that leaves out a bad file would flatter the pilot, so then there is none."""
    flights, errors = [], []
    for path in paths:
        try:
            flights.append(_judge(path, pictures))
        except InputError as error:  # noqa: PERF203
            report_error(error)
            errors.append(str(error))
    means = {"mean": None, "by_environment": None} if errors else summary.means(flights)
    return {"flights": flights, "errors": errors, **means}
