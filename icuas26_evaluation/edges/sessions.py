"""One edge evaluator per caller, all fed from one journal, so that no caller can disturb another."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.evaluator import EdgeEvaluator, Geometry
from icuas26_evaluation.edges.samples import Batch, Sample, sample_array
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.settings import Settings

_JOURNAL_SECONDS = 120.0
_JOURNAL_SAMPLES = 200_000
_NEWCOMER_SECONDS = 1.0
_MOST_SESSIONS = 64


@dataclass
class _Session:
    evaluator: EdgeEvaluator
    cursor: int


class Sessions:
    def __init__(self, geometry: Geometry, settings: Settings, first_cursor: int) -> None:
        """Evaluators count their samples from far apart, so that none mistakes another's cursor for its own."""
        self.cursor = self._first_cursor = first_cursor
        """The number that the next sample gets."""
        self._geometry = geometry
        self._settings = settings
        self._journal: deque[Sample] = deque(maxlen=_JOURNAL_SAMPLES)
        self._named: dict[str, _Session] = {}
        self._anonymous = _Session(EdgeEvaluator(geometry, settings), self.cursor)

    def hear(self, samples: list[Sample]) -> None:
        self._journal.extend(samples)
        self.cursor += len(samples)

    def keep_up(self, time: float) -> None:
        """Bring the anonymous callers' state up to date, and forget old samples."""
        self._anonymous.evaluator.absorb(self._next_batch(self._anonymous, time, fresh=False))
        while self._journal and time - self._journal[0][0] > _JOURNAL_SECONDS:
            self._journal.popleft()

    def answer(self, time: float, extra: Sequence[Point], name: str, cursor: int, known: Sequence[Point]) -> Snapshot:
        if not name:
            return self._anonymous.evaluator.step(self._next_batch(self._anonymous, time, fresh=False), extra)
        session = self._named.pop(name, None)
        fresh = session is None or cursor != session.cursor or self.cursor - cursor > len(self._journal)
        if session is None or fresh:
            if not self._first_cursor <= cursor <= self.cursor:
                recent = takewhile(lambda sample: time - sample[0] <= _NEWCOMER_SECONDS, reversed(self._journal))
                cursor = self.cursor - sum(1 for _ in recent)
            session = _Session(EdgeEvaluator(self._geometry, self._settings, known), cursor)
        self._named[name] = session
        if len(self._named) > _MOST_SESSIONS:
            del self._named[next(iter(self._named))]
        return session.evaluator.step(self._next_batch(session, time, fresh=fresh), extra)

    def _next_batch(self, session: _Session, time: float, *, fresh: bool) -> Batch:
        newest_first = list(islice(reversed(self._journal), self.cursor - session.cursor))
        session.cursor = self.cursor
        return Batch(time, sample_array(newest_first[::-1]), fresh)
