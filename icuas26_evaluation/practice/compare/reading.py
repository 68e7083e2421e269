"""The flights and the planned runs in some folders, each once."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.jury.log_files import Log
from icuas26_evaluation.practice.compare.trial import FoundRun, LowestBattery, TrialStatus
from icuas26_evaluation.ranking.flights import find_flights
from icuas26_evaluation.ranking.questions import questions_on_files, questions_on_flight
from icuas26_evaluation.ranking.reading import Results, read_results
from icuas26_evaluation.ranking.tables import in_brief, reasons_of, status_of
from icuas26_evaluation.record.measured import Span
from icuas26_evaluation.record.spans import without
from icuas26_evaluation.record.summary import Summary

_MOST_NAMED = 10


@dataclass
class RunFinder:
    """Call `add` for each folder. Each has the rulings of its own ledger."""

    runs: list[FoundRun] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _batteries: dict[Path, LowestBattery | None] = field(default_factory=dict)
    _seen: set[object] = field(default_factory=set)

    def add(self, root: Path) -> None:
        """Raises InputError if the folder holds no run."""
        results = read_results(root, save=False, trim=self._without_timeline)
        if not (results.logs or results.episodes):
            lines = [f"{root}: holds no JSON log to compare", *results.left_out[:_MOST_NAMED]]
            raise InputError("\n  ".join(lines))
        self.warnings += [f"Not compared, in {root}: {why}" for why in results.left_out]
        found = [*self._flown(results), *self._without_log(results)]
        self.runs += sorted(found, key=lambda run: run.path)

    def _flown(self, results: Results) -> Iterator[FoundRun]:
        root, flights = results.folder, find_flights(results)
        questions = list(questions_on_files(results))
        episodes = {
            log.run.header.flight: episode
            for log in results.logs
            if (episode := results.episodes.get(log.path.parent)) and episode.log == log.path.name
        }
        for found in flights:
            self.warnings += found.disagreements
            questions += questions_on_flight(found, results.ledger)
            for log in filter(None, [found.counted, *found.what_ifs]):
                run, header = log.run, log.run.header
                task = repr(conditions(header))
                if self._is_new({(capture, task) for capture in found.flight.shifts}):
                    status, why = TrialStatus(status_of(log)), in_brief(reasons_of(log))
                    episode, battery = episodes.get(header.flight), self._batteries[log.path]
                    yield FoundRun(root, log.path, header, status, why, episode, run, battery)
        self.warnings += [f"{root / question.log}: {question.text}" for question in questions]

    def _without_log(self, results: Results) -> Iterator[FoundRun]:
        for folder, episode in results.unplayed.items():
            if self._is_new({folder.resolve()}):
                status = TrialStatus(episode.state)
                yield FoundRun(results.folder, folder, episode.header, status, episode.why, episode)

    def _is_new(self, names: set[object]) -> bool:
        """Folders may overlap, or hold copies of one flight."""
        is_new = self._seen.isdisjoint(names)
        self._seen |= names
        return is_new

    def _without_timeline(self, log: Log) -> Log:
        """It is most of a log's memory."""
        summary = log.run.summary
        self._batteries[log.path] = _lowest_battery(summary)
        return replace(log, run=replace(log.run, summary=replace(summary, timeline=None)))


def _lowest_battery(summary: Summary) -> LowestBattery | None:
    """Only while the swarm is out and connected, since a battery that does no work stays full."""
    timeline = summary.timeline
    series = list(timeline.battery.values()) if timeline else []
    if not (timeline and timeline.step > 0 and series and all(series)):
        return None
    length = min(map(len, series))
    levels = np.fmin.reduce(np.array([uav[:length] for uav in series], dtype=float))
    outages = [(outage.start, outage.end) for outage in summary.connectivity.outages]
    whole: list[Span] = [(0.0, summary.duration)]
    edges = np.ravel(without(whole, outages, summary.gaps, summary.all_in_base))
    is_held = np.searchsorted(edges, (np.arange(length) + 0.5) * timeline.step) % 2 == 1
    is_held[np.isfinite(levels).argmax()] = True
    return LowestBattery(timeline.step, levels[is_held]) if np.isfinite(levels).any() else None
