"""The space over a landing pad, where the rules for links and collisions differ."""

from icuas26_evaluation.world.model import Pad

ZONE_DEPTH = 0.3
APRON = 0.1
"""A shelf may be turned, or wider than its pad's square, by this much. So it is no obstacle this far around a zone."""


def zone_of(pad: Pad, collision_radius: float) -> tuple[float, float, float, float, float]:
    """x and y of the low corner, x and y of the high corner, and the bottom. A zone has no top."""
    square, grown = pad.square, collision_radius
    return (
        square.x_min - grown,
        square.y_min - grown,
        square.x_max + grown,
        square.y_max + grown,
        pad.height - ZONE_DEPTH,
    )
