"""For how long each UAV was the only relay between the base and the AGV."""

from typing import Any


class Relays:
    def __init__(self, uavs: int) -> None:
        self._total = [0.0] * uavs
        self._longest: list[tuple[float, float]] = [(0.0, 0.0)] * uavs
        self._since: dict[int, float] = {}

    def note(self, time: float, watched: float, sole_relays: list[int]) -> None:
        for uav, since in self._since.items():
            self._total[uav] += watched
            start, end = self._longest[uav]
            if time - since > end - start:
                self._longest[uav] = since, time
        self._since = {uav: self._since.get(uav, time) for uav in sole_relays}

    def measured(self, uav: int) -> dict[str, Any]:
        longest = self._longest[uav] if self._total[uav] else None
        return {"sole_relay_time": self._total[uav], "longest_sole_relay": longest}
