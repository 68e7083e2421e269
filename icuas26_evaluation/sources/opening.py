"""Which kind of source a path is."""

from pathlib import Path

from icuas26_evaluation.sources.bags import open_bag
from icuas26_evaluation.sources.bare import BareSource
from icuas26_evaluation.sources.recording.reader import is_recording
from icuas26_evaluation.sources.recording.source import RecordingSource
from icuas26_evaluation.sources.request import Request
from icuas26_evaluation.sources.source import Source
from icuas26_evaluation.sources.tables import PoseTable, is_table


def open_source(path: Path, request: Request) -> Source:
    """Raises InputError, which names the file and the cause, for one that cannot be judged."""
    if is_recording(path):
        return RecordingSource(path, request)
    return BareSource(path, request, PoseTable if is_table(path) else open_bag)
