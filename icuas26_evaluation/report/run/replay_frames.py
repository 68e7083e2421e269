"""What a log's recording adds to it: the scenery, and where everything was at each tick."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import sha256_of
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.sources.recording.algorithm_notes import AlgorithmNote
from icuas26_evaluation.sources.recording.frames import Frames
from icuas26_evaluation.sources.recording.reader import Recording
from icuas26_evaluation.sources.recording.scenery import Scenery


@dataclass(frozen=True)
class HiddenInterval:
    """A stretch of time in which the page does not say where a UAV was."""

    uav: str
    start: float
    end: float


def is_hidden(hidden: Iterable[HiddenInterval], names: Container[str | None], time: float) -> bool:
    """Whether one of these is. A distance to it would then say where it was."""
    return any(stay.uav in names and stay.start <= time <= stay.end for stay in hidden)


@dataclass(frozen=True)
class ReplayFrames:
    """All that a replay is drawn from."""

    scenery: Scenery
    frames: Frames
    hidden: tuple[HiddenInterval, ...] = ()
    notes: Sequence[AlgorithmNote] = ()


class NoReplayError(Exception):
    """There can be no replay. A page may show the `reason`; only the `detail` names a file."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.reason = reason


def recording_beside(log: Path, run: Run) -> Path | None:
    """Where the run's recording should be, if it had one. It may have been renamed with the log."""
    if not (listed := run.header.recording):
        return None
    same_name = log.with_suffix(".mcap")
    return same_name if same_name.is_file() else log.parent / Path(listed.file).name


def checked_recording(log: Path, run: Run) -> Path:
    """The very recording that the log names."""
    path, listed = recording_beside(log, run), run.header.recording
    if path is None or listed is None:
        raise NoReplayError("the run was not recorded")
    if not path.is_file():
        raise NoReplayError("the recording is not beside the log", path.name)
    # After kill -9, a recording may be longer than its log says.
    if sha256_of(path, listed.bytes) != listed.sha256:
        raise NoReplayError(
            "the recording does not match the log's hash, so it is damaged or from another run"
        )
    return path


def load_replay(log: Path, run: Run) -> ReplayFrames:
    """Up to the log's last moment."""
    try:
        recording = Recording(checked_recording(log, run))
        scenery, frames = recording.footage()
        notes = recording.algorithm_notes()
    except InputError as error:
        raise NoReplayError("the recording cannot be read", str(error)) from error
    shown = frames.times.round(2) <= run.summary.duration
    if not shown.any() or recording.header.uavs != run.header.uavs:
        raise NoReplayError("the recording holds nothing of this run")
    arrays = (getattr(frames, field.name)[shown] for field in fields(Frames))
    return ReplayFrames(scenery, Frames(*arrays), notes=notes)
