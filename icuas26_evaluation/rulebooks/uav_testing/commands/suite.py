"""`uav-testing suite`."""

from argparse import Namespace
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.rulebooks.output import counted, strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.commands.check import check_case
from icuas26_evaluation.rulebooks.uav_testing.judging import Approach, judge_log
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS, TESTS_JUDGED, Edition
from icuas26_evaluation.rulebooks.uav_testing.submission import Submission, read_submissions
from icuas26_evaluation.rulebooks.uav_testing.suite import Entry, rank_2024, rank_2025, score_2024, score_2025
from icuas26_evaluation.terminal import table_text


def run(arguments: Namespace) -> int:
    generators = _read_generators(arguments.folders)
    scorer = _Scorer(arguments.aerialist, arguments.similar_below)
    years = [arguments.year] if arguments.year else list(EDITIONS)
    schemes = {str(year): scorer.scheme(generators, EDITIONS[year]) for year in years}
    if arguments.json:
        print(strict_json({"aerialist": arguments.aerialist, "similar_below": arguments.similar_below, **schemes}))
    else:
        print("\n\n".join(_text(year, scheme, arguments.similar_below) for year, scheme in schemes.items()))
    return 0


def _read_generators(folders: list[Path]) -> dict[str, dict[str, Submission]]:
    places = {folder.resolve(): folder for folder in folders}
    names_differ = len({place.name for place in places}) == len(places)
    generators = {
        place.name if names_differ else str(folder): read_submissions(folder) for place, folder in places.items()
    }
    flat = [name for name, studies in generators.items() if "" in studies]
    if 0 < len(flat) < len(generators):
        raise InputError(f"{flat[0]}: holds its tests itself, while others have a folder for each case study")
    return generators


class _Scorer:
    def __init__(self, aerialist: str, similar_below: float) -> None:
        self._similar_below = similar_below
        self._case = cache(read_case)  # both schemes judge the same files
        self._judged = cache(lambda test, log: judge_log(self._case(test).obstacles, log, aerialist))

    def scheme(self, generators: dict[str, dict[str, Submission]], edition: Edition) -> dict[str, Any]:
        scores: dict[str, dict[str, Any]] = {name: {} for name in generators}
        suites = []
        for name, studies in generators.items():
            for study, submission in studies.items():
                tests = _pick(submission, edition)
                entries = [self._entry(test, submission.logs[test], edition) for test in tests]
                submitted = len(submission.logs)
                score = scores[name][study] = (
                    score_2024(entries, submitted, self._similar_below) if edition.year == 2024 else score_2025(entries)
                )
                notes = _notes(entries, submission, edition) + self._mixed_missions(tests)
                identity = {"generator": name, "case_study": study, "submitted": submitted, "judged": len(entries)}
                suites.append(identity | asdict(score) | {"tests": list(map(_describe, entries)), "notes": notes})
        ranking = rank_2024(scores) if edition.year == 2024 else rank_2025(scores)
        return {"ranking": [asdict(standing) for standing in ranking], "suites": suites}

    def _entry(self, test: Path, logs: list[Path], edition: Edition) -> Entry:
        case = self._case(test)
        broken = list(dict.fromkeys(violation.rule for violation in check_case(case, edition).violations))
        runs: list[Approach] = []
        if not broken:
            runs = [self._judged(test, log) for log in logs]
        return Entry(test.name, case.obstacles, broken, runs)

    def _mixed_missions(self, tests: list[Path]) -> list[str]:
        missions = sorted({Path(name).name for test in tests if (name := self._case(test).mission_file)})
        advice = "give each case study its own folder"
        return [f"the tests name different missions ({', '.join(missions)}); {advice}"] if len(missions) > 1 else []


def _pick(submission: Submission, edition: Edition) -> list[Path]:
    """In 2024 the organisers drew the tests at random, so those that were flown are the draw."""
    tests = list(submission.logs)
    if edition.year == 2024:
        tests.sort(key=lambda test: not submission.logs[test])
    return tests[:TESTS_JUDGED]


def _describe(entry: Entry) -> dict[str, Any]:
    runs = [{"min_distance": run.min_distance, "points": run.points} for run in entry.runs]
    return {"test": entry.name, "violations": entry.broken_rules, "runs": runs, "score": entry.score}


def _notes(entries: list[Entry], submission: Submission, edition: Edition) -> list[str]:
    notes = [f"{e.name} is invalid ({', '.join(e.broken_rules)}) and scores 0" for e in entries if e.broken_rules]
    if unflown := [entry.name for entry in entries if not entry.runs and not entry.broken_rules]:
        notes.append(f"no log, so a score of 0, for {counted(len(unflown), 'test')}: {', '.join(unflown)}")
    if other := sum(len(entry.runs) not in (0, edition.runs) for entry in entries):
        notes.append(f"the organisers fly each test {edition.runs} times; not so here for {counted(other, 'test')}")
    notes += [f"{entry.name}: {note}" for entry in entries for run in entry.runs for note in run.trajectory.notes]
    return notes + [f"{log} belongs to no test and was not judged" for log in submission.stray_logs]


def _text(year: str, scheme: dict[str, Any], similar_below: float) -> str:
    if year == "2024":
        heading = f"2024 scheme (similar below a DTW distance of {similar_below:g}, which is not official)"
        figures = ["test_sum", "rest_score", "similarity_penalty", "score"]
    else:
        heading, figures = "2025 scheme (the lowest weighted ranks win)", ["failure", "diversity"]
    studies = ["case_study"] if scheme["suites"][0]["case_study"] else []
    lines = [heading, _table(scheme["ranking"], list(scheme["ranking"][0])), ""]
    lines.append(_table(scheme["suites"], ["generator", *studies, "submitted", "judged", *figures]))
    for suite in scheme["suites"]:
        notes = [f"{test} flies like {like} (DTW {gap:.1f})" for test, (like, gap) in suite.get("similar", {}).items()]
        notes += [f"{test} duplicates {twin} and is dropped" for test, twin in suite.get("duplicates", {}).items()]
        lines += [f"note: {Path(suite['generator'], suite['case_study'])}: {note}" for note in notes + suite["notes"]]
    return "\n".join(lines)


def _table(records: list[dict[str, Any]], keys: list[str]) -> str:
    def cell(value: object) -> object:
        return f"{value:.3f}" if isinstance(value, float) else "no pair" if value is None else value

    return table_text([key.replace("_", " ") for key in keys], ([cell(row[key]) for key in keys] for row in records))
