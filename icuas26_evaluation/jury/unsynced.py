"""Whether a text log holds hand corrections that its JSON log does not know yet."""

from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import read_text
from icuas26_evaluation.jury.corrections import corrected
from icuas26_evaluation.record.json_log import MAX_LOG_BYTES
from icuas26_evaluation.record.run import Run

SYNC_SCRIPT = "scripts/sync_json_from_txt.py"


def unsynced_warning(path: Path, run: Run) -> str | None:
    """`run` is what was read from `path`. Neither file is changed."""
    text = path.with_suffix(".txt")
    if not text.is_file():
        return None
    try:
        if (typed := read_text(text, MAX_LOG_BYTES)).splitlines() == [event.line for event in run.events]:
            return None
        synced, _ = corrected(run, typed, text)
    except InputError:
        return f"{text.name} cannot be read, so the verdict may be out of date; {SYNC_SCRIPT} says why."
    if synced.events == run.events:
        return None
    outcome = f"{synced.verdict.status} with a score of {synced.summary.score.total:g}"
    return f"{text.name} differs from the JSON log. Run {SYNC_SCRIPT} on it: the run would then be {outcome}."
