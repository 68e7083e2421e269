"""The referee of the ICUAS'26 drone-swarm competition.

Each public name is imported when it is first used, so hand corrections work on a bare Python.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from icuas26_evaluation.common.errors import InputError
    from icuas26_evaluation.judging.offline import judge
    from icuas26_evaluation.record.events import Event
    from icuas26_evaluation.record.evidence import Evidence, Finding
    from icuas26_evaluation.record.header import Header
    from icuas26_evaluation.record.json_log import load_run
    from icuas26_evaluation.record.jury import Ruling
    from icuas26_evaluation.record.run import Run
    from icuas26_evaluation.record.summary import Summary
    from icuas26_evaluation.record.verdict import Verdict
    from icuas26_evaluation.world.maps.octomap_file import LoadedVoxelMap as VoxelMap

__version__ = "3.0.0"
__all__ = [
    "Event",
    "Evidence",
    "Finding",
    "Header",
    "InputError",
    "Ruling",
    "Run",
    "Summary",
    "Verdict",
    "VoxelMap",
    "judge",
    "load_run",
]
_HOMES = {
    "judge": "judging.offline:judge",
    "load_run": "record.json_log:load_run",
    "Run": "record.run:Run",
    "Header": "record.header:Header",
    "Event": "record.events:Event",
    "Evidence": "record.evidence:Evidence",
    "Finding": "record.evidence:Finding",
    "Summary": "record.summary:Summary",
    "Verdict": "record.verdict:Verdict",
    "Ruling": "record.jury:Ruling",
    "InputError": "common.errors:InputError",
    "VoxelMap": "world.maps.octomap_file:LoadedVoxelMap",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{__name__}.{_HOMES[name]}")
