"""A replay as the page's script reads it: one frame a tick, or fewer if that is too large."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.report.pages import packed
from icuas26_evaluation.report.run.replay_frames import HiddenInterval, ReplayFrames
from icuas26_evaluation.sources.recording.algorithm_notes import AlgorithmNote
from icuas26_evaluation.sources.recording.scenery import SitePlan

MOST_POSITIONS = 130_000
MOST_LINKS = 8_000_000
_PRECISION = 1 / 1024  # metres; a power of two leaves zero bits, which compress


@dataclass(frozen=True)
class ReplayData:
    """The arrays are packed: `links` as bytes, and the others as float32."""

    site: SitePlan
    boxes: str
    triangles: str
    stride: int
    times: list[float]
    positions: str
    anchor_offsets: str
    links: str
    hidden: tuple[HiddenInterval, ...]
    notes: Sequence[AlgorithmNote]


def replay_data(replay: ReplayFrames, event_times: list[float]) -> ReplayData:
    """A thinned replay also keeps the last tick, and up to as many again of those with events."""
    frames, scenery = replay.frames, replay.scenery
    times, (count, nodes, _) = frames.times.round(2), frames.positions.shape
    most = min(MOST_POSITIONS // nodes, MOST_LINKS // frames.links.shape[1])
    stride = ceil(count / most)
    with_events = np.flatnonzero(np.isin(times, event_times))[:most]
    kept = np.unique(np.concatenate([np.arange(0, count, stride), with_events, [count - 1]]))
    return ReplayData(
        site=scenery.site,
        boxes=_metres(scenery.boxes),
        triangles=_metres(scenery.triangles),
        stride=stride,
        times=times[kept].tolist(),
        positions=_metres(frames.positions[kept]),
        anchor_offsets=_metres(frames.anchor_offsets[kept]),
        links=packed(frames.links[kept].tobytes()),
        # JSON has no infinity.
        hidden=tuple(replace(stay, end=min(stay.end, times[-1] + 1)) for stay in replay.hidden),
        notes=replay.notes,
    )


def _metres(values: Floats) -> str:
    return packed((np.round(values / _PRECISION) * _PRECISION).astype("<f4").tobytes())
