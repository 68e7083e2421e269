"""For how long a UAV was the only relay between the base and the AGV."""

from icuas26_evaluation.record.measured import Span


class RelayTime:
    def __init__(self) -> None:
        self.total = 0.0
        self.longest: Span | None = None
        self._since: float | None = None

    def note(self, time: float, watched: float, *, is_sole_relay: bool) -> None:
        if self._since is not None and watched:
            self.total += watched
            if self.longest is None or time - self._since > self.longest[1] - self.longest[0]:
                self.longest = self._since, time
        if not is_sole_relay:
            self._since = None
        elif self._since is None:
            self._since = time
