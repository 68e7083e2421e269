"""What the radio lets through: to an `Algorithm` at the base, and to each `UavAlgorithm`.

Everyone knows how things stood at the start.
"""

from collections import deque
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.edges.samples import Report
from icuas26_evaluation.practice.interface import (
    Action,
    Algorithm,
    Briefing,
    Control,
    Neighbours,
    Observation,
    Sighting,
    UavAction,
    UavAlgorithm,
    UavObservation,
)
from icuas26_evaluation.practice.parameters import form_of, with_attributes
from icuas26_evaluation.practice.simulation.radio import AGV_NODE, BASE_NODE, NEVER
from icuas26_evaluation.practice.spaces import checked_report

_VELOCITY_TIMEOUT = 1.0
"""A UAV that has had no new command for this many seconds stops, and hovers."""


class BaseObservation(Observation):
    """Each UAV as the base last heard of it."""

    seconds_old: Floats

    @property
    def ages(self) -> Floats:
        return self.seconds_old


class OnboardObservation(Observation):
    """What each UAV senses, with the tables of `radio.Network`. Only `UavSwarm` gets it."""

    news: Ints
    received: Bools


class BaseStation:
    """Stands between an `Algorithm` and its UAVs.

    Sightings come with the news of the step in which they were made, so those of a UAV that is cut
    off are lost. A UAV obeys the newest command that it has heard.
    """

    def __init__(self, briefing: Briefing, control: Control, news: Ints) -> None:
        """`news` is the radio's own table."""
        count = briefing.uav_count
        self._briefing, self._news, self._by_velocity = briefing, news, control == "velocity"
        self._sensed: list[Observation] = []
        self._states: list[Floats] = []
        self._heard = [0] * count
        self._sent: list[Floats] = []
        self._obeyed, self._obeyed_at = [NEVER] * count, [0] * count
        self._commands = np.zeros((count, 4))

    def observe(self, sensed: Observation) -> BaseObservation:
        """Call once at each step."""
        self._sensed.append(sensed)
        self._states.append(np.column_stack(sensed[1:6]))
        steps = self._news[BASE_NODE, :BASE_NODE].clip(0)
        *heard, agv_step = steps.tolist()
        rows = np.array([self._states[step][uav] for uav, step in enumerate(heard)])
        sightings = tuple(
            seen
            for uav, step in enumerate(heard)
            if step > self._heard[uav]
            for seen in self._sensed[step].sightings
            if seen.uav == uav
        )
        self._heard, agv = heard, self._sensed[agv_step].agv.copy()
        motion = rows[:, :3], rows[:, 3:6], rows[:, 6]
        known = BaseObservation(sensed.time, *motion, rows[:, 7], rows[:, 8] > 0, agv, sightings)
        known.seconds_old = (len(self._states) - 1 - steps) * self._briefing.step_time
        return known

    def deliver(self, commands: Floats) -> Floats:
        """Send this step's commands, and give those that the UAVs obey in it."""
        now = len(self._sent)
        self._sent.append(commands.copy())
        for uav, step in enumerate(self._news[:AGV_NODE, BASE_NODE].tolist()):
            silence = (now - self._obeyed_at[uav]) * self._briefing.step_time
            if step > self._obeyed[uav]:
                self._obeyed[uav], self._obeyed_at[uav] = step, now
                self._commands[uav, : self._sent[step].shape[1]] = self._sent[step][uav]
            elif self._by_velocity and silence >= _VELOCITY_TIMEOUT:
                self._commands[uav, :3] = 0.0
        return self._commands


class UavSwarm(Algorithm):
    """An instance of a `UavAlgorithm` for each UAV.

    With no radio, each hears all the others as they are now, with their messages of the last step.
    """

    member: type[UavAlgorithm]

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        count = briefing.uav_count
        self.members = [self.member(deepcopy(briefing), uav) for uav in range(count)]
        self._others = ~np.eye(count, dtype=bool)
        self._last: Observation | None = None
        self._agv: list[Floats] = []
        self._messages = [b""] * count
        self._commands = np.zeros((count, 4))
        self._under_way: list[deque[tuple[int, tuple[Report, ...], bool]]] = [
            deque() for _ in range(count)
        ]
        """For each UAV, the reports and `done` that the base has yet to hear, with their steps."""

    def act(self, observation: Observation) -> Action:
        step, count = len(self._agv), len(self.members)
        self._agv.append(observation.agv)
        if isinstance(observation, OnboardObservation):
            news, received, sent = observation.news, observation.received, self._last or observation
        else:
            news, received, sent = np.full((count + 2, count + 2), step), self._others, observation
        self._last, messages = observation, self._messages.copy()
        sightings: list[list[Sighting]] = [[] for _ in range(count)]
        for seen in observation.sightings:
            sightings[seen.uav].append(seen)

        time, step_time = float(observation.time), self.briefing.step_time
        yaws, batteries, resting = (column.tolist() for column in observation[3:6])
        for uav, (agv_step, base_step) in enumerate(news[:count, AGV_NODE:].clip(0).tolist()):
            heard = received[uav, :count].nonzero()[0]
            neighbours = Neighbours(
                heard,
                sent.positions.take(heard, 0),
                sent.velocities.take(heard, 0),
                sent.batteries[heard],
                sent.resting[heard],
                tuple([messages[other] for other in heard.tolist()]),
            )
            local = UavObservation(
                time,
                observation.positions[uav].copy(),
                observation.velocities[uav].copy(),
                yaws[uav],
                batteries[uav],
                resting[uav],
                tuple(sightings[uav]),
                neighbours,
                agv=self._agv[agv_step].copy(),
                agv_age=(step - agv_step) * step_time,
                base_age=(step - base_step) * step_time,
            )
            self._take(uav, step, self.members[uav].act(local))
        return Action(self._commands, *self._at_base(news[BASE_NODE].tolist()))

    def _take(self, uav: int, step: int, action: Any) -> None:
        if not isinstance(action, UavAction):
            raise TypeError(f"expected UavAction(command, ...), not {type(action).__name__}")
        command, message, reports, done = action
        limit = self.briefing.simulator.radio_bytes
        if not isinstance(message, bytes):
            raise TypeError(f"a message is bytes, not {type(message).__name__}")
        if len(message) > limit:
            raise ValueError(f"a message of {len(message)} bytes is over radio_bytes, {limit}")
        row = np.asarray(command, dtype=np.float64)
        if row.shape not in ((3,), (4,)):
            raise ValueError(f"a UAV's command has 3 or 4 numbers, not the shape {row.shape}")
        self._commands[uav, : len(row)], self._messages[uav] = row, message
        if (claims := tuple(map(checked_report, reports))) or done:
            self._under_way[uav].append((step, claims, bool(done)))

    def _at_base(self, news: list[int]) -> tuple[list[Report], bool]:
        arrived = []
        for queue, heard in zip(self._under_way, news, strict=False):
            while queue and queue[0][0] <= heard:
                arrived.append(queue.popleft())
        reports = [report for _, claims, _ in arrived for report in claims]
        return reports, any(done for *_, done in arrived)


def flying_form(
    algorithm: type[Algorithm | UavAlgorithm], parameters: Mapping[str, object], *, radio: bool
) -> type[Algorithm]:
    """The class whose one instance flies the whole swarm."""
    algorithm = with_attributes(form_of(algorithm, radio=radio), parameters)
    if not issubclass(algorithm, UavAlgorithm):
        return algorithm
    return type(
        algorithm.__name__, (UavSwarm,), {"member": algorithm, "control": algorithm.control}
    )
