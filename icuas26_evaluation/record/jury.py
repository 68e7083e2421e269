"""What people have ruled on a flight: corrections of single calls, and decisions on the whole run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from icuas26_evaluation.common.codec import MalformedError, StrEnum
from icuas26_evaluation.record.breaches import Reason
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.evidence import Change

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"
"""When a ruling was made, in UTC. Such texts sort as their times do."""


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
    """When it was made, and a number. Every log that it is carried to keeps it. Empty in format 1."""

    @property
    def identity(self) -> str:
        """The same in every log of the flight. A later ruling's sorts after an earlier one's."""
        return self.id or f"- {self.line}"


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
    """One ruling on the whole run, made with `icuas26-eval rule`."""

    made_at: str
    reason: str
    outcome: Outcome | None = None
    overrules: tuple[str, ...] = ()
    """The voiding calls that the jury had before it when it upheld the run."""
    deduction: float = 0.0
    team: str | None = None
    adopts: dict[str, object] | None = None
    """The conditions under which the flight counts, whatever it was flown with."""
    withdrawal: Withdrawal | None = None

    def __post_init__(self) -> None:
        try:
            datetime.strptime(self.made_at, TIME_FORMAT)
        except ValueError:
            raise MalformedError(f": {self.made_at!r:.40} is no time") from None
        if self.deduction < 0:
            raise MalformedError(": a deduction cannot be negative")

    @property
    def text(self) -> str:
        """What was ruled, in words."""
        outcomes = {Outcome.VALID: "the run is valid", Outcome.VOID: "the run is void"}
        parts = [
            self.outcome and outcomes.get(self.outcome, "the run is annulled"),
            self.deduction and f"{self.deduction:g} point{'s are' if self.deduction != 1 else ' is'} deducted",
            self.team and f"the team is {self.team}",
            self.adopts and "the flight counts under the adopted settings",
        ]
        return "; ".join(str(part) for part in parts if part)

    def overlooks(self, reasons: Iterable[Reason]) -> list[str]:
        """The voiding calls that an upheld run has gained since. The jury cannot have meant those."""
        if self.outcome is not Outcome.VALID:
            return []
        return list(Counter(each.message for each in reasons) - Counter(self.overrules))


@dataclass(frozen=True)
class Jury:
    """All that people ruled, but for the corrections in force, which are `Run.rulings`."""

    decisions: tuple[Decision, ...] = ()
    """Oldest first, with those that were withdrawn."""
    lapsed: tuple[InactiveCorrection, ...] = ()
    """Corrections that do not fit this judging of the flight."""
    withdrawn: tuple[InactiveCorrection, ...] = ()
    """Corrections that were undone. They are kept so that no other log of the flight brings them back."""

    @property
    def standing(self) -> list[Decision]:
        """The decisions that were not withdrawn, the latest first."""
        return [each for each in reversed(self.decisions) if not each.withdrawal]

    @property
    def on_status(self) -> Decision | None:
        """The latest decision that upholds, voids or annuls the run."""
        return next((each for each in self.standing if each.outcome), None)

    @property
    def deduction(self) -> float:
        """The points that are deducted, in all."""
        return sum((each.deduction for each in self.standing), 0.0)

    @property
    def team(self) -> str | None:
        """The team's corrected name."""
        return next((each.team for each in self.standing if each.team), None)

    @property
    def adopted(self) -> dict[str, object] | None:
        """The conditions that were adopted last."""
        return next((each.adopts for each in self.standing if each.adopts), None)


NO_JURY = Jury()
