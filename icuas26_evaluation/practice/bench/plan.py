"""The runs of a sweep, each with a folder whose path follows from what it plays."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.batch.digests import digest_of
from icuas26_evaluation.practice.bench.grid import SweepGrid
from icuas26_evaluation.practice.bench.user_code import AlgorithmCode
from icuas26_evaluation.practice.parameters import PREFIX, parse_parameters
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.settings import DEFAULTS, setting_text
from icuas26_evaluation.record.header import FileHash, Header, SettingValues
from icuas26_evaluation.settings.layers import RawSetting

_LONGEST_NAME = 100
_NOT_IN_SETTINGS_FOLDER = {"world", "team_name", "record"}

DefaultsByRadio = dict[bool, SettingValues]
"""An algorithm's parameters, without a radio and with one."""


@dataclass(frozen=True)
class PlannedRun:
    """One algorithm in one scenario, with one seed."""

    code: AlgorithmCode
    scenario: Scenario
    seed: int
    world_hashes: dict[str, FileHash]
    """By the files' roles. Empty for a generated arena."""

    @property
    def changed_settings(self) -> dict[str, object]:
        """Those that are not at their defaults or the suite's, and then such parameters."""
        scenario = self.scenario
        values = vars(scenario.settings) | vars(scenario.simulator)
        names = sorted(values.keys() - _NOT_IN_SETTINGS_FOLDER)
        changed = [name for name in names if values[name] != DEFAULTS[name]]
        settings = {
            name: values[name] for name in (scenario.suite.changed if scenario.suite else changed)
        }
        return settings | {PREFIX + name: value for name, value in scenario.parameters.items()}

    @property
    def folder(self) -> str:
        """ALGORITHM/SETTINGS/WORLD_seedS."""
        changed = [f"{name}={setting_text(value)}" for name, value in self.changed_settings.items()]
        suite = [self.scenario.suite.name] if self.scenario.suite else []
        parts = (
            self.code.name.replace(":", "."),
            ",".join(suite + changed) or "defaults",
            f"{self.scenario.settings.world}_seed{self.seed}",
        )
        return "/".join(map(_folder_name, parts))

    def header(self) -> Header:
        """What its log will say of it."""
        settings = self.scenario.settings
        return Header(
            __version__,
            self.code.name,
            settings.world,
            settings.mode,
            settings.uavs,
            source="practice",
            settings=settings.effective(),
            world_files=self.world_hashes,
            scoring=self.scenario.scoring,
            practice=self.scenario.practice(self.seed),
        )


def plan_runs(
    grid: SweepGrid, codes: Mapping[str, AlgorithmCode], defaults: Mapping[str, DefaultsByRadio]
) -> dict[str, PlannedRun]:
    """By folder. The algorithms alternate, so that a sweep that stops early already has pairs.

    `defaults` are each algorithm's parameters. One that is given goes to those that have it.
    """
    scenarios = list(_scenarios(grid))
    radios = sorted({scenario.simulator.has_radio for scenario, _ in scenarios})
    forms = [own[radio] for own in defaults.values() for radio in radios]
    known = {name: value for form in forms for name, value in form.items()}
    variants = defaultdict(list)
    for given in grid.parameter_combinations():
        parse_parameters((one for one in given if one.name not in known), known)  # refuses
        for (name, code), radio in product(codes.items(), radios):
            own = defaults[name][radio] if name in defaults else {}
            values = parse_parameters((one for one in given if one.name in own), own)
            variants[radio].append((code, values))
    runs = (
        PlannedRun(
            code,
            replace(scenario.with_team(code.name), parameters=parameters),
            seed + (scenario.suite.seed if scenario.suite else 0),
            hashes,
        )
        for seed in grid.seeds
        for scenario, hashes in scenarios
        for code, parameters in variants[scenario.simulator.has_radio]
    )
    return {run.folder: run for run in runs}


def _scenarios(grid: SweepGrid) -> Iterator[tuple[Scenario, dict[str, FileHash]]]:
    """Each with the hashes of its world's files."""
    for name in grid.named_worlds:
        world, hashes = None, {}
        for settings in grid.combinations():
            scenario = Scenario.of(name, settings)
            # While the files are the same, one copy in memory serves all combinations.
            if world is None or scenario.world != world:
                world = scenario.world_files()
                hashes = {
                    role: FileHash(Path(world.files[role].path).name, digest)
                    for role, digest in world.hashes().items()
                }
            yield replace(scenario, world=world), hashes
    make: Callable[[int, list[RawSetting]], Scenario] = Scenario.of
    if grid.suite:
        from icuas26_evaluation.practice.suites import SUITES

        make = SUITES[grid.suite].scenario
    for arena in grid.arena_seeds:
        yield from ((make(arena, settings), {}) for settings in grid.combinations())


def _folder_name(text: str) -> str:
    """Different texts get different names."""
    safe = re.sub(r"[^\w.,=+-]+|^[.-]", "_", text, flags=re.ASCII)[:_LONGEST_NAME]
    return safe if safe == text else f"{safe}_{digest_of(text)[:8]}"
