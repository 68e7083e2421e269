"""Recordings of format 1, brought up to the present format as they are read.

Their ticks have no notices, and their samples no orientations. They hold neither the scenery nor
what the referee saw at each tick, so those are worked out again.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from icuas26_evaluation.edges.samples import SAMPLE_WIDTH, Column, Tick
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.recording import layout
from icuas26_evaluation.sources.recording.frames import FrameDecoder, FrameEncoder, Frames
from icuas26_evaluation.sources.recording.scenery import Scenery
from icuas26_evaluation.world.files import WorldFiles

OLD_FORMAT = "1"
_OLD_TICK = layout.TICK_DEFINITION.removesuffix("uint8[] notices")
_OLD_WIDTH = Column.ORIENTATION.start


def read_old_tick(data: bytes) -> Tick:
    """As `layout.read_tick`."""
    old: Any = layout.typestore(_OLD_TICK).deserialize_cdr(data, layout.TYPES[layout.TICKS])
    samples = np.full((len(old.samples) // _OLD_WIDTH, SAMPLE_WIDTH), np.nan)
    samples[:, :_OLD_WIDTH] = old.samples.reshape(-1, _OLD_WIDTH)
    return layout.tick_of(old, samples, notices=())


def rebuilt_footage(
    ticks: Iterable[Tick], world_files: WorldFiles, settings: Settings
) -> tuple[Scenery, Frames]:
    """Judges the ticks again. Only this needs the referee, whose imports take a second."""
    from icuas26_evaluation.referee.replay import situations
    from icuas26_evaluation.world.loading import load_world

    world = load_world(world_files, settings)
    agents = settings.num_robots + 1
    encoder, decoder = FrameEncoder(0, agents), FrameDecoder(0, agents, world.base_position)
    for time, seen in situations(ticks, world, settings):
        links = seen.links
        for topic, data in encoder.messages(time, seen.positions, links.anchors, links.status):
            decoder.add(topic, data)
    return Scenery.of(world, settings), decoder.frames()
