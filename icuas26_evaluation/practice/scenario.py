"""What an episode is played in: a world and all the settings."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text
from icuas26_evaluation.practice.settings import SimulatorSettings, parse_settings
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.record.header import Practice, SettingValues, SuiteScenario
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import RawSetting
from icuas26_evaluation.settings.parameter import MAX_COORDINATE
from icuas26_evaluation.world.files import WorldFiles, find_world_files
from icuas26_evaluation.world.packages import package_of, search_packages

if TYPE_CHECKING:
    from icuas26_evaluation.world.generation.missions import ArenaRecipe

SpawnList = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Scenario:
    """It can be pickled, and needs no file on the machine that plays it."""

    settings: Settings
    simulator: SimulatorSettings
    scoring: Scoring
    world: "WorldFiles | ArenaRecipe | int"
    """A world's files, a suite's arena, or the seed of an arena of pillars."""
    spawn_list: SpawnList
    """Empty for a world that has none."""
    suite: SuiteScenario | None = None
    parameters: SettingValues = field(default_factory=dict)
    """Those of the algorithm that are set."""

    @classmethod
    def of(cls, world: str | int, given: Sequence[RawSetting] = ()) -> "Scenario":
        """`world` is a world's name or a generated arena's seed. Bad input raises InputError."""
        for setting in given:
            if setting.name == "world":
                raise InputError(
                    f"{setting.origin}: the world is no setting here; choose it on its own"
                )
        if not isinstance(world, str) and not (isinstance(world, Integral) and world >= 0):
            raise InputError(
                f"world: {world!r} is neither a name nor an arena's seed, a whole number from 0 up"
            )
        name = world if isinstance(world, str) else f"generated_{world}"
        settings, simulator = parse_settings([*given, RawSetting("world", name, "world")])
        scoring = read_scoring(settings.scoring_file)
        if not isinstance(world, str):
            from icuas26_evaluation.world.generation.arena import SPAWNS

            return cls(settings, simulator, scoring, int(world), SPAWNS)
        files = find_world_files(settings)
        return cls(settings, simulator, scoring, files, read_spawn_list(settings))

    def with_team(self, name: str) -> "Scenario":
        return replace(self, settings=replace(self.settings, team_name=name))

    def practice(self, seed: int | None) -> Practice:
        """What the log of an episode with this seed says of it."""
        return Practice(seed, asdict(self.simulator), self.suite, self.parameters)

    def world_files(self) -> WorldFiles:
        """For a generated arena, they are made here."""
        if isinstance(self.world, WorldFiles):
            return self.world
        return _generated_files(self.world, self.simulator.arena_size, self.settings.world)


def read_spawn_list(settings: Settings, name: str = "") -> SpawnList:
    """Where the competition's launch script puts the UAVs: an `x,y` on each line.

    Without a file's `name` it is the world's own list, which may be missing.
    """
    package = package_of(settings.world, search_packages(settings.competition_dir))
    path = package / "launch" / "drone_spawn_list" / (name or f"positions_{settings.world}.txt")
    lines = read_text(path, MEGABYTE).splitlines() if name or path.exists() else []
    return tuple(_spawn(line, f"{path}:{at}") for at, line in enumerate(lines, 1) if line.strip())


def _spawn(line: str, place: str) -> tuple[float, float]:
    with suppress(ValueError):
        x, y = map(float, line.split(","))
        if abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE:
            return x, y
    raise InputError(f"{place}: expected x,y in metres, like 0.35,-0.5, not {line[:40]!r}")


@lru_cache(maxsize=4)
def _generated_files(recipe: "ArenaRecipe | int", size: int, name: str) -> WorldFiles:
    from icuas26_evaluation.world.generation.arena_files import arena_files, write_files
    from icuas26_evaluation.world.generation.generator import generate_arena

    arena = generate_arena(recipe, size) if isinstance(recipe, int) else recipe.build()
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder)
        contents = arena_files(arena, name, package / "worlds", package)
        write_files(contents, overwrite=False)
        found = find_world_files(Settings(world=name, competition_dir=folder))
    files = {role: replace(file, path=Path(file.path).name) for role, file in found.files.items()}
    return replace(found, files=files)
