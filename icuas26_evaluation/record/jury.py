"""What people have ruled on a flight: corrections of single calls, and decisions on the run.

A log holds a copy of these. The ledger of its results folder holds the originals.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timezone

from icuas26_evaluation.common.codec import MalformedError, StrEnum
from icuas26_evaluation.record.breaches import Reason
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.evidence import Change
from icuas26_evaluation.record.header import SettingValues

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"
"""When a ruling was made, in UTC. Such texts sort as their times do."""


def time_now() -> str:
    """In `TIME_FORMAT`."""
    return datetime.now(timezone.utc).strftime(TIME_FORMAT)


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
    id: str = ""
    """When it was made, and a number. It is the same in every log of the flight."""


@dataclass(frozen=True)
class InactiveCorrection:
    """A correction that is on record but not in force."""

    ruling: Ruling
    why: str
    """In words for one that has lapsed; for one that was undone, when."""


class Outcome(StrEnum):
    """What the jury can make of a run."""

    VALID = "valid"
    VOID = "void"
    ANNUL = "annul"
    """It does not count, through no fault of the team's."""


@dataclass(frozen=True)
class Withdrawal:
    """When and why a decision was taken back."""

    made_at: str
    reason: str


@dataclass(frozen=True)
class Decision:
    """One ruling on the whole run, or on a team, made with `icuas26-eval rule`."""

    made_at: str
    reason: str
    outcome: Outcome | None = None
    overrules: tuple[str, ...] = ()
    """The voiding calls that the jury had before it when it upheld the run."""
    deduction: float = 0.0
    team: str | None = None
    adopts: SettingValues | None = None
    """The conditions under which the flight counts, whatever it was flown with."""
    withdrawal: Withdrawal | None = None
    judging: str | None = None
    """The id of the judging whose conditions were adopted."""
    admits: bool = False
    """Whether the run counts although it is outside the plan."""

    def __post_init__(self) -> None:
        try:
            datetime.strptime(self.made_at, TIME_FORMAT)
        except ValueError:
            raise MalformedError(f": {self.made_at!r:.40} is no time") from None
        if self.deduction < 0:
            raise MalformedError(": a deduction cannot be negative")

    @property
    def text(self) -> str:
        """What was ruled on a run, in words."""
        status = "annulled" if self.outcome is Outcome.ANNUL else self.outcome
        points = "point is" if self.deduction == 1 else "points are"
        clauses = {
            f"the run is {status}": self.outcome,
            f"{self.deduction:g} {points} deducted": self.deduction,
            f"the team is {self.team}": self.team,
            "the flight counts under the adopted settings": self.adopts,
            "the run is admitted outside the plan": self.admits,
        }
        return "; ".join(clause for clause, applies in clauses.items() if applies)

    def overlooks(self, reasons: Iterable[Reason]) -> list[str]:
        """The voiding calls that an upheld run has gained since. The jury did not mean those."""
        if self.outcome is not Outcome.VALID:
            return []
        return list(Counter(reason.message for reason in reasons) - Counter(self.overrules))


@dataclass(frozen=True)
class Jury:
    """What the ledger says of a flight, but for the corrections in force: `Run.rulings`."""

    decisions: tuple[Decision, ...] = ()
    """Oldest first, with those that were withdrawn."""
    lapsed: tuple[InactiveCorrection, ...] = ()
    """Corrections that do not fit this judging of the flight."""
    withdrawn: tuple[InactiveCorrection, ...] = ()
    """Corrections that were undone."""
    flown_by: str | None = None
    """The flight's team, where this log was judged under another name."""
    flown_with: SettingValues | None = None
    """The flight's conditions, where this log cannot tell by itself whether it is a what-if."""

    @property
    def standing(self) -> list[Decision]:
        """The decisions that were not withdrawn, the latest first."""
        return [decision for decision in reversed(self.decisions) if not decision.withdrawal]

    @property
    def on_status(self) -> Decision | None:
        """The latest decision that upholds, voids or annuls the run."""
        return next((decision for decision in self.standing if decision.outcome), None)

    @property
    def deduction(self) -> float:
        """The points that are deducted, in all."""
        return sum((decision.deduction for decision in self.standing), 0.0)

    @property
    def team(self) -> str | None:
        """The team's corrected name."""
        return next((decision.team for decision in self.standing if decision.team), None)

    @property
    def adoption(self) -> Decision | None:
        """The latest decision on which judging counts."""
        return next((decision for decision in self.standing if decision.adopts), None)


NO_JURY = Jury()
