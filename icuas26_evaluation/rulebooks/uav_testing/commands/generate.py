"""`uav-testing generate`."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.rulebooks.output import counted, strict_json, writing
from icuas26_evaluation.rulebooks.uav_testing import rules
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import default_settings, read_case, settings_of
from icuas26_evaluation.rulebooks.uav_testing.generated import LOG, OUTPUT, TEST, GeneratedSuite
from icuas26_evaluation.rulebooks.uav_testing.judging import judge_log
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.runner import RunFailedError, Runner
from icuas26_evaluation.rulebooks.uav_testing.search import Candidate, Search, rank_by_geometry
from icuas26_evaluation.terminal import table_text

MAX_FAILURES_IN_A_ROW = 5


def run(arguments: Namespace) -> int:
    waypoints, settings = _read_input(arguments.mission)
    runner = None if arguments.runner is None else Runner(arguments.runner, arguments.timeout)
    if not any(Placer(waypoints, seed).fresh(1) for seed in range(3)):
        area = "x {:g} to {:g}, y {:g} to {:g}".format(*rules.AREA_X, *rules.AREA_Y)
        raise InputError(f"{arguments.mission}: no valid box fits across its path inside the obstacle area ({area})")
    placer, suite = Placer(waypoints, arguments.seed), GeneratedSuite(arguments.out, settings)
    summary = {"mission": str(arguments.mission), "folder": str(suite.folder), "seed": arguments.seed}
    if runner is None:
        report = suite.publish(rank_by_geometry(placer, arguments.count), summary | {"flown": False})
        _show(report, arguments.json)
    else:
        _FlownSearch(Search(placer, arguments.budget), runner, suite, summary, arguments).run()
    return 0


def _read_input(path: Path) -> tuple[Floats, dict[str, Any]]:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return read_mission(path), default_settings(path)
    case = read_case(path)
    mission = case.find_mission()
    if mission is None:
        raise InputError(f"{path}: its mission_file ({case.mission_file or 'not given'}) is no .plan that can be found")
    return read_mission(mission, case.home), settings_of(case)


class _FlownSearch:
    def __init__(
        self, search: Search, runner: Runner, suite: GeneratedSuite, summary: dict[str, Any], arguments: Namespace
    ) -> None:
        self._search, self._runner, self._suite, self._arguments = search, runner, suite, arguments
        self._failures: list[dict[str, Any]] = []
        self._summary = summary | {"flown": True, "budget": arguments.budget, "runs": 0, "finished": False}

    def run(self) -> None:
        try:
            with _stop_signals_interrupt():
                self._spend_budget()
            self._summary["finished"] = True
        finally:
            _show(self._publish(), self._arguments.json)

    def _publish(self) -> dict[str, Any]:
        summary = self._summary | {"failed_runs": self._failures}
        return self._suite.publish(self._search.ranked(self._arguments.count), summary)

    def _spend_budget(self) -> None:
        budget, in_a_row = self._arguments.budget, 0
        for number in range(1, budget + 1):
            candidate = self._search.propose()
            if candidate is None:
                print("no new valid layout turns up, so the search ends here", file=sys.stderr)
                return
            result = self._fly(number, candidate)
            self._search.record(candidate)
            self._summary["runs"] = number
            self._publish()
            print(f"run {number} of {budget}, {counted(len(candidate.layout), 'box')}: {result}", file=sys.stderr)
            in_a_row = 0 if candidate.run else in_a_row + 1
            if in_a_row == min(MAX_FAILURES_IN_A_ROW, budget):
                output = self._suite.run_folder(number) / OUTPUT
                raise InputError(f"--runner: {counted(in_a_row, 'run')} in a row gave no flight; see {output}")

    def _fly(self, number: int, candidate: Candidate) -> str:
        with writing(self._suite.folder):
            folder = self._suite.prepare_run(number, candidate)
        try:
            with writing(folder):
                self._runner.fly(folder / TEST, folder / LOG, folder / OUTPUT)
            candidate.run = judge_log(candidate.layout, folder / LOG, self._arguments.aerialist)
        except (RunFailedError, InputError) as failure:
            self._failures.append({"run": number, "cause": str(failure)})
            return str(failure)
        candidate.number = number
        return f"{candidate.run.min_distance:.3f} m, {candidate.run.verdict}"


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


def _show(report: dict[str, Any], as_json: bool) -> None:
    tests = report["tests"]
    rows: list[tuple[Any, ...]]
    if report["flown"]:
        rows = [("test", "boxes", "least distance", "verdict", "score")]
        rows += [
            (t["file"], t["boxes"], f"{t['min_distance']:.3f} m", t["verdict"], f"{t['score']:.2f}") for t in tests
        ]
        spent = f"{report['runs']} of {counted(report['budget'], 'run')}"
        lost = f", of which {len(report['failed_runs'])} gave no flight" if report["failed_runs"] else ""
        failing = f"Failing tests: {sum(test['points'] > 0 for test in tests)}."
        closing = f"{'Finished' if report['finished'] else 'Stopped'} after {spent}{lost}. {failing}"
    else:
        rows = [("test", "boxes", "forced detour"), *((t["file"], t["boxes"], f"{t['detour']:.1f} m") for t in tests)]
        closing = "Nothing was flown: the tests are ranked by geometry alone. Give --runner to fly them."
    written = f"Wrote {counted(len(tests), 'test')} to {report['folder']}."
    print(
        strict_json(report)
        if as_json
        else "\n".join([*([table_text(rows[0], rows[1:])] if tests else []), written, closing])
    )
