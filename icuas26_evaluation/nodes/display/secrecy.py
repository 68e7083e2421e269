"""What of a run may go on the ROS graph, where the team's nodes hear everything.

Where the markers and pads are is secret, and so is whatever gives it away: a report's distance
from the truth, which ids exist, the point from which a UAV on a pad links, and the name of a
generated world, which holds its seed.
"""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.edges.links import LOWEST_ANCHOR, Links, pairs
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.referee.swarm.markers import MOST_UNKNOWN_IDS

MOST_REPORTS = min(1000, MOST_UNKNOWN_IDS)
"""Past the referee's own limit only true ids are kept, so showing more would give them away."""
_OPEN_TYPES = ("base", "battery", "bounds", "collision", "connectivity", "mission", "warning")


def public_links(positions: Floats, links: Links) -> Links:
    """The same states, measured from where the agents are, and without the obstacle's place."""
    ends = positions.copy()
    ends[:, 2] = np.maximum(ends[:, 2], LOWEST_ANCHOR)
    sources, targets = pairs(len(ends))
    length = np.linalg.norm(ends[sources] - ends[targets], axis=1)
    return Links(ends, links.status, length, np.full(len(length), np.nan))


def public_reports(reported: Mapping[int, Point]) -> dict[int, Point]:
    """The ids that were reported first, true or not."""
    return dict(islice(reported.items(), MOST_REPORTS))


def public_message(event: Event) -> str | None:
    """The event in words that hold no secret; None where even its code or its moment is one."""
    if event.type not in _OPEN_TYPES or event.kind is Kind.TOO_MANY_IDS:
        return None
    if event.kind is Kind.LANDED_ON_PAD:
        return f"UAV {event.agents[0]} landed on a landing platform."
    return event.message
