"""The runs of a sweep, each with a folder whose path follows from what it plays."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.batch.digests import digest_of
from icuas26_evaluation.practice.algorithms import plain_name
from icuas26_evaluation.practice.bench.grid import SweepGrid
from icuas26_evaluation.practice.bench.user_code import Code
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.settings import DEFAULTS
from icuas26_evaluation.record.header import FileHash, Header, Practice
from icuas26_evaluation.world.files import WorldFiles

_LONGEST_NAME = 100
_SAME_RUN = {"world", "team_name", "record"}


@dataclass(frozen=True)
class PlannedRun:
    """One planned run."""

    code: Code
    scenario: Scenario
    seed: int
    world_files: dict[str, FileHash]
    """Empty for a generated arena."""

    @property
    def changed_settings(self) -> dict[str, object]:
        """Those that are not at their defaults."""
        values = vars(self.scenario.settings) | vars(self.scenario.simulator)
        return {name: values[name] for name in sorted(values.keys() - _SAME_RUN) if values[name] != DEFAULTS[name]}

    @property
    def key(self) -> str:
        """Its folder, from the sweep's."""
        settings = ",".join(f"{name}={str(value).removesuffix('.0')}" for name, value in self.changed_settings.items())
        episode = f"{self.scenario.settings.world}_seed{self.seed}"
        return "/".join(map(_folder_name, (self.code.name.replace(":", "."), settings or "defaults", episode)))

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
            world_files=self.world_files,
            scoring=self.scenario.scoring,
            practice=Practice(self.seed, asdict(self.scenario.simulator)),
        )


def plan(grid: SweepGrid) -> dict[str, PlannedRun]:
    """By key. The algorithms take turns, so that a sweep that is stopped early already has pairs."""
    codes, scenarios = [Code.of(plain_name(name)) for name in grid.algorithms], list(_scenarios(grid))
    slots = (
        PlannedRun(code, replace(scenario, settings=replace(scenario.settings, team_name=code.name)), seed, hashes)
        for seed in grid.seeds
        for scenario, hashes in scenarios
        for code in codes
    )
    return {slot.key: slot for slot in slots}


def _scenarios(grid: SweepGrid) -> Iterator[tuple[Scenario, dict[str, FileHash]]]:
    for name in grid.named_worlds:
        known: list[tuple[WorldFiles, dict[str, FileHash]]] = []  # one copy serves all combinations
        for layers in grid.layers():
            scenario = Scenario.of(name, layers)
            world = scenario.world_files()
            if not known or known[0][0] != world:
                hashes = {
                    role: FileHash(Path(world.files[role].path).name, sha) for role, sha in world.hashes().items()
                }
                known = [(world, hashes)]
            yield replace(scenario, world=known[0][0]), known[0][1]
    for arena in grid.arenas:
        yield from ((Scenario.of(arena, layers), {}) for layers in grid.layers())


def _folder_name(text: str) -> str:
    """Different texts get different names."""
    safe = re.sub(r"[^\w.,=+-]+|^[.-]", "_", text, flags=re.ASCII)[:_LONGEST_NAME]
    return safe if safe == text else f"{safe}_{digest_of(text)[:8]}"
