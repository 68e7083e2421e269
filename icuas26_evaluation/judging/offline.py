"""Judging one recording or bag from start to end, with no ROS."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE
from icuas26_evaluation.judging.referee import OfflineReferee
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.record.summary_text import printable
from icuas26_evaluation.results.header import run_header
from icuas26_evaluation.results.scoring_file import read_scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import DEFAULT, Given, combine, from_file, from_mapping, parse, resolve
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.sources.bags import Bag, open_bag
from icuas26_evaluation.sources.recording.reader import Recording, is_recording
from icuas26_evaluation.world.files import WorldFiles, find_world_files
from icuas26_evaluation.world.loading import load_world

DEFAULT_OUT = "results/judged"  # apart from the live logs: a what-if is no new run
_OF_THE_OLD_MACHINE = ("competition_dir", "scoring_file", "results_dir", "json_log", "record")
_FIXED_BY_A_RECORDING = ("mode", "num_robots", "uavs", "eval_rate")
_TICKS_BETWEEN_REPORTS = 500


@dataclass(frozen=True)
class Request:
    params_file: Path | None
    environ: dict[str, str]
    arguments: list[Given]

    def layers(self) -> list[Given]:
        """What the user asked for, without the shell's variables.

        A parameter file is usually a copy of ours with a line changed. Its untouched defaults are no request to rename
        the team or to undo the range that the run had from `_setup.sh`.
        """
        in_file = from_file(self.params_file) if self.params_file else []
        return [*(each for each in in_file if parse(each) != PARAMETERS[each.name].default), *self.arguments]

    def checked(self) -> "Request":
        """Refuse a bad setting once, before any file is judged with it, and settle where the logs go."""
        if "results_dir" in {each.name: parse(each) for each in self.layers()}:
            return self
        return replace(self, arguments=[Given("results_dir", DEFAULT_OUT, DEFAULT), *self.arguments])


@dataclass(frozen=True)
class Outcome:
    """A judged file."""

    run: Run
    paths: dict[str, Path]
    """The files that were written, by their titles."""
    remarks: list[str]
    """How the result compares with what a recording holds."""


@dataclass(frozen=True)
class _Case:
    source: Recording | Bag
    ticks: Iterator[Tick]
    settings: Settings
    files: WorldFiles
    scoring: Scoring
    origin: Origin


def judge(path: str | os.PathLike[str], **settings: object) -> Run:
    """Judge a recording, a rosbag2 or a table of poses, and write nothing.

    `settings` are those of `eval_params.yaml`, such as `world="icuas26_1"` or `comm_range=3`. The shell's variables
    play no part. Raises InputError, which names the file and the cause, for input that cannot be judged.
    """
    return judge_file(Path(path), Request(None, {}, from_mapping(settings, "judge()")), write=False).run


def judge_file(
    path: Path, request: Request, *, write: bool, show_progress: Callable[[float], None] = lambda share: None
) -> Outcome:
    """With `write`, the run also gets its logs and a recording."""
    case = _recording_case(path, request) if is_recording(path) else _bag_case(path, request)
    world = load_world(case.files, case.settings)
    header = run_header(case.settings, case.files, world, case.scoring, case.origin)
    header = replace(header, notes=tuple(case.source.notes))
    referee = OfflineReferee(header, case.settings, case.files, world, write=write)
    try:
        _play(case, referee, show_progress)
        if not referee.logger.started:
            unheard = ", ".join(referee.logger.unheard_uavs)
            raise InputError(f"{path}: ends before time zero: no UAV took off, and there is no pose of {unheard}")
    except BaseException:
        referee.discard()
        raise
    run = referee.finish(case.source.notes)
    return Outcome(run, referee.output.paths if referee.output else {}, list(_comparison(case, run.events)))


def _play(case: _Case, referee: OfflineReferee, show_progress: Callable[[float], None]) -> None:
    for count, tick in enumerate(case.ticks, start=1):
        if not referee.logger.ended:
            referee.step(tick)
        elif isinstance(case.source, Bag):  # a recording is read on, for its own copy of the events
            break
        if count % _TICKS_BETWEEN_REPORTS == 0:
            show_progress(case.source.progress)


def _comparison(case: _Case, events: tuple[Event, ...]) -> Iterator[str]:
    if not isinstance(case.source, Recording):
        return
    before, now = case.source.settings.effective(), case.settings.effective()
    changed = [name for name in now if now[name] != before[name] and name not in _OF_THE_OLD_MACHINE]
    if changed:
        yield printable("Changed: " + "; ".join(f"{name} from {before[name]} to {now[name]}" for name in changed))
    recorded, lines = [event.line for event in case.source.events], [event.line for event in events]
    if recorded == lines:
        yield f"The {len(recorded)} events that the recording holds came out the same."
    elif recorded == lines[: len(recorded)]:  # as when a killed referee was still holding reports back
        more = ", ".join(dict.fromkeys(event.code for event in events[len(recorded) :]))
        yield f"New events ({more}) follow the {len(recorded)} that the recording holds."
    else:
        yield f"The events differ from the {len(recorded)} that the recording holds."


def _recording_case(path: Path, request: Request) -> _Case:
    recording, asked = Recording(path), request.layers()
    kept = {name: value for name, value in recording.header.settings.items() if name not in _OF_THE_OLD_MACHINE}
    settings = combine([*from_mapping(kept, path), *asked]).settings
    for name in _FIXED_BY_A_RECORDING:
        if getattr(settings, name) != (recorded := getattr(recording.settings, name)):
            raise InputError(f"{path}: was recorded with {name} {recorded}, which judging again cannot change")
    moved = settings.charging_file != recording.settings.charging_file
    if settings.competition_dir or settings.world != recording.settings.world or moved:
        recording.check_world(find_world_files(settings))
    scoring = read_scoring(settings.scoring_file) if settings.scoring_file else recording.scoring
    return _Case(recording, recording.ticks(), settings, recording.world_files, scoring, recording.origin)


def _bag_case(path: Path, request: Request) -> _Case:
    asked = request.layers()
    named = {each.name for each in asked}
    first = resolve(request.params_file, request.environ, request.arguments)
    bag = open_bag(path, first.settings)
    uavs = bag.uavs
    if "num_robots" in named and set(uavs) >= set(first.settings.uavs):
        uavs = first.settings.uavs  # the others are strangers, as they would have been live
    if "num_robots" in named and len(uavs) > first.settings.num_robots:
        raise InputError(f"{path}: has {', '.join(uavs)}, more than num_robots; choose among them with uav_names")
    if "num_robots" in named and set(uavs) <= set(first.settings.uavs):
        uavs = first.settings.uavs  # one that the bag lacks is unheard, as it would have been live
    found: dict[str, object] = {"uav_names": uavs, "num_robots": len(uavs)}
    if "mode" not in named and bag.suggested_mode:
        found["mode"] = bag.suggested_mode
    settings = resolve(request.params_file, request.environ, [*request.arguments, *from_mapping(found, path)]).settings
    if first.origins["world"] == DEFAULT:
        raise InputError(f"{path}: a bag does not say which world it was flown in; give --world NAME")
    scoring = read_scoring(settings.scoring_file)
    return _Case(bag, bag.ticks(settings), settings, find_world_files(settings), scoring, _origin_of(path, bag))


def _origin_of(path: Path, bag: Bag) -> Origin:
    digest = hashlib.sha256()
    for file in bag.files:
        with file.open("rb") as opened:
            digest.update(opened.read(MEGABYTE) + str(file.stat().st_size).encode())
    started = datetime.fromtimestamp(bag.started_at, timezone.utc)
    return Origin(path.absolute().name, digest.hexdigest()[:32], started.isoformat(timespec="seconds"))
