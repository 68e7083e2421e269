"""The named benchmark suites. They are frozen: any change to one needs a new name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.settings import ALL_PARAMETERS, parse_settings
from icuas26_evaluation.record.header import SuiteScenario
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings.layers import RawSetting, from_mapping
from icuas26_evaluation.world.generation.families import Family
from icuas26_evaluation.world.generation.missions import COMM_RANGE, ArenaRecipe

SWARM_SIZES = (6, 3, 5, 8, 12, 20)
TEST_SEEDS = range(len(Family) * len(SWARM_SIZES))
"""Each family with each size of swarm."""
QUICK_SEEDS = TEST_SEEDS[: len(Family)]
TRAINING_SEEDS = range(1000, 2**31)
TIME_LIMIT = 900.0
SCORING = Scoring(reference_time=TIME_LIMIT, share_time=TIME_LIMIT)
"""The competition's weights. Only time that was really held earns points, so a hop earns none."""

_SETTINGS = {
    "comm_range": COMM_RANGE,
    "ceiling": 3.0,
    "mission_timeout": TIME_LIMIT,
    "start_timeout": 60.0,
    "drain_time": 540.0,  # shorter than an episode, so that UAVs must take turns
    "charge_time": 540.0,
}
_RADIO = {"radio_delay": 0.1, "radio_loss": 0.1, "radio_bytes": 256}


@dataclass(frozen=True)
class Suite:
    """A seed decides a scenario: its family, its swarm's size and its arena."""

    name: str
    distributed: bool = False
    """With a radio. Half of the scenarios then have noisy poses, and some a UAV that fails."""

    def scenario(
        self, seed: int, given: Sequence[RawSetting] = (), family: Family | None = None
    ) -> Scenario:
        """`given` settings override the suite's. A given `num_robots` gets an arena of its size."""
        if seed not in TEST_SEEDS and seed not in TRAINING_SEEDS:
            seeds = (
                f"0 to {TEST_SEEDS[-1]} are for testing, and {TRAINING_SEEDS[0]} up for training"
            )
            raise InputError(f"{self.name} has no seed {seed}: {seeds}")
        size, kind = divmod(seed % len(TEST_SEEDS), len(Family))
        own = from_mapping({**_SETTINGS, "num_robots": SWARM_SIZES[size]}, self.name)
        sizes = [setting for setting in given if setting.name == "num_robots"]
        count = parse_settings([*own, *sizes])[0].num_robots
        hops = max(min(count, (count + 1) // 2 + 2), 3)
        if self.distributed:
            # Over the test seeds, each family meets noise, a failure, both and neither.
            fails, noisy = divmod(((size or 2) + kind) % 4, 2)
            hardships = {"pose_noise": 0.05 * noisy, "uav_failures": fails * (count > hops)}
            own = [*own, *from_mapping(_RADIO | hardships, self.name)]
        settings, simulator = parse_settings([*own, *given])
        recipe = ArenaRecipe(family or list(Family)[kind], seed, hops)
        settings = replace(settings, world=f"{recipe.family}_{count}_{seed}")
        changed = {setting.name for setting in given if ALL_PARAMETERS[setting.name].decides}
        changed |= {"family"} if family else set()
        split = "test" if seed in TEST_SEEDS else "training"
        suite = SuiteScenario(self.name, str(recipe.family), seed, split, tuple(sorted(changed)))
        return Scenario(settings, simulator, SCORING, recipe, spawn_list=(), suite=suite)


SUITES = {
    suite.name: suite for suite in (Suite("central-v1"), Suite("distributed-v1", distributed=True))
}
