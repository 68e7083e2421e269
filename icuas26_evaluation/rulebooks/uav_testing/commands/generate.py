"""`uav-testing generate`."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.rulebooks.output import counted, strict_json, writing
from icuas26_evaluation.rulebooks.uav_testing import rules
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import Case, CaseStudy, default_study, read_case, study_of
from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import mission_to_fly
from icuas26_evaluation.rulebooks.uav_testing.generation.candidates import Candidate, best_by_forecast
from icuas26_evaluation.rulebooks.uav_testing.generation.generated import (
    LOG,
    OUTPUT,
    TEST,
    GeneratedSuite,
    ListedFailure,
    Listing,
    LostRun,
)
from icuas26_evaluation.rulebooks.uav_testing.generation.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.generation.search import FlownTest, Search
from icuas26_evaluation.rulebooks.uav_testing.judging import judge_log
from icuas26_evaluation.rulebooks.uav_testing.runner import (
    RunFailedError,
    Runner,
    aerialist_command,
    has_aerialist,
    runner_command,
)

MAX_LOST_IN_A_ROW = 5


def run(arguments: Namespace) -> int:
    """Searches on the pilot, and flies the best tests if there is a runner."""
    waypoints, study = _read_input(arguments.mission)
    if not any(Placer(waypoints, seed).fresh(1) for seed in range(3)):
        area = "x {:g} to {:g}, y {:g} to {:g}".format(*rules.AREA_X, *rules.AREA_Y)
        raise InputError(f"{arguments.mission}: no valid box fits across its path inside the obstacle area ({area})")
    command = _command(arguments)

    placer = Placer(waypoints, arguments.seed)
    suite = GeneratedSuite(arguments.out, study)
    listing = Listing(str(arguments.mission), str(suite.folder), arguments.seed, flown=bool(command))
    if command:
        budget = arguments.runs or arguments.budget or rules.DEFAULT_BUDGET
        search = Search(placer, min(arguments.count, budget))
        runner = Runner(command, arguments.timeout)
        _FlownSearch(search, runner, suite, replace(listing, budget=budget), arguments).run()
    else:
        ranked = best_by_forecast(placer, arguments.count)
        listing = replace(listing, finished=True, tests=suite.write_unflown(ranked))
        suite.write_listing(listing)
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
        raise InputError(f"--budget: is {arguments.budget}, but BUDGET is {arguments.runs}; give one of them")
    if arguments.runner is not None:
        return runner_command(arguments.runner)

    if python := arguments.aerialist_python:
        if not has_aerialist(python):
            raise InputError(f"--aerialist-python: {python} is no Python that has Aerialist installed")
        return aerialist_command(python)

    if arguments.runs:
        for python in (sys.executable, "python3"):
            if has_aerialist(python):
                return aerialist_command(python)
        print("Aerialist was not found, so BUDGET is not spent; see --aerialist-python", file=sys.stderr)
    return None


class _FlownSearch:
    """Spends the budget, and keeps the folder up to date."""

    def __init__(
        self, search: Search, runner: Runner, suite: GeneratedSuite, listing: Listing, arguments: Namespace
    ) -> None:
        self._search = search
        self._runner = runner
        self._suite = suite
        self._listing = listing
        self._arguments = arguments

    def run(self) -> None:
        try:
            with _stop_signals_interrupt():
                self._spend_budget()
            self._listing = replace(self._listing, finished=True)
        finally:
            self._publish()
            _show(self._listing, self._arguments.json)

    def _publish(self) -> None:
        tests = self._suite.write_failures(self._search.failing_tests(self._arguments.count))
        self._listing = replace(self._listing, tests=tests)
        self._suite.write_listing(self._listing)

    def _spend_budget(self) -> None:
        budget, lost_in_a_row = self._listing.budget, 0
        for number in range(1, budget + 1):
            candidate = self._search.propose()
            if candidate is None:
                print("no new valid layout turns up, so the search ends here", file=sys.stderr)
                return

            flown = self._fly(number, candidate)
            if isinstance(flown, LostRun):
                self._listing = replace(self._listing, failed_runs=[*self._listing.failed_runs, flown])
                result = flown.cause
                lost_in_a_row += 1
            else:
                self._search.record(flown)
                result = f"{flown.approach.min_distance:.3f} m, {flown.approach.verdict}"
                lost_in_a_row = 0
            self._listing = replace(self._listing, runs=number)
            self._publish()
            print(f"run {number} of {budget}, {counted(len(candidate.layout), 'box')}: {result}", file=sys.stderr)

            if lost_in_a_row == min(MAX_LOST_IN_A_ROW, budget):
                output = self._suite.run_folder(number) / OUTPUT
                raise InputError(f"runner: {counted(lost_in_a_row, 'run')} in a row gave no flight; see {output}")

    def _fly(self, number: int, candidate: Candidate) -> FlownTest | LostRun:
        folder = self._suite.prepare_run(number, candidate)
        try:
            with writing(folder):
                self._runner.fly(folder / TEST, folder / LOG, folder / OUTPUT)
            approach = judge_log(candidate.layout, folder / LOG, self._arguments.aerialist)
        except (RunFailedError, InputError) as error:
            return LostRun(number, str(error))
        return FlownTest(candidate, number, approach)


@contextmanager
def _stop_signals_interrupt() -> Iterator[None]:
    """`kill` and a closed terminal end the search as Ctrl-C does, so that the runner is stopped too."""
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _show(listing: Listing, as_json: bool) -> None:
    if as_json:
        print(strict_json(asdict(listing)))
        return

    header = ["test", "boxes", "forecast", *(["least distance", "verdict", "score"] if listing.flown else [])]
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
        lost = f", of which {len(listing.failed_runs)} gave no flight" if listing.failed_runs else ""
        print(f"{state} after {listing.runs} of {counted(listing.budget, 'run')}{lost}. Only failing tests are listed.")
    else:
        print("Nothing was flown: the tests are ranked by forecast. Give --runner to fly them.")
    print(f"output folder: {listing.folder}")  # as the organisers' sample generator ends
