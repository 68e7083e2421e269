"""The 1,100 slots of Swarm's epoch, and the seed that we give each."""

import random
from collections.abc import Collection
from dataclasses import dataclass

from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS

SCREENING_SLOTS, BENCHMARK_SLOTS = 300, 800
MOST_PER_GROUP = 128  # the benchmark slots of the warehouse, and of the forest

# The map of each slot. Swarm holds the rest: distances, heights and moving pads.
_SCREENING_TEMPLATE = (*ENVIRONMENTS * 8, "village", "warehouse")
_BENCHMARK_TEMPLATE = (*ENVIRONMENTS * 16, "city", "open", "mountain", "village")


@dataclass(frozen=True)
class Slot:
    """One flight to make."""

    index: int
    environment: str
    seed: int

    @property
    def name(self) -> str:
        """The stem of its files."""
        return f"{self.index:04d}_{self.environment}_{self.seed}"


def choose_slots(seed: int, per_group: int | None, environments: Collection[str]) -> list[Slot]:
    """A whole epoch, or the first benchmark slots of each map. A slot keeps its seed in both."""
    draws = random.Random(seed)
    maps = _SCREENING_TEMPLATE * 6 + _BENCHMARK_TEMPLATE * 8
    slots = [
        Slot(index, environment, draws.getrandbits(32)) for index, environment in enumerate(maps)
    ]
    if per_group is not None:
        groups = (
            [slot for slot in slots[SCREENING_SLOTS:] if slot.environment == name]
            for name in ENVIRONMENTS
        )
        slots = sorted(
            (slot for group in groups for slot in group[:per_group]), key=lambda slot: slot.index
        )
    return [slot for slot in slots if slot.environment in environments]
