"""Any run, tick by tick, as arrays. They come from its recording, which is judged again."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.links import pairs
from icuas26_evaluation.edges.samples import AGV, BASE
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.referee.replay import situations
from icuas26_evaluation.referee.swarm.graph import LinkGraph
from icuas26_evaluation.report.run.replay_frames import NoReplayError, checked_recording
from icuas26_evaluation.sources.recording.reader import Recording
from icuas26_evaluation.world.loading import load_world


@dataclass(frozen=True)
class RunArrays:
    """Each array has a row for each judged tick. What the referee had not heard is NaN."""

    run: Run
    names: tuple[str, ...]
    """The nodes: the UAVs, `AGV` and `base`."""
    times: Floats
    """Mission seconds, rising."""
    positions: Floats
    """Shape (ticks, nodes, 3)."""
    batteries: Floats
    """Shape (ticks, UAVs): percent, or volts on hardware."""
    links: Bools
    """Shape (ticks, nodes, nodes)."""
    fiedler: Floats
    """The algebraic connectivity of the nodes that were heard."""


def load_arrays(log: str | Path) -> RunArrays:
    """Of a JSON log. Raises InputError unless its recording is beside it."""
    return arrays_of(Path(log), load_run(log))


def arrays_of(log: Path, run: Run) -> RunArrays:
    """`run` is what `log` holds, perhaps with rulings."""
    try:
        recording = Recording(checked_recording(log, run))
    except NoReplayError as error:
        raise InputError(f"{log}: {error}") from error
    names, settings = (*run.header.uavs, AGV, BASE), recording.settings
    world, graph = load_world(recording.world_files, settings), LinkGraph(len(names))
    by_time = {}  # a paused simulator shows one time at many ticks
    for time, seen in situations(recording.ticks(), world, settings):
        if round(time, 2) <= run.summary.duration:
            network = graph.follow(seen.links)
            by_time[time] = seen.positions.copy(), seen.batteries, network.linked, network.fiedler
    if not by_time:
        raise InputError(f"{log}: the recording holds nothing of this run")
    positions, batteries, linked, values = map(np.array, zip(*by_time.values(), strict=True))
    links = np.zeros((len(by_time), len(names), len(names)), bool)
    sources, targets = pairs(len(names))
    links[:, sources, targets] = links[:, targets, sources] = linked
    return RunArrays(run, names, np.array(list(by_time)), positions, batteries, links, values)
