"""The folder that `generate` fills. It is whole after every run."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from icuas26_evaluation.record.json_log import replace_file
from icuas26_evaluation.results.naming import unused_names
from icuas26_evaluation.rulebooks.output import strict_json, writing
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import format_case
from icuas26_evaluation.rulebooks.uav_testing.drawing import draw_run
from icuas26_evaluation.rulebooks.uav_testing.search import Candidate

TEST, LOG, OUTPUT = "test.yaml", "flight.ulg", "runner.txt"


class GeneratedSuite:
    def __init__(self, wanted: Path, settings: dict[str, Any]) -> None:
        with writing(wanted):
            self.folder = _claim(wanted)
        self._settings = settings
        self._published: dict[int, Candidate | None] = {}

    def run_folder(self, number: int) -> Path:
        return self.folder / "runs" / f"{number:03}"

    def prepare_run(self, number: int, candidate: Candidate) -> Path:
        folder = self.run_folder(number)
        folder.mkdir(parents=True)
        (folder / TEST).write_text(format_case(self._settings, candidate.layout, f"Run {number}"), "utf-8")
        return folder

    def publish(self, ranked: list[Candidate], summary: dict[str, Any]) -> dict[str, Any]:
        """Brings the ranked tests and `ranking.json` up to date, and returns what that file holds."""
        report = summary | {"tests": [_describe(rank, test) for rank, test in enumerate(ranked, 1)]}
        with writing(self.folder):
            for rank, candidate in enumerate(ranked, 1):
                if self._published.get(rank) is not candidate:
                    self._write(rank, candidate)
            for rank in [rank for rank in self._published if rank > len(ranked)]:
                self._withdraw(rank, (".ulg", ".svg", ".yaml"))
            self._replace("ranking.json", strict_json(report) + "\n")
        return report

    def _withdraw(self, rank: int, suffixes: tuple[str, ...]) -> None:
        self._published[rank] = None
        for suffix in suffixes:
            (self.folder / f"{_stem(rank)}{suffix}").unlink(missing_ok=True)

    def _write(self, rank: int, candidate: Candidate) -> None:
        self._withdraw(rank, (".ulg", ".svg"))  # first, so that no log ever lies beside another test
        run, stem = candidate.run, _stem(rank)
        comment = f"Run {candidate.number}: {run.verdict} at {run.min_distance:.3f} m" if run else "Not flown"
        self._replace(f"{stem}.yaml", format_case(self._settings, candidate.layout, comment))
        if run and candidate.number:
            shutil.copyfile(self.run_folder(candidate.number) / LOG, self.folder / ".partial")
            (self.folder / ".partial").replace(self.folder / f"{stem}.ulg")
            self._replace(f"{stem}.svg", draw_run(stem, candidate.layout, run))
        self._published[rank] = candidate

    def _replace(self, name: str, text: str) -> None:
        replace_file(self.folder / name, text.encode())


def _claim(wanted: Path) -> Path:
    """The folder if it is new or empty, else the next one that is. Of two searches, one gets each folder."""
    base = wanted if wanted.name not in ("", "..") else wanted.resolve()
    names = unused_names(base.name)
    base.parent.mkdir(parents=True, exist_ok=True)
    while True:
        folder = base.parent / next(names)
        with suppress(FileExistsError):
            folder.mkdir(exist_ok=True)
            if not any(folder.iterdir()):
                with (folder / "ranking.json").open("x") as claim:
                    claim.write(strict_json({"tests": []}))
                return folder


def _stem(rank: int) -> str:
    return f"test_{rank:02}"


def _describe(rank: int, candidate: Candidate) -> dict[str, Any]:
    run = candidate.run
    described = {"file": f"{_stem(rank)}.yaml", "boxes": len(candidate.layout)}
    if run is None:
        return described | {"detour": candidate.detour}
    measured = {"min_distance": run.min_distance, "verdict": run.verdict, "points": run.points}
    return described | {"run": candidate.number, **measured, "score": candidate.score}
