"""How a user asks for files to be judged."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.layers import DEFAULT, RawSetting, from_file, parse
from icuas26_evaluation.settings.schema import PARAMETERS

if TYPE_CHECKING:
    from icuas26_evaluation.common.arrays import Bools, Floats

DEFAULT_OUT = "results/judged"  # apart from the live logs: a what-if is no new run

Window: TypeAlias = tuple[float, float]
"""From and until which second of a file, counted from its first message."""


@dataclass(frozen=True)
class Request:
    """A parameter file, the shell's variables and the arguments."""

    params_file: Path | None
    environ: dict[str, str]
    arguments: list[RawSetting]
    stand_in_team: str = ""
    """The team of a bag or a table, unless the user names one."""
    window: Window | None = None
    """The part of a bag or a table to judge, as if the file held nothing else."""

    def layers(self) -> list[RawSetting]:
        """What the user asked for, without the shell's variables.

        A parameter file is usually a copy of ours with a line changed. Its untouched defaults are
        no request to rename the team, or to undo the range that the run had from `_setup.sh`.
        """
        in_file = from_file(self.params_file) if self.params_file else []
        edited = [given for given in in_file if parse(given) != PARAMETERS[given.name].default]
        return [*edited, *self.arguments]

    def checked(self) -> "Request":
        """Refuse a bad setting once, before any file is judged, and settle where the logs go."""
        values = {given.name: parse(given) for given in self.layers()}
        if "results_dir" in values:
            return self
        default_out = RawSetting("results_dir", DEFAULT_OUT, DEFAULT)
        return replace(self, arguments=[default_out, *self.arguments])


def in_window(seconds: "Floats", window: Window) -> "Bools":
    """The start is inside and the end is not, so that adjacent windows share no message."""
    start, end = window
    return (start <= seconds) & (seconds < end)


def empty_window_error(path: Path, window: Window, duration: float) -> InputError:
    start, end = window
    return InputError(
        f"{path}: holds nothing from {start:g} s to {end:g} s of its {duration:.1f} s"
    )
