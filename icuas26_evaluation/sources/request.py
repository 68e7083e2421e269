"""The settings that a user asks to judge files with."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.settings.layers import DEFAULT, RawSetting, from_file, parse
from icuas26_evaluation.settings.schema import PARAMETERS

DEFAULT_OUT = "results/judged"  # apart from the live logs: a what-if is no new run
_SUFFIXES = re.compile(r"(?<=.)\.(csv|tsv|txt|dat|db3|mcap)(\.zstd)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """A parameter file, the shell's variables and the arguments."""

    params_file: Path | None
    environ: dict[str, str]
    arguments: list[RawSetting]
    stand_in_team: str = ""
    """The team of a bag or a table, unless the user names one."""

    def layers(self) -> list[RawSetting]:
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
        return replace(self, arguments=[RawSetting("results_dir", DEFAULT_OUT, DEFAULT), *self.arguments])

    def for_each(self, paths: Sequence[Path]) -> list["Request"]:
        """Files that are judged together stand for a team each, named by as much of the path as tells them apart."""
        if len(paths) == 1:
            return [self]
        whole = [_name_parts(path) for path in paths]
        twins = Counter(map(_without_suffix, set(whole)))  # such as run.csv and run.mcap
        parts = [each if twins[_without_suffix(each)] > 1 else _without_suffix(each) for each in whole]
        shared = Counter(each[-length:] for each in set(parts) for length in range(1, len(each) + 1))
        names = []
        for each in parts:
            endings = (each[-length:] for length in range(1, len(each)))
            names.append("/".join(next((ending for ending in endings if shared[ending] == 1), each)))
        return [replace(self, stand_in_team=name) for name in names]


def _name_parts(path: Path) -> tuple[str, ...]:
    whole = Path(os.path.normpath(path.absolute()))
    if whole.name.lower() == "metadata.yaml":
        whole = whole.parent
    return whole.parts[1:] or ("",)


def _without_suffix(parts: tuple[str, ...]) -> tuple[str, ...]:
    return (*parts[:-1], _SUFFIXES.sub("", parts[-1]))
