"""One edge evaluator for each caller, all fed from one journal, so that none disturbs another.

Samples are numbered as they enter the journal. A named caller sends the number of the first one
that it has not had, its cursor. If that is not where its session stands, it gets a fresh session.

A caller that has stalled gets what it missed one tick at a time, as it would have without the
stall. Only a time at which the evaluator was listening can end such a tick, so a stall of the
evaluator itself stays a gap.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.evaluator import EdgeEvaluator, Geometry
from icuas26_evaluation.edges.samples import Batch, Column, Sample, sample_array
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.settings import Settings

_JOURNAL_SECONDS = 120.0
_JOURNAL_SAMPLES = 200_000
_NEWCOMER_SECONDS = 1.0
_MOST_SESSIONS = 64
SHORTEST_BACKLOG_TICK = 0.2
"""Seconds. Shorter ones could take longer to judge than they last."""


@dataclass
class _Session:
    evaluator: EdgeEvaluator
    cursor: int
    time: float = 0.0
    """When its last batch was closed."""


class Sessions:
    def __init__(self, geometry: Geometry, settings: Settings, first_cursor: int) -> None:
        """Evaluator nodes start far apart, so that none takes another's cursor for its own."""
        self.cursor = self._first_cursor = first_cursor
        """The number that the next sample gets."""
        self._geometry = geometry
        self._settings = settings
        self._journal: deque[Sample] = deque(maxlen=_JOURNAL_SAMPLES)
        self._polls: deque[tuple[float, int]] = deque(maxlen=_JOURNAL_SAMPLES)
        """When the evaluator listened, and the cursor after that."""
        self._tick = max(1 / settings.eval_rate, SHORTEST_BACKLOG_TICK)
        self._named: dict[str, _Session] = {}
        self._anonymous = _Session(EdgeEvaluator(geometry, settings), self.cursor)

    def hear(self, samples: list[Sample], time: float) -> None:
        """These are all that have arrived by this time."""
        self._journal.extend(samples)
        self.cursor += len(samples)
        self._polls.append((time, self.cursor))

    def cursor_of(self, name: str) -> int:
        """Where a session that was just answered stands."""
        return self._named.get(name, self._anonymous).cursor

    def keep_up(self, time: float) -> None:
        """Bring the anonymous callers' state up to date, and forget old samples."""
        self._anonymous.evaluator.absorb(self._next_batch(self._anonymous, time, fresh=False))
        while self._journal and time - self._journal[0][Column.ARRIVAL] > _JOURNAL_SECONDS:
            self._journal.popleft()
        while self._polls and time - self._polls[0][0] > _JOURNAL_SECONDS:
            self._polls.popleft()

    def answer(
        self, time: float, extra: Sequence[Point], name: str, cursor: int, known: Sequence[Point]
    ) -> Snapshot:
        if not name:
            batch = self._next_batch(self._anonymous, time, fresh=False)
            return self._anonymous.evaluator.step(batch, extra)
        session = self._named.pop(name, None)
        in_journal = self.cursor - cursor <= len(self._journal)
        fresh = session is None or cursor != session.cursor or not in_journal
        if session is None or fresh:
            if not self._first_cursor <= cursor <= self.cursor:
                cursor = self._newcomer_cursor(time)
            session = _Session(EdgeEvaluator(self._geometry, self._settings, known), cursor)
        self._named[name] = session
        if len(self._named) > _MOST_SESSIONS:
            del self._named[next(iter(self._named))]
        return session.evaluator.step(self._next_batch(session, time, fresh=fresh), extra)

    def _newcomer_cursor(self, time: float) -> int:
        """A new referee gets only the last moments, and so nothing of an earlier run."""
        ages = (time - sample[Column.ARRIVAL] for sample in reversed(self._journal))
        return self.cursor - sum(1 for _ in takewhile(lambda age: age <= _NEWCOMER_SECONDS, ages))

    def _next_batch(self, session: _Session, time: float, *, fresh: bool) -> Batch:
        end = self.cursor
        if time - session.time > 2 * self._tick and not fresh and session is not self._anonymous:
            poll = bisect_left(self._polls, (session.time + self._tick, 0))
            time, end = self._polls[poll] if poll < len(self._polls) else (time, end)
        skipped, owed = self.cursor - end, self.cursor - session.cursor
        newest_first = list(islice(reversed(self._journal), skipped, owed))
        session.cursor, session.time = end, time
        return Batch(time, sample_array(newest_first[::-1]), fresh)
