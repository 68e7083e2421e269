"""What an algorithm noted as it flew, which a practice episode's recording holds for the replay."""

import gzip
import json
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from icuas26_evaluation.common.codec import decode, encode
from icuas26_evaluation.common.files import MEGABYTE
from icuas26_evaluation.settings.parameter import MAX_COORDINATE
from icuas26_evaluation.sources.recording.scenery import gunzip

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

ATTACHMENT = "algorithm_notes.json.gz"
MOST_NAMES, MOST_CHARACTERS, MOST_POINTS = 100, 120, 100
_BUDGET = 2 * MEGABYTE
_BYTES_OF_NOTE, _BYTES_OF_POINT = 50, 20


@dataclass(frozen=True)
class AlgorithmNote:
    """It stands until the next one of its name."""

    time: float
    name: str
    text: str
    points: tuple[tuple[float, float, float], ...]


class NoteTaker:
    """Keeps the notes that change.

    The budget is spread over the time limit, so the end of a run, where it fails, has its share.
    While it is overdrawn, the latest note of each name waits.
    """

    def __init__(self, time_limit: float) -> None:
        self._time_limit, self._spent = time_limit, 0
        self._kept: list[AlgorithmNote] = []
        self._shown: dict[str, object] = {}
        self._waiting: dict[str, tuple[str, list[list[float]]]] = {}

    def add(self, name: str, text: object = "", points: "ArrayLike" = ()) -> None:
        """Long texts are cut, long paths are thinned, and points that are nowhere are left out."""
        path = np.array(points, float, ndmin=2)
        if path.size and path.shape[1:] != (3,):
            raise ValueError(f"a note's points need the shape (3,) or (n, 3), not {path.shape}")
        path = path.reshape(-1, 3)
        path = path[(np.abs(path) <= MAX_COORDINATE).all(axis=1)]
        path = path[:: -max(ceil(len(path) / MOST_POINTS), 1)][::-1]
        name = str(name)[:MOST_CHARACTERS]
        if name in self._shown or len(self._shown) < MOST_NAMES:
            self._shown.setdefault(name, None)
            self._waiting[name] = str(text)[:MOST_CHARACTERS], path.round(2).tolist()

    def keep(self, time: float, *, is_last: bool = False) -> None:
        """Call it after each step's notes."""
        if not is_last and self._spent > _BUDGET * (0.1 + 0.9 * time / self._time_limit):
            return
        for name, content in self._waiting.items():
            if content != self._shown[name]:
                text, points = self._shown[name] = content
                path = tuple((x, y, z) for x, y, z in points)
                self._kept.append(AlgorithmNote(round(time, 2), name, text, path))
                self._spent += _BYTES_OF_NOTE + len(json.dumps(name + text))
                self._spent += _BYTES_OF_POINT * len(path)
        self._waiting.clear()

    def attachments(self, time: float) -> dict[str, bytes]:
        """For the recording of a run that ends at `time`."""
        self.keep(time, is_last=True)
        packed = gzip.compress(json.dumps(encode(self._kept)).encode(), mtime=0)
        return {ATTACHMENT: packed} if self._kept else {}


def read_notes(packed: bytes | None) -> list[AlgorithmNote]:
    """In the order of time. Raises ValueError for what no `NoteTaker` wrote."""
    document = json.loads(gunzip(packed, 8 * _BUDGET)) if packed else []
    return decode(list[AlgorithmNote], document, "notes")
