"""The worlds, seeds and settings that a sweep covers. It imports nothing heavy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from math import prod

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.algorithms import split_name
from icuas26_evaluation.practice.parameters import PREFIX
from icuas26_evaluation.practice.settings import ALL_PARAMETERS, parse_settings
from icuas26_evaluation.settings.layers import RawSetting, from_assignments

MOST_RUNS = 20_000
_SET_BY_BENCH = {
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
    suite: str | None
    arena_seeds: range
    """Of the suite's scenarios, or without one, of generated arenas."""
    seeds: range
    """In a suite they count from the scenario's own, so that no two scenarios share their luck."""
    defaults: Sequence[RawSetting]
    """From a referee's parameter file. Those that `bench` decides for itself are ignored."""
    fixed: Sequence[RawSetting]
    """Here and in `swept`, the name of an algorithm's parameter begins with `PREFIX`."""
    swept: Sequence[Sequence[RawSetting]]
    """For each swept setting, its values."""

    def combinations(self) -> Iterator[list[RawSetting]]:
        """The settings of each combination. The last value for a name wins."""
        defaults = [setting for setting in self.defaults if setting.name not in _SET_BY_BENCH]
        return ([*defaults, *values] for values in self._product(of_parameters=False))

    def parameter_combinations(self) -> list[list[RawSetting]]:
        """Likewise for the algorithms' parameters, under their own names."""
        return [
            [replace(setting, name=setting.name.removeprefix(PREFIX)) for setting in values]
            for values in self._product(of_parameters=True)
        ]

    def _product(self, *, of_parameters: bool) -> Iterator[tuple[RawSetting, ...]]:
        axes = (*([setting] for setting in self.fixed), *self.swept)
        return product(*(axis for axis in axes if axis[0].name.startswith(PREFIX) == of_parameters))

    def check(self) -> None:
        """Raises InputError for what can be told without reading a world."""
        for algorithm in self.algorithms:
            split_name(algorithm)
        for setting in chain(self.fixed, *self.swept):
            if advice := _SET_BY_BENCH.get(setting.name):
                raise InputError(f"{setting.origin}: {setting.name} cannot be set here: {advice}")
        names = [setting.name for setting in self.fixed]
        for name in (values[0].name for values in self.swept):
            if name in names:
                raise InputError(
                    f"--sweep: {name} is given twice; put all its values in one --sweep"
                )
            names.append(name)
        worlds = len(self.named_worlds) + len(self.arena_seeds)
        runs = len(self.algorithms) * worlds * len(self.seeds) * prod(map(len, self.swept))
        if runs > MOST_RUNS:
            raise InputError(
                f"that is {runs:,} runs, and the limit of one sweep is {MOST_RUNS:,}; split it"
            )
        for settings in self.combinations():
            parse_settings(settings)


def given_value(assignment: str, option: str) -> RawSetting:
    """`KEY=VALUE`. Unlike a setting's name, a parameter's keeps its letter case."""
    name, equals, value = assignment.partition("=")
    if not equals:
        expected = "KEY=A,B" if option == "--sweep" else "KEY=VALUE"
        raise InputError(f"{option} {assignment}: expected {expected}")
    if option == "--param" or name.strip().startswith(PREFIX):
        return RawSetting(PREFIX + name.strip().removeprefix(PREFIX), value, option)
    return from_assignments([assignment])[0]


def swept_values(assignment: str) -> list[RawSetting]:
    """The values of `--sweep KEY=A,B`. Semicolons may part them instead, as with decimal commas."""
    setting = given_value(assignment, "--sweep")
    parameter = ALL_PARAMETERS.get(setting.name)
    if parameter and parameter.kind in ("rectangle", "names"):
        raise InputError(
            f"--sweep: one value of {setting.name} is a list; run bench once for each, with --set"
        )
    text = str(setting.raw).strip(" []()")
    values = [value.strip() for value in text.split(";" if ";" in text else ",") if value.strip()]
    if not values:
        raise InputError(f"--sweep {assignment}: has no value")
    return [RawSetting(setting.name, value, "--sweep") for value in values]
