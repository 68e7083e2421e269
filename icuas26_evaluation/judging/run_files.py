"""The files of one run: the text log, the JSON log and the recording, kept in step."""

import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import replace_file
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.judging.appender import Appender
from icuas26_evaluation.judging.naming import free_names, prepare_folder
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header, RecordingHash
from icuas26_evaluation.record.json_log import event_json, run_json
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.run import Run, conclude
from icuas26_evaluation.referee.logger import Logger
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.recording.scenery import Scenery
from icuas26_evaluation.sources.recording.writer import RecordingWriter
from icuas26_evaluation.world.files import WorldFiles

_STALE = ".json.stale"


class RunFiles:
    """Nothing appears in the folder before time zero, so a run that never starts leaves no litter."""

    def __init__(self, header: Header, settings: Settings, files: WorldFiles, logger: Logger) -> None:
        self.header = header
        self.folder = prepare_folder(settings.results_dir)
        self._settings = settings
        self._logger = logger
        self._encoded: list[tuple[Event, str]] = []
        self._saved: Run | None = None
        self._text, self._mcap = Appender(), Appender()
        self._recorder: RecordingWriter | None = None
        if settings.record:
            scenery = Scenery.of(logger.world, settings)
            self._recorder = RecordingWriter(cast("IO[bytes]", self._mcap), header, files, scenery)

    def add(self, tick: Tick | None, events: list[Event]) -> None:
        if self._recorder and tick:
            self._recorder.add_tick(tick, self._logger.situation() if self._logger.just_judged else None)
        for event in events:
            self._encoded.append((event, event_json(event)))
            self._text.write(f"{event.line}\n".encode())
            if self._recorder:
                self._recorder.add_event(event)

    def save(self, *, json_too: bool) -> OSError | None:
        """Put all that was added on disk. What does not fit is kept for the next try, and the cause is returned."""
        if not self._logger.started:
            return None
        if self._recorder:
            self._recorder.flush()
        steps = [self._save_text, self._save_recording, *([self._save_json] if json_too else [])]
        return _first_failure(steps)

    def run_so_far(self) -> Run:
        """What the JSON log holds or, without one, would hold."""
        return self._saved or self._run(self._mcap)

    def close(self) -> Run:
        """Finish the files, and give the run that they hold."""
        if self._recorder:
            self._recorder.finish()
        with self._text, self._mcap:
            steps = [self._save_text, self._save_recording, self._save_json, self._text.sync, self._mcap.sync]
            if failure := _first_failure(steps):
                raise InputError(f"{self.folder}: the logs there are incomplete: {failure.strerror}; {self._rescue()}")
        return self._run(self._mcap)

    def discard(self) -> None:
        """Remove the files of a judging that failed half-way, so that they cannot pass for a whole run."""
        with self._text, self._mcap:
            for path in self.paths.values():
                path.unlink(missing_ok=True)

    @property
    def paths(self) -> dict[str, Path]:
        """The files, by their titles. There are none before time zero."""
        if (text := self._text.path) is None:
            return {}
        json_log = {"JSON log": text.with_suffix(".json")} if self._settings.json_log else {}
        return {"Text log": text} | json_log | ({"Recording": text.with_suffix(".mcap")} if self._recorder else {})

    def _save_text(self) -> None:
        names = free_names(self.folder, self._settings, self.header.source)
        while self._text.path is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self._text.create(next(names))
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
        """Where no new log fits, the old one must not pass for the whole run. Writing over its bytes needs no room."""
        stale, self._saved = self._saved, None
        if stale is None:
            return
        message = "The log could not be written beyond this moment, so the rest of the run is missing from it."
        blind_spots = (*(stale.summary.blind_spots or ()), BlindSpot(stale.summary.measured_until, None, message))
        run = conclude(stale.header, stale.events, replace(stale.summary, blind_spots=blind_spots, timeline=None))
        compact = json.dumps(json.loads(run_json(run)), separators=(",", ":")).encode()
        try:
            with path.open("r+b", buffering=0) as file:
                size = file.seek(-1, os.SEEK_END) + 1
                os.pwrite(file.fileno(), file.read(), size - 1)  # a limit on file size would stop the next half-way
                os.pwrite(file.fileno(), compact.ljust(size), 0)
        except OSError:
            with suppress(OSError):
                path.replace(path.with_suffix(_STALE))

    def _run(self, mcap: Appender) -> Run:
        recording = RecordingHash(mcap.path.name, mcap.sha256.hexdigest(), mcap.stored) if mcap.path else None
        return conclude(replace(self.header, recording=recording), self._logger.events, self._logger.measured())

    def _json(self, run: Run) -> bytes:
        """Only an X1 that was graded anew is encoded again."""
        both = zip(run.events, self._encoded, strict=False)
        return run_json(run, (text if event is first else event_json(event) for event, (first, text) in both)).encode()

    def _rescue(self) -> str:
        try:
            folder = Path(tempfile.mkdtemp(prefix="icuas26_logs_"))
            text = folder / (self._text.path or next(free_names(folder, self._settings))).name
            text.write_bytes(self._text.contents())
            with Appender() as mcap:
                if self._recorder:
                    mcap.create(text.with_suffix(".mcap"))
                    mcap.write(self._mcap.contents())
                    _first_failure([mcap.drain])  # the JSON matters more
                text.with_suffix(".json").write_bytes(self._json(self._run(mcap)))
        except OSError as error:
            return f"a copy in {tempfile.gettempdir()} failed too ({error.strerror}), so keep the console's output"
        return f"a copy of all that was judged is in {folder}"


def _first_failure(steps: list[Callable[[], None]]) -> OSError | None:
    """Try every step: the text log may fit where the recording does not."""
    failures = []
    for step in steps:
        try:
            step()
        except OSError as error:  # noqa: PERF203
            failures.append(error)
    return failures[0] if failures else None
