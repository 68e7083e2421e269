"""The settings that a user asks to judge files with."""

from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.settings.layers import DEFAULT, Given, from_file, parse
from icuas26_evaluation.settings.schema import PARAMETERS

DEFAULT_OUT = "results/judged"  # apart from the live logs: a what-if is no new run


@dataclass(frozen=True)
class Request:
    """A parameter file, the shell's variables and the arguments."""

    params_file: Path | None
    environ: dict[str, str]
    arguments: list[Given]

    def layers(self) -> list[Given]:
        """What the user asked for, without the shell's variables.

        A parameter file is usually a copy of ours with a line changed. Its untouched defaults are no request to rename
        the team or to undo the range that the run had from `_setup.sh`.
        """
        in_file = from_file(self.params_file) if self.params_file else []
        return [*(each for each in in_file if parse(each) != PARAMETERS[each.name].default), *self.arguments]

    def checked(self) -> "Request":
        """Refuse a bad setting once, before any file is judged with it, and settle where the logs go."""
        if "results_dir" in {each.name: parse(each) for each in self.layers()}:
            return self
        return replace(self, arguments=[Given("results_dir", DEFAULT_OUT, DEFAULT), *self.arguments])
