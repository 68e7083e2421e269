"""The runs of a sweep, each with a folder whose path follows from what it plays."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.batch.digests import digest_of
from icuas26_evaluation.practice.algorithms import plain_name
from icuas26_evaluation.practice.bench.grid import SweepGrid
from icuas26_evaluation.practice.bench.user_code import AlgorithmCode
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.settings import DEFAULTS, setting_text
from icuas26_evaluation.record.header import FileHash, Header, Practice

_LONGEST_NAME = 100
_NOT_IN_SETTINGS_FOLDER = {"world", "team_name", "record"}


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
        """Those that are not at their defaults."""
        values = vars(self.scenario.settings) | vars(self.scenario.simulator)
        names = sorted(values.keys() - _NOT_IN_SETTINGS_FOLDER)
        return {name: values[name] for name in names if values[name] != DEFAULTS[name]}

    @property
    def folder(self) -> str:
        """ALGORITHM/SETTINGS/WORLD_seedS."""
        changed = [f"{name}={setting_text(value)}" for name, value in self.changed_settings.items()]
        parts = (
            self.code.name.replace(":", "."),
            ",".join(changed) or "defaults",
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
            practice=Practice(self.seed, asdict(self.scenario.simulator)),
        )


def plan_runs(grid: SweepGrid) -> dict[str, PlannedRun]:
    """By folder. The algorithms alternate, so that a sweep that stops early already has pairs."""
    codes = [AlgorithmCode.of(plain_name(name)) for name in grid.algorithms]
    scenarios = list(_scenarios(grid))
    runs = (
        PlannedRun(code, scenario.with_team(code.name), seed, hashes)
        for seed in grid.seeds
        for scenario, hashes in scenarios
        for code in codes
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
    for arena in grid.arena_seeds:
        yield from ((Scenario.of(arena, settings), {}) for settings in grid.combinations())


def _folder_name(text: str) -> str:
    """Different texts get different names."""
    safe = re.sub(r"[^\w.,=+-]+|^[.-]", "_", text, flags=re.ASCII)[:_LONGEST_NAME]
    return safe if safe == text else f"{safe}_{digest_of(text)[:8]}"
