"""A picture of an episode from above."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.edges.links import LinkState, pairs
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.referee.situation import Situation


def draw_frame(voxels: VoxelMap, situation: Situation) -> Ints:
    """`draw_swarm`, as the referee sees it."""
    nodes, is_valid = situation.positions, situation.links.status == LinkState.VALID
    links = np.column_stack(pairs(len(nodes)))[is_valid]
    return draw_swarm(voxels, situation.time or 0, nodes, links)


def draw_swarm(voxels: VoxelMap, time: float, positions: Floats, links: Ints) -> Ints:
    """The obstacles, the nodes and the linked pairs, as RGB bytes of the shape (600, 600, 3)."""
    figure = Figure(figsize=(6, 6), dpi=100)
    axes = figure.add_axes((0.08, 0.06, 0.88, 0.88), title=f"{time:.1f} s")
    obstacles = voxels.occupied()[:, :, voxels.floor_layers :].any(axis=2)
    x, y = np.add(voxels.origin[:2], np.outer((0, voxels.resolution), obstacles.shape)).T
    axes.imshow(obstacles.T, "Greys", vmin=0, vmax=1.6, origin="lower", extent=(*x, *y))
    nodes = positions[:, :2]
    axes.add_collection(LineCollection(nodes[links], color="tab:green", linewidth=1))
    for name, places, style, color in (
        ("UAV", nodes[:-2], "o", "C0"),
        ("AGV", nodes[-2], "s", "C1"),
        ("Base", nodes[-1], "^", "k"),
    ):
        axes.plot(*places.T, style, label=name, color=color)
    axes.autoscale()
    axes.legend(loc="upper right")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(np.asarray(canvas.buffer_rgba())[..., :3])
