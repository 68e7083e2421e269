"""A results folder: the one place where logs are entered in the ledger and rulings take effect.

Rulings get into a ledger in three ways. The jury makes them. A folder that has no ledger yet
brings those in its logs, once. Any others are offered, and wait for the jury's answer.
"""

import hashlib
import os
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import unused_names, writing
from icuas26_evaluation.jury.apply import apply, rulings_in
from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.jury.entries import (
    Entered,
    Included,
    JuryEntry,
    LedgerEntry,
    Matched,
    Offered,
    Opened,
)
from icuas26_evaluation.jury.flights import generation
from icuas26_evaluation.jury.ledger import Ledger
from icuas26_evaluation.jury.ledger_file import (
    FORMAT,
    LEDGER,
    LedgerFile,
    absolute,
    find_root,
    locked,
)
from icuas26_evaluation.jury.log_files import FolderContents, Log, read_folder
from icuas26_evaluation.jury.matching import match, poses_suffice
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.verdict import Status


@contextmanager
def open_results(folder: Path) -> Iterator["ResultsFolder"]:
    """The results folder that `folder` is in, or else `folder` itself, locked."""
    root = find_root(folder) or absolute(folder)
    with locked(root):
        yield ResultsFolder(root)


def ruled_run(log: Log) -> Run:
    """One log's run as its results folder has it. Outside of one, the log is all there is."""
    with open_results(log.path.parent) as results:
        results.enter(log)
        return apply(log.run, results.ledger)


class ResultsFolder:
    """Changes stay in memory until `save`, so a command that only reads gets the same answers."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.file = LedgerFile(root)
        self.ledger = Ledger(self.file.entries)
        self.is_new = self.ledger.opened is None
        self.made_from = self.ledger.opened.made_from if self.ledger.opened else None
        self._imports_all = True
        self._unsaved: list[LedgerEntry] = []
        self._runs: dict[str, Run] = {}
        self._index: dict[object, list[Entered]] = defaultdict(list)
        for logs in self.ledger.logs.values():
            for entered in logs:
                self._add_to_index(entered)
        for folder in self.ledger.included:
            self.take(rulings_of_folder(root / folder))

    def name_of(self, path: Path) -> str:
        """A file's path as the ledger has it."""
        return os.path.relpath(path, self.root)

    def add(self, entry: LedgerEntry) -> None:
        self.ledger.add(entry)
        self._unsaved.append(entry)

    def take(self, rulings: Iterable[JuryEntry]) -> None:
        """Put these rulings in force, unless they are already."""
        for ruling in rulings:
            if ruling.id not in self.ledger.rulings[ruling.capture]:
                self.add(ruling)

    def offer(self, path: Path, rulings: Iterable[JuryEntry]) -> None:
        """Keep the rulings that came with this file for the jury, unless they are known."""
        name = self.name_of(path)
        new = [ruling for ruling in rulings if ruling.id not in self.ledger.settled]
        offers = [offer for offer in self.ledger.offers if offer.path == name]
        known = {ruling.id for offer in offers for ruling in offer.rulings}
        if unknown := tuple(ruling for ruling in new if ruling.id not in known):
            self.add(Offered(name, unknown))

    def waiting_offers(self) -> dict[str, list[JuryEntry]]:
        """By file, the rulings that the jury has yet to answer. They leave with their file."""
        waiting, seen = defaultdict(list), set(self.ledger.settled)
        for offer in self.ledger.offers:
            for ruling in offer.rulings:
                if ruling.id not in seen and os.path.lexists(self.root / offer.path):
                    seen.add(ruling.id)
                    waiting[offer.path].append(ruling)
        return waiting

    def merge(self, ledger_file: Path) -> None:
        """Make a results folder inside ours a plain subfolder. Its ledger is kept, renamed."""
        self.take(rulings_of_folder(ledger_file.parent))
        self.save()
        names = (ledger_file.with_name(name) for name in unused_names(f"{LEDGER}.merged", ""))
        with writing(ledger_file):
            ledger_file.rename(next(path for path in names if not path.exists()))

    def scan(self, folder: Path, trim: Callable[[Log], Log] = lambda log: log) -> FolderContents:
        """Read and enter every log under `folder`, which is the root or lies in it."""
        contents = read_folder(folder, trim)
        for path in contents.ledgers:
            if self.name_of(path.parent) in (".", *self.ledger.included):
                continue
            if self.is_new and self._imports_all:
                self.add(Included(self.name_of(path.parent)))
                self.take(rulings_of_folder(path.parent))
            else:
                self.offer(path, rulings_of_folder(path.parent))
        self._runs |= {self.name_of(log.path): log.run for log in contents.logs}
        for log in sorted(contents.logs, key=lambda log: log.run.header.judged_at or ""):
            self.enter(log)
        return contents

    def start(self, *, imports_all: bool = True) -> None:
        """Before the first ruling or log: a new ledger must begin with all that is here.

        A folder that the jury names is its own. One that only receives a log may hold a team's
        files, so without `imports_all` the rulings that were made under another ledger must wait.
        """
        if self.is_new:
            self._imports_all = imports_all
            self.scan(self.root)

    def enter(self, log: Log, *, judged_here: bool = False) -> None:
        """Make the log known, find its flight, and deal with any rulings that it holds."""
        run, header = log.run, log.run.header
        if rulings := list(rulings_in(run)):
            is_loose = find_root(log.path.parent) in (None, self.root)
            if self.is_new and is_loose and (self._imports_all or not header.judged_at):
                self.take(rulings)
            else:
                self.offer(log.path, rulings)
        if header.practice:
            return  # an episode has one referee, and `bench` replaces its logs at will
        name, calls = self.name_of(log.path), _digest_of_calls(run)
        self._runs[name] = run
        logs, last = self.ledger.logs[header.capture], self.ledger.at_path.get(name)
        copies = [old for old in logs if (old.judging, old.calls) == (header.judging, calls)]
        if last and last.is_matched and last in copies:
            return
        entered = Entered(
            path=name,
            capture=header.capture,
            judging=header.judging,
            flight=header.flight,
            team=header.machine_team,
            conditions=None if header.what_if else conditions(header),
            generation=generation(header),
            arrived=not (judged_here or self.is_new or any(not old.arrived for old in copies)),
            void=run.verdict.machine_status is Status.VOID,
            calls=calls,
            digests=run.summary.trace.digests if run.summary.trace else (),
            poses_suffice=poses_suffice(run),
        )
        matches, is_matched = self._find_matches(entered, run)
        if is_matched or last not in copies:
            self.add(replace(entered, is_matched=is_matched))
            self._add_to_index(entered)
        for answer in matches:
            self.add(answer)

    def read(self, path: Path) -> Run:
        """The run in a log, as this command first found it."""
        if (name := self.name_of(path)) not in self._runs:
            self._runs[name] = load_run(path)
        return self._runs[name]

    def load(self, entered: Entered) -> Run | None:
        """None if that log is no longer where it was."""
        try:
            run = self.read(self.root / entered.path)
        except InputError:
            return None
        return run if run.header.judging == entered.judging else None

    def save(self) -> Opened:
        """Append what was added. The first call makes the ledger. Gives its first line."""
        opened = self.ledger.opened or Opened(FORMAT, secrets.token_hex(16), self.made_from)
        if self.is_new:
            self.ledger.add(opened)
            self._unsaved.insert(0, opened)
        if self._unsaved:
            self.file.append(self._unsaved)
        self._unsaved, self.is_new = [], False
        return opened

    def _add_to_index(self, entered: Entered) -> None:
        for key in (entered.flight, team_key(entered.team), *entered.digests):
            self._index[key].append(entered)

    def _find_matches(self, entered: Entered, run: Run) -> tuple[list[Matched], bool]:
        """The new answers, and whether each capture that could match had a log to compare with.

        Only those are opened, so the work does not grow with the square of the logs.
        """
        sharing = [old for key in (entered.flight, *entered.digests) for old in self._index[key]]
        teammates = self._index[team_key(entered.team)]
        sharing += [old for old in teammates if not (old.poses_suffice and entered.poses_suffice)]
        matches: list[Matched] = []
        is_complete = True
        for capture in dict.fromkeys(old.capture for old in sharing):
            pair = frozenset((capture, entered.capture))
            if len(pair) == 1 or pair in self.ledger.matches:
                continue
            others = [other for other in map(self.load, self.ledger.logs[capture]) if other]
            is_complete = is_complete and bool(others)
            matches += islice(filter(None, (match(other, run) for other in others)), 1)
        return matches, is_complete


def _digest_of_calls(run: Run) -> str:
    calls = sorted(f"{call.line} {call.evidence.grade}" for call in run.machine_calls)
    measured = run.summary.measured_until, len(run.summary.unlogged_touches)
    return hashlib.sha256(ascii((calls, measured)).encode()).hexdigest()[:16]


def rulings_of_folder(root: Path) -> list[JuryEntry]:
    """All that the jury of another results folder has ruled."""
    entries = LedgerFile(root).entries
    return [entry for entry in entries if isinstance(entry, JuryEntry)]
