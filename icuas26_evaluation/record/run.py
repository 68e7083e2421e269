"""One judged run: what every command and every way of judging yields."""

from collections.abc import Iterable
from dataclasses import dataclass

from icuas26_evaluation.record.breaches import find_breaches
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.evidence import Change
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.summary import Summary, summarise
from icuas26_evaluation.record.tally import Tally
from icuas26_evaluation.record.verdict import Verdict, verdict


@dataclass(frozen=True)
class Ruling:
    """One difference that a person made to the machine's log."""

    action: Change
    timestamp: float
    line: str
    original: Event | None
    """The machine's call; None for one that was added."""
    event: Event | None
    """What stands now; None for a call that was struck."""


@dataclass(frozen=True)
class Run:
    """A judged run. Get one from `judge` or `load_run`."""

    header: Header
    events: tuple[Event, ...]
    summary: Summary
    verdict: Verdict
    rulings: tuple[Ruling, ...] = ()
    whole: bool = True
    """False when the log was cut short, and these are its first events."""


def conclude(
    header: Header, events: Iterable[Event], measured: Measured, rulings: Iterable[Ruling] = (), *, whole: bool = True
) -> Run:
    """The summary and the verdict are always worked out from the events, never taken on trust."""
    events = tuple(events)
    tally = Tally(events)
    breaches = find_breaches(header, tally, measured)
    summary = summarise(header, tally, measured, len(breaches.touches) + len(breaches.violations))
    return Run(header, events, summary, verdict(header, tally, summary, breaches), tuple(rulings), whole)
