"""The flights and the tickets in some folders, each once."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.bench.ticket import TICKET, State, Ticket, read_ticket
from icuas26_evaluation.practice.compare.trial import Curve
from icuas26_evaluation.ranking.flights import DISAGREEMENT, find_flights
from icuas26_evaluation.ranking.log_folder import Log, read_folder
from icuas26_evaluation.ranking.tables import Entry
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.measured import Timeline
from icuas26_evaluation.record.run import Run


@dataclass(frozen=True)
class FoundRun:
    """A log that counts for its flight, or a ticket that has no log."""

    root: Path
    """The folder that was given."""
    path: Path
    header: Header
    status: str
    why: str
    run: Run | None = None
    battery: Curve | None = None
    ticket: Ticket | None = None


@dataclass
class Reading:
    """Call `add` for each folder, then `finds`."""

    warnings: list[str] = field(default_factory=list)
    _logs: dict[Path, Log] = field(default_factory=dict)
    _tickets: dict[Path, Ticket] = field(default_factory=dict)
    _roots: dict[Path, Path] = field(default_factory=dict)
    """Of each log, and of each ticket's folder."""
    _curves: dict[Path, Curve | None] = field(default_factory=dict)
    _seen: set[Path] = field(default_factory=set)

    def add(self, root: Path) -> None:
        """Raises InputError if the folder holds no run, or a ticket that cannot be read."""
        folder = read_folder(root, self._without_timeline)
        tickets = [path for path in folder.files if path.name == TICKET]
        if not (folder.logs or tickets):
            raise InputError("\n  ".join([f"{root}: holds no JSON log to compare", *folder.left_out[:10]]))
        self.warnings += [f"Not compared, in {root}: {each}" for each in folder.left_out]
        for path in filter(self._is_new, tickets):
            self._tickets[path.parent], self._roots[path.parent] = read_ticket(path.parent), root
        for log in folder.logs:
            if self._is_new(log.path) and not self._is_outdated(log):
                self._logs[log.path], self._roots[log.path] = replace(log, name=str(log.path)), root

    def finds(self) -> list[FoundRun]:
        """In the order of the folders."""
        roots = list(dict.fromkeys(self._roots.values()))
        return sorted([*self._flown(), *self._without_log()], key=lambda find: (roots.index(find.root), find.path))

    def _flown(self) -> Iterator[FoundRun]:
        self.warnings += [f"{log.name}: {log.unsynced}" for log in self._logs.values() if log.unsynced]
        planned = {
            log.run.header.flight: ticket
            for path, log in self._logs.items()
            if (ticket := self._tickets.get(path.parent)) and ticket.log == path.name
        }
        for flight in find_flights(list(self._logs.values())):
            self.warnings += [note for note in flight.notes if DISAGREEMENT in note]
            self.warnings += [f"{flight.log.name}: {doubt}" for doubt in flight.doubts if flight.log]
            for log in filter(None, [flight.log, *flight.what_ifs]):
                run, ticket = log.run, planned.get(log.run.header.flight)
                entry = Entry(log.path, log.name, run.header.team, run, counted=True, marks=[])
                root, battery = self._roots[log.path], self._curves[log.path]
                yield FoundRun(root, log.path, run.header, entry.status, entry.why, run, battery, ticket)

    def _without_log(self) -> Iterator[FoundRun]:
        for folder, ticket in self._tickets.items():
            if ticket.state is not State.PLAYED:
                yield FoundRun(
                    self._roots[folder], folder, ticket.header, ticket.state.value, ticket.why, ticket=ticket
                )
            elif folder / str(ticket.log) not in self._logs:
                why = "its log is gone or cannot be read"
                yield FoundRun(self._roots[folder], folder, ticket.header, "missing", why, ticket=ticket)

    def _is_new(self, path: Path) -> bool:
        real = path.resolve()
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new

    def _is_outdated(self, log: Log) -> bool:
        ticket = self._tickets.get(log.path.parent)
        return ticket is not None and log.path.name in ticket.files and log.path.name != ticket.log

    def _without_timeline(self, log: Log) -> Log:
        """It is most of a log's memory."""
        self._curves[log.path] = _lowest_battery(log.run.summary.timeline)
        return replace(log, run=replace(log.run, summary=replace(log.run.summary, timeline=None)))


def _lowest_battery(timeline: Timeline | None) -> Curve | None:
    series = list(timeline.battery.values()) if timeline else []
    if not (timeline and timeline.step > 0 and series):
        return None
    length = min(map(len, series))
    levels = np.fmin.reduce(np.array([each[:length] for each in series], dtype=float))
    return Curve(timeline.step, levels) if np.isfinite(levels).any() else None
