"""What loading a world has to tell the user."""

import difflib
from collections.abc import Iterable

from icuas26_evaluation.common.errors import InputError


class Remarks:
    """Collects notes, and refuses slips of the hand.

    A recording's files can no longer be mended and it must still open, so there a slip is only a note.
    """

    def __init__(self, *, recorded: bool) -> None:
        self.notes: list[str] = []
        self._recorded = recorded

    def note(self, text: str) -> None:
        """Tell the user of something that loading did or left out."""
        if text not in self.notes:
            self.notes.append(text)

    def slip(self, path: str, cause: str) -> None:
        """Something in a file is not what its author can have meant."""
        if not self._recorded:
            raise InputError(f"{path}: {cause}")
        self.note(f"{path.rpartition('/')[2]}: {cause}")


def resembled(word: str, known: Iterable[str], likeness: float) -> str | None:
    """The known word of which this one may be a misspelling."""
    return next(iter(difflib.get_close_matches(word[:60].lower(), known, n=1, cutoff=likeness)), None)
