"""Whether each pose, battery and camera is heard. This is only shown, and decides no call."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from icuas26_evaluation.edges.samples import (
    AGV,
    BATTERY,
    CLOCK,
    IMAGE,
    POSE,
    Batch,
    Column,
    SampleKind,
)
from icuas26_evaluation.settings import Settings

_SLOWEST_BATTERY = 5.0  # seconds; hardware sends one reading a second, and the radio drops some
_DISCOVERY = 3.0  # how much later than a UAV's poses its other streams may be found
_WORDS = {POSE: "pose", BATTERY: "battery", IMAGE: "camera", CLOCK: "clock"}
_SIMULATOR = "simulator"


class Health(Enum):
    """The state of one stream."""

    HEARD = "heard"
    AWAITED = "not heard yet"
    OPTIONAL = "not heard, and not needed"
    MISSING = "never heard"
    """Although its UAV's poses are."""
    SILENT = "silent"


@dataclass(frozen=True)
class Stream:
    """How one stream is doing."""

    agent: str
    content: str
    health: Health
    rate: float
    """Hz, since the report before."""
    silence: float | None
    """Seconds since its last message; None if there was none."""

    @property
    def name(self) -> str:
        """Such as `cf_1 camera`."""
        return f"{self.agent} {self.content}"

    @property
    def in_trouble(self) -> bool:
        """Whether somebody should look at it."""
        return self.health in (Health.MISSING, Health.SILENT)


class StreamHealth:
    """Counts the samples of each stream. Times are those at which the referee got them."""

    def __init__(self, settings: Settings) -> None:
        uav_kinds = (POSE, BATTERY, IMAGE) if settings.hardware else (POSE, BATTERY)
        uavs = enumerate(settings.uavs)
        self._streams = [(kind, agent, uav) for agent, uav in uavs for kind in uav_kinds]
        self._streams.append((POSE, settings.num_robots, AGV))
        if not settings.hardware:
            self._streams.append((CLOCK, 0, _SIMULATOR))
        self._timeout = settings.timeout_threshold
        shape = (len(_WORDS), settings.num_robots + 1)
        self._counts = np.zeros(shape)
        self._first_at, self._last_at = np.full(shape, np.nan), np.full(shape, np.nan)
        self._now = self._reported_at = 0.0

    def hear(self, now: float, batch: Batch) -> None:
        """Take a tick's samples. Time stands still between batches, when nothing can be heard."""
        samples = batch.samples[batch.samples[:, Column.KIND] <= CLOCK]
        kinds, agents = samples[:, [Column.KIND, Column.AGENT]].astype(int).T
        np.add.at(self._counts, (kinds, agents), 1)
        self._last_at[kinds, agents] = self._now = now
        np.fmin(self._first_at, self._last_at, out=self._first_at)

    def report(self) -> list[Stream]:
        """Every stream, with its rate since the last call."""
        span, self._reported_at = self._now - self._reported_at, self._now
        rates = (self._counts / max(span, 1e-3)).tolist()
        silences = (self._now - self._last_at).tolist()
        self._counts[:] = 0
        streams = []
        for kind, agent, name in self._streams:
            silence = None if np.isnan(silences[kind][agent]) else silences[kind][agent]
            health = self._unheard(agent, name) if silence is None else self._heard(kind, silence)
            streams.append(Stream(name, _WORDS[kind], health, rates[kind][agent], silence))
        return streams

    def _heard(self, kind: SampleKind, silence: float) -> Health:
        limit = max(self._timeout, _SLOWEST_BATTERY) if kind is BATTERY else self._timeout
        return Health.SILENT if silence > limit else Health.HEARD

    def _unheard(self, agent: int, name: str) -> Health:
        if name in (AGV, _SIMULATOR):
            return Health.OPTIONAL
        waited = self._now - self._first_at[POSE, agent]
        return Health.MISSING if waited > _DISCOVERY else Health.AWAITED
