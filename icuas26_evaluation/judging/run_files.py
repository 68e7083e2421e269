"""The files of one run: the text log, the JSON log and the recording, kept in step."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, cast

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import prepare_folder, replace_file, safe_name, unused_names
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.judging.appender import Appender
from icuas26_evaluation.judging.filing import file_live_log, open_ledger
from icuas26_evaluation.jury.log_files import Log
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header, RecordingHash
from icuas26_evaluation.record.json_log import event_json, run_json
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.record.run import Run, conclude
from icuas26_evaluation.referee.logger import Logger
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.recording.scenery import Scenery
from icuas26_evaluation.sources.recording.writer import RecordingWriter
from icuas26_evaluation.world.files import WorldFiles

_SUFFIXES = (".txt", ".json", ".mcap", ".html")
_STALE = ".json.stale"


class RunFiles:
    """No log appears before time zero, so a run that never starts leaves no litter."""

    def __init__(
        self, header: Header, settings: Settings, files: WorldFiles, logger: Logger
    ) -> None:
        self.header = header
        self.folder = prepare_folder(settings.results_dir)
        self._settings = settings
        self._logger = logger
        self._encoded: list[tuple[Event, str]] = []
        self._saved: Run | None = None
        self._text, self._mcap = Appender(), Appender()
        self._is_live = header.source == "live"
        if self._is_live and any(self.folder.glob("*.json")):
            open_ledger(self.folder)  # at time zero, reading older logs would stall the run
        self._recorder: RecordingWriter | None = None
        if settings.record:
            scenery = Scenery.of(logger.world, settings)
            self._recorder = RecordingWriter(cast("IO[bytes]", self._mcap), header, files, scenery)

    def add(self, tick: Tick | None, events: list[Event]) -> None:
        if self._recorder and tick:
            situation = self._logger.situation() if self._logger.just_judged else None
            self._recorder.add_tick(tick, situation)
        for event in events:
            self._encoded.append((event, event_json(event)))
            self._text.write(f"{event.line}\n".encode())
            if self._recorder:
                self._recorder.add_event(event)

    def add_note(self, note: str) -> None:
        """Something amiss with the source, for the verdict."""
        self.header = replace(self.header, notes=(*self.header.notes, note))
        if self._recorder:
            self._recorder.add_note(note)

    def attach(self, gzipped: dict[str, bytes]) -> None:
        """Files for the recording, by name."""
        if self._recorder:
            self._recorder.flush()
            self._recorder.attach(gzipped)

    def save(self, *, json_too: bool) -> OSError | None:
        """Put all that was added on disk. Gives why some did not fit; that is tried again."""
        if not self._logger.started:
            return None
        if self._recorder:
            self._recorder.flush()
        steps = [self._save_text, self._save_recording]
        return _first_failure([*steps, self._save_json] if json_too else steps)

    def run_so_far(self) -> Run:
        """What the JSON log holds or, without one, would hold."""
        return self._saved or self._run(self._mcap)

    def close(self) -> Run:
        """Finish the files, and give the run that they hold."""
        if self._recorder:
            self._recorder.finish()
        with self._text, self._mcap:
            saves = self._save_text, self._save_recording, self._save_json
            if failure := _first_failure([*saves, self._text.sync, self._mcap.sync]):
                incomplete = f"the logs there are incomplete: {failure.strerror}"
                raise InputError(f"{self.folder}: {incomplete}; {self._rescue()}")
        run = self._run(self._mcap)
        if self._is_live and self._text.path:
            file_live_log(Log(self._text.path.with_suffix(".json"), run))
        return run

    def discard(self) -> None:
        """Remove the files of a judging that failed, so that they cannot pass for a whole run."""
        with self._text, self._mcap:
            for path in self.paths.values():
                path.unlink(missing_ok=True)

    @property
    def paths(self) -> dict[str, Path]:
        """The files, by their titles. There are none before time zero."""
        if (text := self._text.path) is None:
            return {}
        paths = {"Text log": text}
        if self._settings.json_log:
            paths["JSON log"] = text.with_suffix(".json")
        if self._recorder:
            paths["Recording"] = text.with_suffix(".mcap")
        return paths

    def _save_text(self) -> None:
        names = _free_names(self.folder, self._settings, self.header.source)
        while self._text.path is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self._text.create(next(names))
                if self._is_live:
                    open_ledger(self.folder)
        self._text.drain()

    def _save_recording(self) -> None:
        if self._recorder and self._text.path:
            if self._mcap.path is None:
                self._mcap.create(self._text.path.with_suffix(".mcap"))
            self._mcap.drain()

    def _save_json(self) -> None:
        if self._settings.json_log and self._text.path:
            path, run = self._text.path.with_suffix(".json"), self._run(self._mcap)
            try:
                replace_file(path, self._json(run))
            except OSError:
                self._mark_stale(path)
                raise
            self._saved = run
            path.with_suffix(_STALE).unlink(missing_ok=True)

    def _mark_stale(self, path: Path) -> None:
        """Where no new log fits, the old one must not pass for the whole run.

        Writing over its bytes needs no room.
        """
        stale, self._saved = self._saved, None
        if stale is None:
            return
        end = ReviewReason.DISK_FULL.at(stale.summary.measured_until)
        blind_spots = (*(stale.summary.blind_spots or ()), end)
        measured = replace(stale.summary, blind_spots=blind_spots, timeline=None)
        run = conclude(stale.header, stale.events, measured)
        compact = json.dumps(json.loads(run_json(run)), separators=(",", ":")).encode()
        try:
            with path.open("r+b", buffering=0) as file:
                size = file.seek(-1, os.SEEK_END) + 1
                # A limit on file size would stop the second write half-way.
                os.pwrite(file.fileno(), file.read(), size - 1)
                os.pwrite(file.fileno(), compact.ljust(size), 0)
        except OSError:
            with suppress(OSError):
                path.replace(path.with_suffix(_STALE))

    def _run(self, mcap: Appender) -> Run:
        header = self.header
        if mcap.path:
            recording = RecordingHash(mcap.path.name, mcap.sha256.hexdigest(), mcap.stored)
            header = replace(header, recording=recording)
        return conclude(header, self._logger.events, self._logger.measured())

    def _json(self, run: Run) -> bytes:
        """Only an X1 that was graded anew is encoded again."""
        both = zip(run.events, self._encoded, strict=False)
        lines = (text if event is first else event_json(event) for event, (first, text) in both)
        return run_json(run, lines).encode()

    def _rescue(self) -> str:
        try:
            folder = Path(tempfile.mkdtemp(prefix="icuas26_logs_"))
            text = folder / (self._text.path or next(_free_names(folder, self._settings))).name
            text.write_bytes(self._text.contents())
            with Appender() as mcap:
                if self._recorder:
                    mcap.create(text.with_suffix(".mcap"))
                    mcap.write(self._mcap.contents())
                    _first_failure([mcap.drain])  # the JSON matters more
                text.with_suffix(".json").write_bytes(self._json(self._run(mcap)))
        except OSError as error:
            failed = f"a copy in {tempfile.gettempdir()} failed too ({error.strerror})"
            return f"{failed}, so keep the console's output"
        return f"a copy of all that was judged is in {folder}"


def _free_names(folder: Path, settings: Settings, source: str = "") -> Iterator[Path]:
    """Paths for a text log whose other files do not exist either. Another referee may be quicker.

    A recording that is judged again keeps its run's number where it can.
    """
    team, world = safe_name(settings.team_name), safe_name(settings.world)
    stem = f"log_{team}_{world}_{settings.num_robots}_{settings.comm_range}"
    own = [f"{stem}{number}" for number in re.findall(r"^log_.*(_run\d{1,9})\.mcap$", source)]
    for name in chain(own, unused_names(stem)):
        path = folder / f"{name}.txt"
        if not any(path.with_suffix(suffix).exists() for suffix in _SUFFIXES):
            yield path


def _first_failure(steps: list[Callable[[], None]]) -> OSError | None:
    """Try every step: the text log may fit where the recording does not."""
    failures = []
    for step in steps:
        try:
            step()
        except OSError as error:  # noqa: PERF203
            failures.append(error)
    return failures[0] if failures else None
