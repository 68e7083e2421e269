"""A recording as a source: its own settings and world, with what the user changes."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import SettingChange
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings.layers import combine, from_mapping
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.sources.recording.reader import Recording
from icuas26_evaluation.sources.request import Request
from icuas26_evaluation.world.files import find_world_files

_OF_THE_OLD_MACHINE = ("competition_dir", "scoring_file", "results_dir", "json_log", "record")
_NAMING_THE_WORLD = ("world", "charging_file", "agv_path_file")
_FIXED_BY_A_RECORDING = ("mode", "num_robots", "uavs", "eval_rate")


class RecordingSource:
    """A `Source` for one of our recordings."""

    def __init__(self, path: Path, request: Request) -> None:
        self._recording = recording = Recording(path)
        kept = {name: value for name, value in recording.header.settings.items() if name not in _OF_THE_OLD_MACHINE}
        self.settings = settings = combine([*from_mapping(kept, path), *request.layers()]).settings
        for name in _FIXED_BY_A_RECORDING:
            if getattr(settings, name) != (recorded := getattr(recording.settings, name)):
                raise InputError(f"{path}: was recorded with {name} {recorded}, which judging again cannot change")
        moved = any(getattr(settings, name) != getattr(recording.settings, name) for name in _NAMING_THE_WORLD)
        if settings.competition_dir or moved:
            recording.check_world(find_world_files(settings))
        self.world_files, self.ticks = recording.world_files, recording.ticks()
        self.origin = replace(recording.origin, what_if=self._what_if(), practice=recording.header.practice)
        self.scoring: Scoring | None = recording.scoring

    @property
    def progress(self) -> float:
        """The share of the file that has been read."""
        return self._recording.progress

    @property
    def notes(self) -> list[str]:
        """What was amiss with the file, or with the one that it was made from."""
        return self._recording.notes

    def close(self) -> None:
        """Read on to the end, for the recording's own copy of the events."""
        deque(self.ticks, maxlen=0)

    def _what_if(self) -> tuple[SettingChange, ...]:
        """The recording may be a what-if's own, so departures count from what was first flown."""
        recording, now = self._recording, self.settings.effective()
        flown = recording.settings.effective() | {each.name: each.flown for each in recording.header.what_if}
        changed = [name for name in now if PARAMETERS[name].decides and now[name] != flown[name]]
        return tuple(SettingChange(name, flown[name], now[name]) for name in changed)

    def remarks(self, events: Sequence[Event]) -> Iterator[str]:
        """Which settings changed, and whether `events` are the recorded ones."""
        before, now = self._recording.settings.effective(), self.settings.effective()
        changed = [name for name in now if now[name] != before[name] and name not in _OF_THE_OLD_MACHINE]
        if changed:
            yield printable("Changed: " + "; ".join(f"{name} from {before[name]} to {now[name]}" for name in changed))
        recorded, lines = [event.line for event in self._recording.events], [event.line for event in events]
        if recorded == lines:
            yield f"The {len(recorded)} events that the recording holds came out the same."
        elif recorded == lines[: len(recorded)]:  # as when a killed referee was still holding reports back
            more = ", ".join(dict.fromkeys(event.code for event in events[len(recorded) :]))
            yield f"New events ({more}) follow the {len(recorded)} that the recording holds."
        else:
            yield f"The events differ from the {len(recorded)} that the recording holds."
