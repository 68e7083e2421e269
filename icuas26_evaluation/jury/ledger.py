"""What a ledger's entries add up to. It touches no file."""

from collections import defaultdict
from collections.abc import Iterable

from icuas26_evaluation.jury.entries import (
    Answered,
    Entered,
    Included,
    JuryEntry,
    LedgerEntry,
    Linked,
    Matched,
    Offered,
    Opened,
    Split,
)
from icuas26_evaluation.jury.flights import Flight, Flights


class Ledger:
    """The entries, indexed."""

    def __init__(self, entries: Iterable[LedgerEntry] = ()) -> None:
        self.opened: Opened | None = None
        self.included: list[str] = []
        self.logs: dict[str, list[Entered]] = defaultdict(list)
        """By capture, in the order of their entering."""
        self.at_path: dict[str, Entered] = {}
        self.matches: dict[frozenset[str], Matched] = {}
        self.rulings: dict[str, dict[str, JuryEntry]] = defaultdict(dict)
        """By capture, and then by id."""
        self.offers: list[Offered] = []
        self.settled: set[str] = set()
        """The ids of the rulings that are in the ledger, or that the jury has turned down."""
        self._order: dict[str, int] = {}
        self._links: list[Linked | Split] = []
        self._flights: Flights | None = None
        for entry in entries:
            self.add(entry)

    def add(self, entry: LedgerEntry) -> None:
        if isinstance(entry, Opened):
            self.opened = self.opened or entry
        elif isinstance(entry, Included):
            self.included.append(entry.folder)
        elif isinstance(entry, Entered):
            self.logs[entry.capture].append(entry)
            self.at_path[entry.path] = entry
            self._order.setdefault(entry.judging, len(self._order))
        elif isinstance(entry, Matched):
            self.matches[frozenset((entry.capture, entry.other))] = entry
            self._flights = None
        elif isinstance(entry, Offered):
            self.offers.append(entry)
        elif isinstance(entry, Answered):
            self.settled.update(entry.ids)
        elif isinstance(entry, JuryEntry):
            self.rulings[entry.capture][entry.id] = entry
            self.settled.add(entry.id)
        if isinstance(entry, Linked | Split):
            self._links.append(entry)
            self._flights = None

    def flight_of(self, capture: str) -> Flight:
        if self._flights is None:
            self._flights = Flights(self.logs, list(self.matches.values()), self._links)
        return self._flights.of(capture)

    def logs_of(self, flight: Flight) -> list[Entered]:
        """First the one that says who flew under which conditions: the earliest that was live."""
        logs = [log for capture in flight.shifts for log in self.logs[capture]]
        return sorted(logs, key=lambda log: (log.generation, self._order[log.judging]))

    def rulings_on(self, flight: Flight) -> list[JuryEntry]:
        """Each once, oldest first."""
        found = {
            ruling.id: ruling
            for capture in sorted(flight.shifts)
            for ruling in self.rulings[capture].values()
        }
        return [found[key] for key in sorted(found)]
