"""The lines of a ledger. Each states one fact, and none is ever changed.

A *capture* is what one referee heard, or one bag or table: see `Header.capture`. A *flight* is
the captures that are linked to each other. Rulings name a capture, and hold for its flight.
"""

from dataclasses import dataclass
from typing import TypeAlias

from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.record.header import SettingValues
from icuas26_evaluation.record.jury import Decision, Ruling, Withdrawal

TEAMS = "teams"
"""Stands in place of a capture in the rulings on whole teams."""


@dataclass(frozen=True)
class Opened:
    """The first line."""

    format: int
    secret: str
    """The names of the teams' published folders are made from it."""
    made_from: str | None = None
    """The results folder whose recording was judged first here, as a relative path."""


@dataclass(frozen=True)
class Included:
    """A results folder that was inside this one before it had a ledger. Its rulings hold here."""

    folder: str


@dataclass(frozen=True)
class Entered:
    """A log that was written or found here, with what is needed of it while it is not open."""

    path: str
    """From the results folder."""
    capture: str
    judging: str
    flight: str | None
    team: str
    conditions: SettingValues | None
    """None for a log that knows that it is a what-if."""
    generation: int
    """See `flights.generation`."""
    arrived: bool
    """Whether it was put here later, as opposed to being judged here."""
    void: bool
    """By the machine's own verdict."""
    calls: str
    """A digest of the machine's calls and of how much it covers. No ruling changes it."""
    digests: tuple[int, ...]
    """Of its trace's poses."""
    poses_suffice: bool
    """Whether every other capture of its flight must share poses with it."""
    is_matched: bool = False
    """False while a log that it could match is missing, so that matching is tried again."""


class Doubt(StrEnum):
    """Why the machine cannot tell whether two captures are one flight."""

    REPLAY = "replay"
    """They share what no two real flights can, yet differ in team, time or calls."""
    SAME_ID = "same_id"
    """They have one id, but neither their poses nor their times and teams agree."""
    RESTART = "restart"
    """One was killed or stops in mid-flight, and the other begins soon after."""


@dataclass(frozen=True)
class Matched:
    """The machine's answer on two captures. Most pairs have nothing in common, and no line."""

    capture: str
    other: str
    one_flight: bool
    """Where there is a doubt, what holds until the jury settles it."""
    shift: float
    """What to add to a time in `other` to get that moment in `capture`."""
    doubt: Doubt | None = None


@dataclass(frozen=True)
class Linked:
    """The jury's word on whether two captures are one flight."""

    capture: str
    other: str
    one_flight: bool
    shift: float
    id: str
    """When it was given."""
    reason: str


@dataclass(frozen=True)
class Split:
    """The jury's word that a capture holds several flights. Its parts count in its place."""

    capture: str
    id: str
    reason: str


@dataclass(frozen=True)
class Decided:
    """A decision on a run or on a team."""

    capture: str
    decision: Decision
    without_log: bool = False
    """Whether the jury knew that there was no log to rule on."""

    @property
    def id(self) -> str:
        """When it was made."""
        return self.decision.made_at


@dataclass(frozen=True)
class Corrected:
    """A hand correction, on the clock of the log in which it was typed."""

    capture: str
    ruling: Ruling
    seconds: float
    """How much that log covers."""
    repeats: bool
    """Whether it was added beside a like call, and so on purpose."""

    @property
    def id(self) -> str:
        """When it was made, and a number."""
        return self.ruling.id


@dataclass(frozen=True)
class Withdrawn:
    """The taking back of the decision or the correction with the id `of`."""

    capture: str
    of: str
    withdrawal: Withdrawal

    @property
    def id(self) -> str:
        """One ruling is withdrawn once."""
        return f"not {self.of}"


JuryEntry: TypeAlias = Decided | Corrected | Withdrawn | Linked | Split


@dataclass(frozen=True)
class Offered:
    """Rulings that were made elsewhere and came with a file. They wait for the jury."""

    path: str
    rulings: tuple[JuryEntry, ...]


@dataclass(frozen=True)
class Answered:
    """The jury's answer to offered rulings. Those that it accepts follow as lines of their own."""

    ids: tuple[str, ...]
    accepted: bool
    made_at: str
    reason: str


@dataclass(frozen=True)
class Interrupted:
    """Says that the line before it was cut short by a crash, and is not damage."""


LedgerEntry: TypeAlias = (
    JuryEntry | Opened | Included | Entered | Matched | Offered | Answered | Interrupted
)
