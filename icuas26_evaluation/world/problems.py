"""What can be wrong with a world's files, and whether that is an error or a note."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import basename

from icuas26_evaluation.common.errors import InputError


class WorldFileError(InputError):
    """A fault in one file. A note on it leaves out the file's folder and the remedy."""

    def __init__(self, path: str, cause: str, remedy: str = "") -> None:
        super().__init__(path, cause, remedy)
        self.path, self.cause, self.remedy = path, cause, remedy

    def __str__(self) -> str:
        return "; ".join(filter(None, [f"{self.path}: {self.cause}", self.remedy]))


@dataclass
class LoadProblems:
    """Collects notes for the user, and refuses files that would be judged wrongly.

    A recording's files can no longer be mended and it must still open, so all its problems are
    only notes.
    """

    recorded: bool = False
    has_map: bool = False
    judged_by_map: bool = False
    """Whether the user asked for collisions to be judged by the map, without the mesh."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Tell the user of something that loading did or left out."""
        if text not in self.notes:
            self.notes.append(text)

    def input_mistake(self, path: str, cause: str) -> None:
        """Something in a file is not what its author can have meant."""
        if not self.recorded:
            raise WorldFileError(path, cause)
        self.note(f"{basename(path)}: {cause}")

    def unusable_obstacle(self, error: WorldFileError) -> None:
        """Leaving it out would clear real crashes into it, so the user must have asked for that."""
        if self.recorded or (self.has_map and self.judged_by_map):
            fault = f"{basename(error.path)}: {error.cause}"
            self.note(f"An obstacle was left out, unless the map has it. {fault}.")
        elif self.has_map:
            raise InputError(f"{error}, or set collision_geometry: octomap to judge by the map")
        else:
            raise error


def closest_word(word: str, known: Iterable[str], cutoff: float) -> str | None:
    """The known word of which this one may be a misspelling."""
    return next(iter(difflib.get_close_matches(word[:60].lower(), known, 1, cutoff)), None)
