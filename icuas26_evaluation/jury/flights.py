"""Which captures are one flight, from the links in the ledger alone.

Links are followed in order of trust: the jury's, the latest first; the machine's sure matches;
its doubtful ones. A link is passed over if it would join what the jury has separated. A capture
that matches two flights, like a bag that ran on from one team to the next, joins neither.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from icuas26_evaluation.jury.entries import Entered, Linked, Matched, Split
from icuas26_evaluation.jury.teams import teams_differ
from icuas26_evaluation.record.header import Header

_FROM_A_FILE = 2


def generation(header: Header) -> int:
    """0 for a live log and 2 for a bag's or a table's; one more for a judging of its recording.

    The lower it is, the better a log knows who flew and under which settings.
    """
    return (_FROM_A_FILE if header.flight_file else 0) + (1 if header.parent else 0)


@dataclass(eq=False)
class Flight:
    """One flight's captures."""

    shifts: dict[str, float]
    """By capture, what to add to its times to get the flight's."""
    doubts: list[Matched] = field(default_factory=list)
    """The doubtful matches of its captures that nothing has settled."""
    spans: tuple[str, ...] = ()
    """For a capture that holds several flights, a capture of two of them."""
    is_split: bool = False


class Flights:
    """The flights of a ledger."""

    def __init__(
        self,
        logs: Mapping[str, Sequence[Entered]],
        matches: Sequence[Matched],
        rulings: Sequence[Linked | Split],
    ) -> None:
        """`logs` are by capture, and `rulings` oldest first."""
        self._flights: dict[str, Flight] = {}
        self._apart: dict[str, set[str]] = defaultdict(set)
        for ruling in reversed(rulings):
            self._follow(ruling)
        self._find_spanning(logs, matches)
        for match in sorted(matches, key=lambda match: match.doubt is not None):
            self._follow_match(match)

    def of(self, capture: str) -> Flight:
        """A capture that has no link is a flight by itself."""
        return self._flights.setdefault(capture, Flight({capture: 0.0}))

    def _follow(self, ruling: Linked | Split) -> None:
        flight = self.of(ruling.capture)
        if isinstance(ruling, Split):
            flight.is_split = len(flight.shifts) == 1
        elif not ruling.one_flight:
            self._apart[ruling.capture].add(ruling.other)
            self._apart[ruling.other].add(ruling.capture)
        elif self._may_join(ruling):
            self._join(ruling)

    def _follow_match(self, match: Matched) -> None:
        if not self._may_join(match):
            return
        if match.one_flight:
            self._join(match)
        if match.doubt:
            for flight in {self.of(match.capture), self.of(match.other)}:
                flight.doubts.append(match)

    def _may_join(self, link: Linked | Matched) -> bool:
        flight, other = self.of(link.capture), self.of(link.other)
        if flight is other or flight.spans or other.spans or flight.is_split or other.is_split:
            return False
        return all(self._apart[capture].isdisjoint(other.shifts) for capture in flight.shifts)

    def _join(self, link: Linked | Matched) -> None:
        flight, other = self.of(link.capture), self.of(link.other)
        offset = flight.shifts[link.capture] + link.shift - other.shifts[link.other]
        for capture, shift in other.shifts.items():
            flight.shifts[capture] = shift + offset
            self._flights[capture] = flight
        flight.doubts += other.doubts

    def _find_spanning(
        self, logs: Mapping[str, Sequence[Entered]], matches: Sequence[Matched]
    ) -> None:
        """A referee hears one run, so only a file can span two flights of one team."""
        joins: dict[str, set[str]] = defaultdict(set)
        for match in matches:
            if match.one_flight and match.other not in self._apart[match.capture]:
                joins[match.capture].add(match.other)
                joins[match.other].add(match.capture)
        for capture, others in joins.items():
            flight, is_file = self.of(capture), logs[capture][0].generation >= _FROM_A_FILE
            if len(flight.shifts) > 1 or flight.is_split:
                continue  # the jury has placed it
            whole = sorted(other for other in others if not self.of(other).is_split)
            for one, other in combinations(whole, 2):
                are_two = other not in joins[one] and self.of(one) is not self.of(other)
                if are_two and (is_file or teams_differ(logs[one][0].team, logs[other][0].team)):
                    flight.spans = one, other
