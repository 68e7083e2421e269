"""The task that a run was flown at. Each scenario has a table, and counts once overall."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from icuas26_evaluation.record.header import Header

_FILES = ("map", "sdf", "charging", "markers")
_PARTS = ("obstacles", "markers", "base", "pads")


@dataclass(frozen=True)
class FlownScenario:
    """What the organiser sets in `_setup.sh`, and the arena."""

    world: str
    mode: str
    num_robots: int
    comm_range: float | None
    """None for a run that has only a text log."""
    files: tuple[str, ...] = ()
    """The hashes of one set of files that make this arena. Others may make it too."""

    def differences(self, others: Collection["FlownScenario"]) -> list[str]:
        """What sets it apart from the other scenarios."""
        settings = [
            f"{name}: {getattr(self, name)}"
            for name in ("world", "mode", "num_robots", "comm_range")
            if any(getattr(other, name) != getattr(self, name) for other in others)
        ]
        return [*settings, *self._own_files(others)]

    def title(self, others: Collection["FlownScenario"] = ()) -> str:
        """Its name among the other scenarios."""
        parts = [self.world]
        if self.mode == "hardware":
            parts.append("hardware")
        if self.comm_range:
            uavs = "UAV" if self.num_robots == 1 else "UAVs"
            parts += [f"{self.num_robots} {uavs}", f"range {self.comm_range:g} m"]
        return ", ".join([*parts, *self._own_files(others)])

    def _own_files(self, others: Collection["FlownScenario"]) -> list[str]:
        """That two worlds have different files goes without saying."""
        namesakes = [other for other in others if other.world == self.world]
        return [file for file in self.files if any(file not in other.files for other in namesakes)]


class Scenarios:
    """Two logs have one arena if they have the same files, or files that mean the same."""

    def __init__(self, headers: Iterable[Header]) -> None:
        first_files: dict[tuple[str | None, ...], tuple[str, ...]] = {}
        self._arenas: dict[tuple[str, ...], tuple[str, ...]] = {}
        for header in (header for header in headers if header.layout):
            meaning, files = tuple(map(header.layout.get, _PARTS)), _files(header)
            self._arenas.setdefault(files, first_files.setdefault(meaning, files))

    def of(self, header: Header) -> FlownScenario:
        files, reach = _files(header), header.settings.get("comm_range")
        return FlownScenario(
            header.world,
            header.mode,
            len(header.uavs),
            reach if isinstance(reach, int | float) else None,
            self._arenas.get(files, files),
        )


def _files(header: Header) -> tuple[str, ...]:
    hashes = {role: file.sha256[:8] for role, file in header.world_files.items()}
    return tuple(f"{role} file: {hashes.get(role, 'none')}" for role in _FILES)
