"""`uav-testing suite`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.rulebooks.output import strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.commands.check import check_case
from icuas26_evaluation.rulebooks.uav_testing.judging import judge_log
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS, Edition
from icuas26_evaluation.rulebooks.uav_testing.submission import Submission, read_submissions
from icuas26_evaluation.rulebooks.uav_testing.suite import (
    JudgedTest,
    Standing2024,
    Standing2025,
    Suite2024,
    Suite2025,
    rank_2024,
    rank_2025,
    score_2024,
    score_2025,
)

_Score = TypeVar("_Score", Suite2024, Suite2025)
_PENALTY_FIGURES = "test_sum", "rest_score", "similarity_penalty", "score"
_RANKED_FIGURES = "failure", "diversity"


@dataclass(frozen=True)
class _JudgedSuite:
    generator: str
    case_study: str
    submitted: int
    tests: list[JudgedTest]
    notes: list[str]


@dataclass(frozen=True)
class _Scheme:
    edition: Edition
    ranking: Sequence[Standing2024 | Standing2025]
    suites: Sequence[tuple[_JudgedSuite, Suite2024 | Suite2025]]


def run(arguments: Namespace) -> int:
    """Scores and ranks the generators, under one scheme or both years'."""
    generators = _read_generators(arguments.folders)
    judge = _SuiteJudge(arguments.aerialist)
    schemes = []
    for year in [arguments.year] if arguments.year else ("2024", "2025"):
        suites = [
            judge.suite(generator, study, submission, EDITIONS[year])
            for generator, studies in generators.items()
            for study, submission in studies.items()
        ]
        schemes.append(_score_and_rank(EDITIONS[year], suites, arguments.similar_below))

    if arguments.json:
        options = {"aerialist": arguments.aerialist, "similar_below": arguments.similar_below}
        print(
            strict_json(options | {str(scheme.edition.name): _json(scheme) for scheme in schemes})
        )
    else:
        print("\n\n".join(_text(scheme, arguments.similar_below) for scheme in schemes))
    return 0


def _read_generators(folders: list[Path]) -> dict[str, dict[str, Submission]]:
    places = {folder.resolve(): folder for folder in folders}
    names_differ = len({place.name for place in places}) == len(places)
    generators = {
        place.name if names_differ else str(folder): read_submissions(folder)
        for place, folder in places.items()
    }
    flat = [name for name, studies in generators.items() if "" in studies]
    if 0 < len(flat) < len(generators):
        raise InputError(
            f"{flat[0]}: holds its tests itself, while others have a folder for each case study"
        )
    return generators


class _SuiteJudge:
    def __init__(self, aerialist: str) -> None:
        self._case = cache(read_case)  # both schemes judge the same files
        self._approach = cache(
            lambda test, log: judge_log(self._case(test).obstacles, log, aerialist)
        )

    def suite(
        self, generator: str, study: str, submission: Submission, edition: Edition
    ) -> _JudgedSuite:
        picked = _pick(submission, edition)
        tests = [self._test(path, submission.logs[path], edition) for path in picked]
        notes = _notes(tests, submission, edition) + self._mixed_missions(picked)
        return _JudgedSuite(generator, study, len(submission.logs), tests, notes)

    def _test(self, path: Path, logs: list[Path], edition: Edition) -> JudgedTest:
        case = self._case(path)
        violations = check_case(case, edition).violations
        broken = list(dict.fromkeys(violation.rule for violation in violations))
        runs = [] if broken else [self._approach(path, log) for log in logs]
        return JudgedTest(path.name, case.obstacles, broken, runs)

    def _mixed_missions(self, tests: list[Path]) -> list[str]:
        missions = sorted(
            {Path(name).name for test in tests if (name := self._case(test).mission_file)}
        )
        if len(missions) < 2:
            return []
        advice = "give each case study its own folder"
        return [f"the tests name different missions ({', '.join(missions)}); {advice}"]


def _pick(submission: Submission, edition: Edition) -> list[Path]:
    """In 2024 the organisers drew the tests at random, so those that were flown are the draw."""
    tests = list(submission.logs)
    if edition == EDITIONS["2024"]:
        tests.sort(key=lambda test: not submission.logs[test])
    return tests[: edition.tests_judged]


def _notes(tests: list[JudgedTest], submission: Submission, edition: Edition) -> list[str]:
    notes = [
        f"{test.name} is invalid ({', '.join(test.broken_rules)}) and scores 0"
        for test in tests
        if test.broken_rules
    ]
    if unflown := [test.name for test in tests if not test.runs and not test.broken_rules]:
        notes.append(
            f"no log, so a score of 0, for {counted(len(unflown), 'test')}: {', '.join(unflown)}"
        )
    if other := sum(len(test.runs) not in (0, edition.runs) for test in tests):
        rule = f"the organisers fly each test {edition.runs} times"
        notes.append(f"{rule}; not so here for {counted(other, 'test')}")
    notes += [
        f"{test.name}: {note}"
        for test in tests
        for run in test.runs
        for note in run.trajectory.notes
    ]
    return notes + [f"{log} belongs to no test and was not judged" for log in submission.stray_logs]


def _score_and_rank(edition: Edition, suites: list[_JudgedSuite], similar_below: float) -> _Scheme:
    if edition.dtw_penalty:
        old = [(suite, score_2024(suite.tests, suite.submitted, similar_below)) for suite in suites]
        return _Scheme(edition, rank_2024(_by_generator(old)), old)
    new = [(suite, score_2025(suite.tests)) for suite in suites]
    return _Scheme(edition, rank_2025(_by_generator(new)), new)


def _by_generator(scored: list[tuple[_JudgedSuite, _Score]]) -> dict[str, dict[str, _Score]]:
    scores: dict[str, dict[str, _Score]] = {}
    for suite, score in scored:
        scores.setdefault(suite.generator, {})[suite.case_study] = score
    return scores


def _json(scheme: _Scheme) -> object:
    suites = [
        {
            "generator": suite.generator,
            "case_study": suite.case_study,
            "submitted": suite.submitted,
            "judged": len(suite.tests),
            **asdict(score),
            "tests": list(map(_test_json, suite.tests)),
            "notes": suite.notes,
        }
        for suite, score in scheme.suites
    ]
    return {"ranking": [asdict(standing) for standing in scheme.ranking], "suites": suites}


def _test_json(test: JudgedTest) -> object:
    runs = [{"min_distance": run.min_distance, "points": run.points} for run in test.runs]
    return {"test": test.name, "violations": test.broken_rules, "runs": runs, "score": test.score}


def _text(scheme: _Scheme, similar_below: float) -> str:
    if scheme.edition.dtw_penalty:
        limit = f"similar below a DTW distance of {similar_below:g}"
        heading = f"{scheme.edition.name} scheme ({limit}, which is not official)"
    else:
        heading = "2025 scheme (the lowest weighted ranks win)"
    columns = [field.name for field in fields(scheme.ranking[0])]
    ranking = _table(columns, [astuple(standing) for standing in scheme.ranking])

    names = ["generator", "case_study"] if scheme.suites[0][0].case_study else ["generator"]
    figures = _PENALTY_FIGURES if scheme.edition.dtw_penalty else _RANKED_FIGURES
    rows, notes = [], []
    for suite, score in scheme.suites:
        name = (suite.generator, suite.case_study)[: len(names)]
        rows.append((*name, suite.submitted, len(suite.tests), *attrgetter(*figures)(score)))
        notes += [f"note: {Path(*name)}: {note}" for note in score.notes + suite.notes]
    return "\n".join(
        [heading, ranking, "", _table([*names, "submitted", "judged", *figures], rows), *notes]
    )


def _table(columns: list[str], rows: list[tuple[object, ...]]) -> str:
    def cell(value: object) -> object:
        return f"{value:.3f}" if isinstance(value, float) else "no pair" if value is None else value

    return table_text(
        [column.replace("_", " ") for column in columns], (list(map(cell, row)) for row in rows)
    )
