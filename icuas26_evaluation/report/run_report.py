"""One run's report, from its JSON log and, where that is at hand, its recording."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from jinja2 import UndefinedError

from icuas26_evaluation import __version__
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.record.json_log import Log, read_log
from icuas26_evaluation.record.unsynced import unsynced_warning
from icuas26_evaluation.report import pages
from icuas26_evaluation.report.charts import Charts
from icuas26_evaluation.report.close_calls import brushes, close_calls
from icuas26_evaluation.report.moments import Moment, event_moments, moment
from icuas26_evaluation.report.playback import Playback, play, recording_beside, sha256_of
from icuas26_evaluation.results.overwriting import starts_with, write_own_file

_OPENING = pages.opening("report")
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, UndefinedError)
_PRIVATE_SETTINGS = ("competition_dir", "results_dir", "scoring_file", "charging_file", "radio_uris")
# None is near the links' green, orange and red.
_UAV_COLOURS = ("#3d9bff", "#b57bff", "#17bfd0", "#f472c0", "#c4a97a", "#7c83f7", "#8fb3c9", "#d946ef")


@dataclass(frozen=True)
class Written:
    path: Path
    warnings: list[str]


def write_report(path: Path, out: Path | None = None, *, keep_current: bool = False) -> Written:
    """With `keep_current`, a report that was made from the very same files is left alone."""
    if path.suffix.lower() in (".txt", ".mcap", ".html"):
        raise InputError(f"{path}: give the JSON log, {path.with_suffix('.json').name}")
    log = read_log(path)
    out = out or path.with_suffix(".html")
    try:
        head = _OPENING + f"<!-- from {_fingerprint(path, log)} -->\n".encode()
        if keep_current and starts_with(out, head):
            return Written(out, [])
        page, warnings = _page(path, log)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    except _MALFORMED as error:
        raise InputError(f"{path}: the log is damaged ({type(error).__name__}: {error})") from error
    write_own_file(out, head + page, _OPENING)
    return Written(out, warnings)


def _fingerprint(path: Path, log: Log) -> str:
    digest = hashlib.sha256(__version__.encode())
    for file in (path, path.with_suffix(".txt"), recording_beside(path, log)):
        try:
            digest.update(sha256_of(file, file.stat().st_size).encode() if file and file.is_file() else b"none")
        except InputError:  # noqa: PERF203
            digest.update(b"unreadable")
    return digest.hexdigest()


def _page(path: Path, log: Log) -> tuple[bytes, list[str]]:
    playback, no_replay = None, None
    try:
        playback = play(path, log)
    except InputError as error:
        no_replay = f"No replay: {error}."
    warnings, events = _warnings(path, log, playback), event_moments(log)
    lists = {"events": events, "close": close_calls(log, playback), "brushes": brushes(log), "relays": _relays(log)}
    colours = {name: _UAV_COLOURS[index % len(_UAV_COLOURS)] for index, name in enumerate(log.run["uavs"])}
    data = {"lists": lists, "colours": colours, "uavs": log.run["uavs"], "replay": playback and playback.replay}
    data |= {"duration": log.summary["duration"], "timeline": log.summary["timeline"], "opensAt": _opening_time(log)}
    page = pages.render(
        "report.html",
        run=log.run,
        summary=log.summary,
        verdict=log.verdict,
        rulings=log.rulings,
        file_name=path.name,
        warnings=warnings,
        no_replay=no_replay,
        stride=playback.replay["frames"]["stride"] if playback else 1,
        lists=lists,
        colours=colours,
        charts=Charts(log),
        battery_unit="V" if log.run["mode"] == "hardware" else "%",
        settings={name: value for name, value in log.run["settings"].items() if name not in _PRIVATE_SETTINGS},
        data=pages.packed(json.dumps(data, separators=(",", ":"), allow_nan=False).encode()),
    )
    return page, [*warnings, *filter(None, [no_replay])]


def _warnings(path: Path, log: Log, playback: Playback | None) -> list[str]:
    warnings = [*filter(None, [unsynced_warning(path, log)])]
    if not log.whole:
        warnings.append("The JSON log is cut short, so the verdict covers only the events before the cut.")
    if playback and not playback.agrees:
        warnings.append(
            f"This release ({__version__}) judges the recording differently from the one that wrote the log "
            f"({log.run['version']}). The verdict and the events are the log's; the replay's links are this release's."
        )
    return warnings


def _relays(log: Log) -> list[Moment]:
    relays = []
    for name, uav in sorted(log.summary["uavs"].items(), key=lambda item: -item[1]["sole_relay_time"]):
        if uav["longest_sole_relay"]:
            start, end = uav["longest_sole_relay"]
            message = f"{name} was the only relay for {uav['sole_relay_time']:.1f} s."
            shown = moment(round((start + end) / 2, 2), "", message, "plain", [{"agent": name}])
            why = f"Its longest stretch was {end - start:.1f} s, from {start:.2f} s to {end:.2f} s."
            relays.append(shown | {"why": [why], "tag": f"longest {end - start:.1f} s"})
    return relays


def _opening_time(log: Log) -> float:
    """The moment that a reader most likely came for."""
    if reasons := log.verdict["reasons"]:
        return float(reasons[0]["timestamp"])
    outage = max(log.summary["connectivity"]["outages"], key=lambda each: each["duration"], default=None)
    return float(outage["start"] if outage else round(log.summary["duration"] / 2, 2))
