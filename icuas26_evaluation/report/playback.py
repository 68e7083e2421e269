"""A log's recording, played through the referee again for what the log itself does not hold."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.referee.replay import Replay
from icuas26_evaluation.report.frames import Frames
from icuas26_evaluation.report.scenery import scenery
from icuas26_evaluation.report.weakest_link import WeakestLink
from icuas26_evaluation.sources.recording.reader import Recording
from icuas26_evaluation.world.loading import load_world


@dataclass(frozen=True)
class Playback:
    replay: dict[str, Any]
    """For the page's script."""
    strained_links: list[Finding]
    highest_points: list[Finding]
    """Of each UAV, where there is a ceiling."""
    agrees: bool
    """Whether this release makes the calls that the recording holds."""


def recording_beside(path: Path, run: Run) -> Path | None:
    listed = run.header.recording
    return path.parent / Path(listed.file).name if listed else None


def sha256_of(path: Path, length: int) -> str:
    """Of the first `length` bytes: after kill -9, a recording may be longer than its log says."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while length > 0 and (block := file.read(min(length, MEGABYTE))):
                digest.update(block)
                length -= len(block)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    return digest.hexdigest()


def play(path: Path, run: Run) -> Playback:
    """Raises InputError with the reason when there can be no replay."""
    file, listed = recording_beside(path, run), run.header.recording
    if file is None or listed is None:
        raise InputError("the run was not recorded")
    if not file.is_file():
        raise InputError(f"the recording {file.name} is not beside the log")
    try:
        if sha256_of(file, listed.bytes) != listed.sha256:
            raise InputError(f"{file}: does not match the log's hash, so it is damaged or from another run")
        return _play(Recording(file), run.summary.duration)
    except InputError as error:
        # The page gets mailed, and the sender's folders are not its business.
        raise InputError(str(error).replace(str(file), file.name)) from error


def _play(recording: Recording, duration: float) -> Playback:
    settings = recording.settings
    world = load_world(recording.world_files, settings)
    referee, weakest = Replay(world, settings), WeakestLink(settings.num_robots + 2, settings.comm_range)
    frames = Frames(settings.num_robots + 2, duration * settings.eval_rate)
    highest: dict[str, Finding] = {}
    shown = False
    for tick in recording.ticks():
        new = referee.step(tick)
        situation = referee.logger.situation()
        if situation is None or situation.time is None:
            continue
        shown = True
        frames.add(situation, has_events=bool(new))
        weakest.add(situation)
        for name, position in (
            zip(settings.uavs, situation.positions.tolist(), strict=False) if settings.ceiling else ()
        ):
            if position[2] > ((highest[name].measured or 0.0) if name in highest else 0.0):
                finding = Finding(situation.time, name, tuple(position))
                highest[name] = finding.measuring("height", position[2], settings.ceiling, "m")
        # What follows the log's last moment may be the torn tail that a kill leaves.
        if referee.logger.ended or round(situation.time, 2) >= duration:
            break
    if not shown:
        raise InputError(f"{recording.path}: ends before time zero")
    both = zip(referee.logger.events, recording.events, strict=False)
    agrees = all(ours.line == theirs.line for ours, theirs in both)
    replay = {"scenery": scenery(world, settings), "frames": frames.finish()}
    return Playback(replay, weakest.close_calls(), list(highest.values()), agrees)
