"""The referee of the ICUAS'26 drone-swarm competition.

Importing this package loads nothing outside the standard library, so hand corrections work on a bare Python.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from icuas26_evaluation.world.octomap_file import LoadedVoxelMap as VoxelMap

__version__ = "2.0.0"
__all__ = ["VoxelMap", "__version__"]


def __getattr__(name: str) -> object:
    if name == "VoxelMap":
        from icuas26_evaluation.world.octomap_file import LoadedVoxelMap as VoxelMap

        return VoxelMap
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
