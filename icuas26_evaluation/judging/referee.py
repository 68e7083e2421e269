"""The whole referee in one process, from ticks to a run and, if wanted, its files."""

from collections.abc import Iterable
from dataclasses import replace

from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.judging.run_files import RunFiles
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.run import Run, conclude
from icuas26_evaluation.referee.replay import Replay
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.model import World

_TICKS_BETWEEN_SAVES = 500


class OfflineReferee:
    """Give it ticks until `logger.ended`, then call `finish`, or `discard` after a failure."""

    def __init__(
        self, header: Header, settings: Settings, files: WorldFiles, world: World, *, write: bool
    ) -> None:
        """With `write`, the logs and the recording go into `settings.results_dir`."""
        self._header = header
        self._replay = Replay(world, settings)
        self.logger = self._replay.logger
        self.output = RunFiles(header, settings, files, self.logger) if write else None
        self._ticks = 0

    def step(self, tick: Tick) -> list[Event]:
        """Judge one tick, and give its events."""
        events = self._replay.step(tick)
        self._ticks += 1
        if self.output:
            self.output.add(tick, events)
            if self._ticks % _TICKS_BETWEEN_SAVES == 0:
                self.output.save(json_too=False)
        return events

    def finish(self, notes: Iterable[str] = ()) -> Run:
        """The run. `notes` say what was amiss with the source, and replace the header's."""
        header = replace(self._header, notes=tuple(notes))
        owed = self.logger.finish()
        if self.output is None:
            return conclude(header, self.logger.events, self.logger.measured())
        for note in header.notes:
            if note not in self.output.header.notes:
                self.output.add_note(note)
        self.output.header = header
        self.output.add(None, owed)
        return self.output.close()

    def discard(self) -> None:
        """Remove the files, so that they cannot pass for a whole run."""
        if self.output:
            self.output.discard()
