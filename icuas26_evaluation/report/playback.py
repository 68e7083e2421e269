"""A log's recording, played through the referee again for what the log itself does not hold."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE
from icuas26_evaluation.record.events import Event, line_of
from icuas26_evaluation.record.json_log import Log
from icuas26_evaluation.referee.docket import Finding, measure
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


def recording_beside(path: Path, log: Log) -> Path | None:
    listed = log.run["recording"]
    return path.parent / Path(listed["file"]).name if listed else None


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


def play(path: Path, log: Log) -> Playback:
    """Raises InputError with the reason when there can be no replay."""
    file, listed = recording_beside(path, log), log.run["recording"]
    if file is None:
        raise InputError("the run was not recorded")
    if not file.is_file():
        raise InputError(f"the recording {file.name} is not beside the log")
    try:
        if sha256_of(file, listed["bytes"]) != listed["sha256"]:
            raise InputError(f"{file}: does not match the log's hash, so it is damaged or from another run")
        return _play(Recording(file), log.summary["duration"])
    except InputError as error:
        # The page gets mailed, and the sender's folders are not its business.
        raise InputError(str(error).replace(str(file), file.name)) from error


def _play(recording: Recording, duration: float) -> Playback:
    settings = recording.settings
    world = load_world(recording.world_files, settings)
    referee, weakest = Replay(world, settings), WeakestLink(settings.comm_range)
    frames = Frames(settings.num_robots + 2, duration * settings.eval_rate)
    highest: dict[str, Finding] = {}
    events: list[Event] = []
    shown = False
    for tick in recording.ticks():
        events += (new := referee.step(tick))
        scene = referee.logger.scene()
        if scene is None or scene.time is None:
            continue
        shown = True
        frames.add(scene, has_events=bool(new))
        weakest.add(scene)
        for name, position in zip(settings.uavs, scene.positions.tolist(), strict=False) if settings.ceiling else ():
            if position[2] > highest.get(name, {}).get("measured", 0.0):
                height = measure("height", position[2], settings.ceiling, "m")
                highest[name] = {"agent": name, "time": scene.time, "position": position} | height
        # What follows the log's last moment may be the torn tail that a kill leaves.
        if referee.logger.ended or round(scene.time, 2) >= duration:
            break
    if not shown:
        raise InputError(f"{recording.path}: ends before time zero")
    agrees = all(line_of(ours) == line_of(theirs) for ours, theirs in zip(events, recording.events, strict=False))
    replay = {"scenery": scenery(world, settings), "frames": frames.finish()}
    return Playback(replay, weakest.close_calls(), list(highest.values()), agrees)
