"""One run's report, from its JSON log and, where that is at hand, its recording."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.record.codec import encode
from icuas26_evaluation.record.events import Tone
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.unsynced import unsynced_warning
from icuas26_evaluation.report import pages
from icuas26_evaluation.report.charts import Charts
from icuas26_evaluation.report.close_calls import brushes, close_calls
from icuas26_evaluation.report.moments import Moment, event_moments, moment
from icuas26_evaluation.report.playback import Playback, play, recording_beside, sha256_of
from icuas26_evaluation.results.overwriting import starts_with, write_own_file
from icuas26_evaluation.settings.layers import stored

_OPENING = pages.opening("report")
_PRIVATE_SETTINGS = ("competition_dir", "results_dir", "scoring_file", "charging_file", "agv_path_file", "radio_uris")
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
    run = load_run(path)
    out = out or path.with_suffix(".html")
    try:
        head = _OPENING + f"<!-- from {_fingerprint(path, run)} -->\n".encode()
        if keep_current and starts_with(out, head):
            return Written(out, [])
        page, warnings = _page(path, run)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    write_own_file(out, head + page, _OPENING)
    return Written(out, warnings)


def _fingerprint(path: Path, run: Run) -> str:
    digest = hashlib.sha256(__version__.encode())
    for file in (path, path.with_suffix(".txt"), recording_beside(path, run)):
        try:
            digest.update(sha256_of(file, file.stat().st_size).encode() if file and file.is_file() else b"none")
        except InputError:  # noqa: PERF203
            digest.update(b"unreadable")
    return digest.hexdigest()


def _page(path: Path, run: Run) -> tuple[bytes, list[str]]:
    playback, no_replay = None, None
    try:
        playback = play(path, run)
    except InputError as error:
        no_replay = f"No replay: {error}."
    settings = stored(run.header.settings, path)
    warnings, events = _warnings(path, run, playback), event_moments(run)
    lists = {
        "events": events,
        "close": close_calls(run, settings, playback),
        "brushes": brushes(run),
        "relays": _relays(run),
    }
    colours = {name: _UAV_COLOURS[index % len(_UAV_COLOURS)] for index, name in enumerate(run.header.uavs)}
    data = {"lists": lists, "colours": colours, "uavs": run.header.uavs, "replay": playback and playback.replay}
    data |= {"duration": run.summary.duration, "timeline": run.summary.timeline, "opensAt": _opening_time(run)}
    page = pages.render(
        "report.html",
        run=run.header,
        summary=run.summary,
        verdict=run.verdict,
        rulings=run.rulings,
        file_name=path.name,
        warnings=warnings,
        no_replay=no_replay,
        stride=playback.replay["frames"]["stride"] if playback else 1,
        lists=lists,
        colours=colours,
        charts=Charts(run, settings),
        battery_unit=run.header.battery_unit,
        settings={name: value for name, value in run.header.settings.items() if name not in _PRIVATE_SETTINGS},
        data=pages.packed(json.dumps(encode(data), separators=(",", ":"), allow_nan=False).encode()),
    )
    return page, [*warnings, *filter(None, [no_replay])]


def _warnings(path: Path, run: Run, playback: Playback | None) -> list[str]:
    warnings = [*filter(None, [unsynced_warning(path, run)])]
    if not run.whole:
        warnings.append("The JSON log is cut short, so the verdict covers only the events before the cut.")
    if playback and not playback.agrees:
        warnings.append(
            f"This release ({__version__}) judges the recording differently from the one that wrote the log "
            f"({run.header.version}). The verdict and the events are the log's; the replay's links are this release's."
        )
    return warnings


def _relays(run: Run) -> list[Moment]:
    relays = []
    for name, uav in sorted(run.summary.uavs.items(), key=lambda item: -item[1].sole_relay_time):
        if uav.longest_sole_relay:
            start, end = uav.longest_sole_relay
            message = f"{name} was the only relay for {uav.sole_relay_time:.1f} s."
            shown = moment(round((start + end) / 2, 2), "", message, Tone.PLAIN, Finding(start, name))
            why = f"Its longest stretch was {end - start:.1f} s, from {start:.2f} s to {end:.2f} s."
            relays.append(replace(shown, why=(why,), tag=f"longest {end - start:.1f} s"))
    return relays


def _opening_time(run: Run) -> float:
    """The moment that a reader most likely came for."""
    if reasons := run.verdict.reasons:
        return float(reasons[0].timestamp)
    outage = max(run.summary.connectivity.outages, key=lambda each: each.duration, default=None)
    return float(outage.start if outage else round(run.summary.duration / 2, 2))
