"""A recording as a source: its own settings and world, with what the user changes."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import SettingChange
from icuas26_evaluation.settings.layers import combine, from_mapping
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.sources.recording.reader import Recording
from icuas26_evaluation.sources.request import Request
from icuas26_evaluation.sources.source import Source
from icuas26_evaluation.world.files import find_world_files

_OF_THE_OLD_MACHINE = ("competition_dir", "scoring_file", "results_dir", "json_log", "record")
_NAMING_THE_WORLD = ("world", "charging_file", "agv_path_file")
_FIXED_BY_A_RECORDING = ("mode", "num_robots", "uavs", "eval_rate")


class RecordingSource(Source):
    """One of our recordings."""

    def __init__(self, path: Path, request: Request) -> None:
        if request.window:
            cause = "is a recording of one flight, which is judged whole"
            raise InputError(f"{path}: {cause}; only a bag or a table can be judged in part")
        self._recording = recording = Recording(path)
        self.recorded_header = header = recording.header
        stored = from_mapping(header.settings, path)
        kept = [setting for setting in stored if setting.name not in _OF_THE_OLD_MACHINE]
        self.settings = combine([*kept, *request.layers()]).settings
        if name := next(filter(self._differs, _FIXED_BY_A_RECORDING), None):
            cause = f"was recorded with {name} {getattr(recording.settings, name)}"
            raise InputError(f"{path}: {cause}, which judging again cannot change")
        if self.settings.competition_dir or any(map(self._differs, _NAMING_THE_WORLD)):
            recording.check_world(find_world_files(self.settings))
        self.world_files, self.scoring = recording.world_files, header.scoring
        self.origin = replace(recording.origin, what_if=self._what_if())
        self.ticks = recording.ticks()

    def _differs(self, name: str) -> bool:
        return bool(getattr(self.settings, name) != getattr(self._recording.settings, name))

    @property
    def progress(self) -> float:
        return self._recording.progress

    @property
    def notes(self) -> list[str]:
        return self._recording.notes

    def close(self) -> None:
        """Read on to the end, for the recording's own copy of the events."""
        deque(self.ticks, maxlen=0)

    def _what_if(self) -> tuple[SettingChange, ...]:
        """The recording may be a what-if's own, so changes count from what was first flown."""
        recording, now = self._recording, self.settings.effective()
        earlier = {change.name: change.flown for change in recording.header.what_if}
        flown = recording.settings.effective() | earlier
        changed = [name for name in now if PARAMETERS[name].decides and now[name] != flown[name]]
        return tuple(SettingChange(name, flown[name], now[name]) for name in changed)

    def remarks(self, events: Sequence[Event]) -> Iterator[str]:
        """Which settings changed, and whether `events` are the recorded ones."""
        before, now = self._recording.settings.effective(), self.settings.effective()
        changes = [
            f"{name} from {before[name]} to {now[name]}"
            for name in now
            if now[name] != before[name] and name not in _OF_THE_OLD_MACHINE
        ]
        if changes:
            yield printable("Changed: " + "; ".join(changes))
        recorded = [event.line for event in self._recording.events]
        lines = [event.line for event in events]
        if recorded == lines:
            yield f"The {len(recorded)} events that the recording holds came out the same."
        elif recorded == lines[: len(recorded)]:  # a killed referee may have held reports back
            more = ", ".join(dict.fromkeys(event.code for event in events[len(recorded) :]))
            yield f"New events ({more}) follow the {len(recorded)} that the recording holds."
        else:
            yield f"The events differ from the {len(recorded)} that the recording holds."
