"""`uav-testing generate`."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.rulebooks.output import strict_json
from icuas26_evaluation.rulebooks.uav_testing import rules
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import (
    Case,
    CaseStudy,
    default_study,
    read_case,
    study_of,
)
from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import mission_to_fly
from icuas26_evaluation.rulebooks.uav_testing.generation.candidates import best_by_forecast
from icuas26_evaluation.rulebooks.uav_testing.generation.generated import (
    LOG,
    OUTPUT,
    TEST,
    GeneratedSuite,
    ListedFailure,
    LostRun,
    SearchReport,
)
from icuas26_evaluation.rulebooks.uav_testing.generation.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.generation.search import FlownTest, Search
from icuas26_evaluation.rulebooks.uav_testing.judging import judge_log
from icuas26_evaluation.rulebooks.uav_testing.runner import (
    RunFailedError,
    aerialist_command,
    has_aerialist,
    run_test,
    runner_command,
)

MAX_LOST_IN_A_ROW = 5


def run(arguments: Namespace) -> int:
    """Searches on the pilot, and flies the best tests if there is a runner."""
    waypoints, study = _read_input(arguments.mission)
    if not any(Placer(waypoints, seed).fresh(1) for seed in range(3)):
        cause = f"no valid box fits across its path inside the obstacle area ({rules.AREA_TEXT})"
        raise InputError(f"{arguments.mission}: {cause}")
    command = _command(arguments)

    placer = Placer(waypoints, arguments.seed)
    suite = GeneratedSuite(arguments.out, study)
    listing = SearchReport(
        str(arguments.mission), str(suite.folder), arguments.seed, flown=bool(command)
    )
    if not command:
        listing.tests = suite.write_unflown(best_by_forecast(placer, arguments.count))
        listing.finished = True
        suite.write_listing(listing)
        _show(listing, arguments.json)
        return 0

    listing.budget = arguments.runs or arguments.budget or rules.DEFAULT_BUDGET
    search = Search(placer, min(arguments.count, listing.budget))
    try:
        with _stop_signals_interrupt():
            _spend_budget(search, command, suite, listing, arguments)
        listing.finished = True
    finally:
        suite.publish(listing, search.failing_tests(arguments.count))
        _show(listing, arguments.json)
    return 0


def _read_input(path: Path) -> tuple[Floats, CaseStudy]:
    if path.suffix.lower() in (".yaml", ".yml"):
        case = read_case(path)
        return mission_to_fly(case), study_of(case)
    return mission_to_fly(Case(path, [], None, None), path), default_study(path)


def _command(arguments: Namespace) -> list[str] | None:
    """What flies a test. The organisers' form, with BUDGET, means Aerialist."""
    if arguments.runs and arguments.budget and arguments.runs != arguments.budget:
        raise InputError(
            f"--budget: is {arguments.budget}, but BUDGET is {arguments.runs}; give one of them"
        )
    if arguments.runner is not None:
        return runner_command(arguments.runner)

    if python := arguments.aerialist_python:
        if not has_aerialist(python):
            raise InputError(
                f"--aerialist-python: {python} is no Python that has Aerialist installed"
            )
        return aerialist_command(python)

    if arguments.runs:
        for python in (sys.executable, "python3"):
            if has_aerialist(python):
                return aerialist_command(python)
        print(
            "Aerialist was not found, so BUDGET is not spent; see --aerialist-python",
            file=sys.stderr,
        )
    return None


def _spend_budget(
    search: Search,
    command: list[str],
    suite: GeneratedSuite,
    listing: SearchReport,
    arguments: Namespace,
) -> None:
    """Flies one proposal after another, and brings the folder up to date after each."""
    lost_in_a_row = 0
    for number in range(1, listing.budget + 1):
        candidate = search.propose()
        if candidate is None:
            print("no new valid layout turns up, so the search ends here", file=sys.stderr)
            return

        folder = suite.prepare_run(number, candidate)
        try:
            run_test(command, arguments.timeout, folder / TEST, folder / LOG, folder / OUTPUT)
            approach = judge_log(candidate.layout, folder / LOG, arguments.aerialist)
        except (RunFailedError, InputError) as error:
            result = str(error)
            listing.failed_runs.append(LostRun(number, result))
            lost_in_a_row += 1
        else:
            result = f"{approach.min_distance:.3f} m, {approach.verdict}"
            search.record(FlownTest(candidate, number, approach))
            lost_in_a_row = 0
        listing.runs = number
        suite.publish(listing, search.failing_tests(arguments.count))
        boxes = counted(len(candidate.layout), "box")
        print(f"run {number} of {listing.budget}, {boxes}: {result}", file=sys.stderr)

        if lost_in_a_row == min(MAX_LOST_IN_A_ROW, listing.budget):
            lost = counted(lost_in_a_row, "run")
            raise InputError(f"runner: {lost} in a row gave no flight; see {folder / OUTPUT}")


@contextmanager
def _stop_signals_interrupt() -> Iterator[None]:
    """`kill` and a closed terminal act as Ctrl+C, so that the runner is stopped too."""
    stop_signals = signal.SIGTERM, signal.SIGHUP
    numbers = [number for number in stop_signals if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _show(listing: SearchReport, as_json: bool) -> None:
    if as_json:
        print(strict_json(asdict(listing)))
        return

    header = ["test", "boxes", "forecast"]
    if listing.flown:
        header += ["least distance", "verdict", "score"]
    rows = []
    for test in listing.tests:
        rows.append([test.file, test.boxes, f"{test.forecast:.2f} m"])
        if isinstance(test, ListedFailure):
            rows[-1] += [f"{test.min_distance:.3f} m", test.verdict, f"{test.score:.2f}"]
    if rows:
        print(table_text(header, rows))

    print(f"Wrote {counted(len(rows), 'test')} to {listing.folder}.")
    if listing.flown:
        state = "Finished" if listing.finished else "Stopped"
        lost = (
            f", of which {len(listing.failed_runs)} gave no flight" if listing.failed_runs else ""
        )
        runs = f"{listing.runs} of {counted(listing.budget, 'run')}"
        print(f"{state} after {runs}{lost}. Only failing tests are listed.")
    else:
        print("Nothing was flown: the tests are ranked by forecast. Give --runner to fly them.")
    print(f"output folder: {listing.folder}")  # as the organisers' sample generator ends
