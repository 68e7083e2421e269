"""What each UAV knows of the others: a table that all pass on to their neighbours."""

from collections.abc import Sequence
from enum import IntFlag

import numpy as np

from icuas26_evaluation.common.arrays import Bools

FORGOTTEN_AFTER = 10.0
"""Seconds without news."""
_ROW = np.dtype(
    [("age", "f2"), ("position", "f2", 2), ("goal", "f2", 2), ("battery", "u1"), ("state", "u1")]
)
"""It has 12 bytes, so a message of 256 is enough for 21 UAVs."""


class State(IntFlag):
    """What a UAV tells of itself."""

    FLYING = 1
    CRUISING = 2
    ON_DUTY = 4
    RECHARGED = 8
    ENDING = 16


class Gossip:
    """`rows` has the newest news of each UAV, and its bytes are the message."""

    def __init__(self, uav_count: int) -> None:
        self.rows = np.zeros(uav_count, _ROW)
        self.rows["age"] = np.inf
        self._uavs = np.arange(uav_count)

    def merge(self, messages: Sequence[bytes], seconds: float) -> None:
        """Keep the newest row that anybody had of each UAV so many seconds ago."""
        heard = b"".join([self.rows.tobytes(), *messages])
        tables = np.frombuffer(heard, _ROW).reshape(-1, len(self.rows))
        self.rows = tables.take(tables["age"].argmin(axis=0) * len(self.rows) + self._uavs)
        self.rows["age"] += seconds

    def heard(self) -> Bools:
        """Which UAVs are not forgotten."""
        is_recent: Bools = self.rows["age"] < FORGOTTEN_AFTER
        return is_recent

    def are(self, state: State) -> Bools:
        """Which UAVs were lately in this state."""
        found: Bools = (self.rows["state"] & int(state) > 0) & self.heard()
        return found
