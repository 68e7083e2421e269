"""A scripted swarm. Subclasses decide who hears it: the core, or real nodes."""

from math import ceil, dist

STEP = 0.1


class Script:
    def __init__(self, uavs, hardware):
        self.uavs = list(uavs)
        self.at = {
            name: (-0.6 + 0.4 * (index % 4), 0.5 - 0.4 * (index // 4), 0.02)
            for index, name in enumerate(self.uavs)
        }
        """Where each agent is. Add "AGV" to have one; remove a UAV to leave it unheard."""
        self.battery = dict.fromkeys(self.uavs, 4.1 if hardware else 90.0)
        self.cameras = set()
        self.silent = set()

    def emit(self):
        """Send one round of messages and let STEP seconds pass."""
        raise NotImplementedError

    def wait(self, seconds):
        for _ in range(round(seconds / STEP)):
            self.emit()

    def fly(self, speed=1.0, **goals):
        """Straight to the goals, all arriving together."""
        starts = dict(self.at)
        longest = max(dist(starts[name], goal) for name, goal in goals.items())
        steps = max(ceil(longest / speed / STEP - 1e-9), 1)
        for step in range(1, steps + 1):
            for name, goal in goals.items():
                axes = zip(starts[name], goal, strict=True)
                self.at[name] = tuple(start + (end - start) * step / steps for start, end in axes)
            self.emit()

    def climb(self, height, *names, speed=1.0):
        self.fly(speed, **{name: (*self.at[name][:2], height) for name in names or self.uavs})

    def land(self, *names):
        self.climb(0.02, *names)
        self.wait(1.0)
