"""The worlds, seeds and settings that a sweep covers. It is checked before anything heavy is imported."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.algorithms import split_name
from icuas26_evaluation.practice.settings import SIMULATOR_PARAMETERS, parse_settings
from icuas26_evaluation.settings.layers import RawSetting, from_assignments
from icuas26_evaluation.settings.schema import PARAMETERS

MOST_RUNS = 20_000
_NOT_SETTINGS = {
    "world": "give --world, once for each",
    "results_dir": "give --out",
    "team_name": "a run's team is its algorithm",
    "json_log": "the JSON logs are the results",
}


@dataclass(frozen=True)
class SweepGrid:
    """Each algorithm plays each world, with each seed and each combination of the swept values."""

    algorithms: Sequence[str]
    named_worlds: Sequence[str]
    arenas: range
    """The seeds of the generated ones."""
    seeds: range
    fixed: Sequence[RawSetting]
    swept: Sequence[Sequence[RawSetting]]
    """For each swept setting, its values."""

    def layers(self) -> Iterator[list[RawSetting]]:
        """The settings of each combination."""
        return ([*self.fixed, *values] for values in product(*self.swept))

    def check(self) -> None:
        """Raises InputError for what can be told without reading a world."""
        for algorithm in self.algorithms:
            split_name(algorithm)
        for given in (*self.fixed, *(values[0] for values in self.swept)):
            if given.name in _NOT_SETTINGS:
                raise InputError(f"{given.origin}: {given.name} cannot be set here: {_NOT_SETTINGS[given.name]}")
        taken = {given.name for given in self.fixed if given.origin == "--set"}
        for first, *_ in self.swept:
            if first.name in taken:
                raise InputError(f"--sweep: {first.name} is given twice; put all its values in one --sweep")
            taken.add(first.name)
        worlds = len(self.named_worlds) + len(self.arenas)
        runs = len(self.algorithms) * worlds * len(self.seeds) * prod(map(len, self.swept))
        if runs > MOST_RUNS:
            raise InputError(f"that is {runs:,} runs, and the limit of one sweep is {MOST_RUNS:,}; split it")
        for layers in self.layers():
            parse_settings(layers)


def usable(from_file: Sequence[RawSetting]) -> list[RawSetting]:
    """A referee's parameter file also says things that `bench` decides for itself."""
    return [given for given in from_file if given.name not in _NOT_SETTINGS]


def swept_values(assignment: str) -> list[RawSetting]:
    """The values of `--sweep KEY=A,B`. Semicolons may part them instead, as with decimal commas."""
    if "=" not in assignment:
        raise InputError(f"--sweep {assignment}: expected KEY=A,B")
    (given,) = from_assignments([assignment])
    parameter = (PARAMETERS | SIMULATOR_PARAMETERS).get(given.name)
    if parameter and parameter.kind in ("rectangle", "names"):
        raise InputError(f"--sweep: one value of {given.name} is a list; run bench once for each, with --set")
    text = str(given.raw).strip(" []()")
    values = [each.strip() for each in text.split(";" if ";" in text else ",") if each.strip()]
    if not values:
        raise InputError(f"--sweep {assignment}: has no value")
    return [RawSetting(given.name, value, "--sweep") for value in values]
