"""The task that a run was flown at. Each scenario has a table, and counts once in the overall ranking."""

from collections.abc import Collection
from dataclasses import dataclass

from icuas26_evaluation.record.header import Header

_WORLD_FILES = ("map file", "sdf file", "charging file", "markers file")


@dataclass(frozen=True)
class FlownScenario:
    """What the organiser sets in `_setup.sh`, and the files that place the obstacles, the markers and the pads."""

    world: str
    mode: str
    uavs: int
    comm_range: float | None
    """None for a run that has only a text log."""
    files: tuple[str, ...]

    @classmethod
    def of(cls, header: Header) -> "FlownScenario":
        """The scenario of a run."""
        particulars = header.settings_and_hashes
        reach = particulars.get("comm_range")
        files = tuple(f"{name}: {str(particulars.get(name, 'none'))[:8]}" for name in _WORLD_FILES)
        return cls(
            header.world, header.mode, len(header.uavs), reach if isinstance(reach, (int, float)) else None, files
        )

    def differences(self, others: Collection["FlownScenario"]) -> list[str]:
        """What sets it apart from the other scenarios."""
        named = {"world": "world", "mode": "mode", "num_robots": "uavs", "comm_range": "comm_range"}
        varying = {
            name: key for name, key in named.items() if any(getattr(each, key) != getattr(self, key) for each in others)
        }
        return [*(f"{name}: {getattr(self, key)}" for name, key in varying.items()), *self._other_files(others)]

    def title(self, others: Collection["FlownScenario"]) -> str:
        """Its name among the other scenarios."""
        swarm = [f"{self.uavs} UAV{'s' * (self.uavs != 1)}", f"range {self.comm_range:g} m"] if self.comm_range else []
        return ", ".join([self.world, *["hardware"] * (self.mode == "hardware"), *swarm, *self._other_files(others)])

    def _other_files(self, others: Collection["FlownScenario"]) -> list[str]:
        """That two worlds have different files goes without saying."""
        return [
            file for file in self.files if any(each.world == self.world and file not in each.files for each in others)
        ]
