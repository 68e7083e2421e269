"""The file that stands for a run from the moment it is planned, so that one without a log is not forgotten."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from icuas26_evaluation.common.codec import StrEnum, decode, encode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text, write_own_file
from icuas26_evaluation.record.header import Header

TICKET = "run.ticket"
_OPENING = '{\n "state": '


class State(StrEnum):
    """How far a planned run got."""

    PLAYED = "played"
    LOST = "lost"
    """The algorithm raised, hung or ended its process."""
    NOT_PLAYED = "not_played"
    """The sweep stopped first, or the world or the settings were refused."""


@dataclass(frozen=True)
class Ticket:
    """One planned run."""

    state: State
    why: str
    version: str
    """Of the algorithm's source."""
    header: Header
    """What the log's will be, as far as that is known beforehand."""
    files: tuple[str, ...] = ()
    """What `bench` wrote into the folder. Unless the state is `played`, a log among them is outdated."""
    data: dict[str, str] = field(default_factory=dict)
    """The digest of each file that the algorithm read."""

    @property
    def log(self) -> str | None:
        """The JSON log's name."""
        return next((name for name in self.files if name.endswith(".json") and self.state is State.PLAYED), None)


def write_ticket(folder: Path, ticket: Ticket) -> None:
    """In one step, so that a kill leaves the old ticket or the new."""
    write_own_file(folder / TICKET, f"{json.dumps(encode(ticket), indent=1)}\n".encode(), _OPENING.encode())


def read_ticket(folder: Path) -> Ticket:
    """Raises InputError if it is absent or damaged."""
    try:
        return decode(Ticket, json.loads(read_text(folder / TICKET, 16 * MEGABYTE)), "ticket")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder / TICKET}: is damaged: {error}") from error
