"""What the pictures of recorded and of flown flights share."""

from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.scoring import PAD_RADIUS
from icuas26_evaluation.rulebooks.autopilot.shapes import ring
from icuas26_evaluation.rulebooks.autopilot.summary import ScoredFlight
from icuas26_evaluation.rulebooks.plotting import Drawing, Mark


def flight_drawing(scored: ScoredFlight, times: Floats, path: Floats, pads: Floats) -> Drawing:
    """What the picture of any flight shows, without its surroundings."""
    caption = f"{scored.outcome} at {scored.time:.2f} s, score {scored.terms.score:.3f}"
    mark = None
    if closest := scored.closest:
        label = "closest point" if scored.min_clearance else "contact"
        mark = Mark(label, closest.time, np.array(closest.position), np.array(closest.obstacle_point))
        caption += f"; {scored.min_clearance:.3f} m from {closest.obstacle} at {closest.time:.2f} s"
    return Drawing(
        title=Path(scored.flight).name,
        caption=caption,
        axes=("x (m)", "y (m)"),
        times=times,
        path=path,
        obstacles=(),
        mark=mark,
        guide=("pad's track", pads[:, :2]) if np.ptp(pads, axis=0).any() else None,
        pad=closed(ring(48)) * PAD_RADIUS + pads[-1, :2],
        heights=[("pad", pads[:, 2])],
    )


def closed(outline: Floats) -> Floats:
    """With its first corner again at the end."""
    return np.asarray(np.concatenate([outline, outline[:1]]))
