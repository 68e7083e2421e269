"""The simulator and the referee as one Gymnasium environment."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, get_args

import gymnasium

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.referee import OfflineReferee
from icuas26_evaluation.practice import spaces
from icuas26_evaluation.practice.distributed import BaseStation, OnboardObservation
from icuas26_evaluation.practice.interface import Briefing, Control, Observation
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.swarm import SimulatedSwarm
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.sources.recording.algorithm_notes import NoteTaker

_OPEN_SPACE = ((-10.0, -10.0, 0.0), (10.0, 10.0, 5.0))
_STRANDED_SECONDS = 5.0
"""For the referee to make its calls on a stranded swarm, which would never come home."""


@dataclass(frozen=True)
class Episode:
    """A finished episode."""

    run: Run
    paths: dict[str, Path]
    """The files that were written, by their titles."""


class SwarmEnv(gymnasium.Env[Observation, Sequence[Any]]):
    """A swarm in a world, judged as it flies. `reset` sets `briefing`, and `finish` gives the run.

    The reward is the step's seconds while the swarm is connected. `info` is empty: the referee's
    events would tell how far a report is from its marker.
    """

    briefing: Briefing

    def __init__(
        self,
        world: str | int | Scenario = 0,
        *,
        control: Control = "position",
        out: str | Path | None = None,
        onboard: bool = False,
        **settings: object,
    ) -> None:
        """`world` is a world's name or a generated arena's seed.

        `settings` are the referee's and the simulator's. With `out`, each episode leaves its logs
        and its recording in that folder. Where there is a radio, observations and actions are
        those of the base, unless they are `onboard` each UAV.
        """
        if control not in get_args(Control):
            raise InputError(f"control: must be position or velocity, not {control!r}")
        if not isinstance(world, Scenario):
            world = Scenario.of(world, from_mapping(settings, "SwarmEnv()"))
        elif settings:
            raise TypeError("a Scenario has its settings already")
        self._world, self._control, self._out = SimulatedWorld(world), control, out
        self._onboard = onboard
        low, high = self._world.map.extent if self._world.model.voxels else _OPEN_SPACE
        self.observation_space = spaces.observation_space(world)  # type: ignore[assignment]
        self.action_space = spaces.action_space(world, control, low, high)
        self._referee: OfflineReferee | None = None
        self._episode: Episode | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode, with every UAV in the base. One under way is finished first."""
        self.close()
        super().reset(seed=seed)
        world, scenario = self._world, self._world.scenario
        settings, write = scenario.settings, self._out is not None
        if write:
            settings = replace(settings, results_dir=str(self._out))
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        origin = Origin("practice", uuid.uuid4().hex, now, practice=scenario.practice(seed))
        header = run_header(settings, world.files, world.model, scenario.scoring, origin)
        notes = self._notes = NoteTaker(settings.mission_timeout)
        self.briefing = replace(
            world.briefing(seed=int(self.np_random.integers(2**31))),
            # Unlike a method, a function is shared by the UAVs' copies of the briefing.
            note=lambda *words, **keywords: notes.add(*words, **keywords),  # noqa: PLW0108
        )
        self._simulator = SimulatedSwarm(world, self._control, self.np_random)
        radio = None if self._onboard else self._simulator.radio
        self._station = radio and BaseStation(self.briefing, self._control, radio.news)
        self._referee = OfflineReferee(header, settings, world.files, world.model, write=write)
        self._episode, self._connected = None, True
        self._mission_done, self._not_stranded_at = False, 0.0
        self._judge(self._referee, Tick(0.0, self._simulator.start()))
        return self._observe(), {}

    def step(self, action: Sequence[Any]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Let one tick pass.

        An episode ends with its run, or with a stranded swarm. The time limit truncates it.
        """
        if (referee := self._referee) is None:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        commands, reports, done = spaces.checked_action(action, self.briefing.uav_count)
        self._notes.keep(referee.logger.time)
        batch = self._simulator.step(self._station.deliver(commands) if self._station else commands)
        self._judge(referee, Tick(batch.time, batch, reports, done))
        observation = self._observe()
        reward = self.briefing.step_time if self._connected else 0.0
        self._mission_done |= done
        if not self._simulator.is_stranded(mission_done=self._mission_done):
            self._not_stranded_at = batch.time
        if not referee.logger.ended and batch.time < self._not_stranded_at + _STRANDED_SECONDS:
            return observation, reward, False, False, {}
        timed_out = self.finish().run.summary.ended_by == "M1"
        return observation, reward, not timed_out, timed_out, {}

    def finish(self) -> Episode:
        """The latest episode. If it is still under way, it stops here."""
        referee, self._referee = self._referee, None
        if referee:
            if referee.output:
                referee.output.attach(self._notes.attachments(referee.logger.time))
            run = referee.finish()
            self._episode = Episode(run, referee.output.paths if referee.output else {})
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("there is no episode yet; call reset()")
        return self._episode

    def discard(self) -> None:
        """Drop the episode that is under way, with its files."""
        referee, self._referee = self._referee, None
        if referee:
            referee.discard()

    def close(self) -> None:
        """Finish the episode that is under way, so that its files are whole."""
        if self._referee:
            self.finish()

    def _observe(self) -> Observation:
        sensed, radio = self._simulator.observe(), self._simulator.radio
        if self._station:
            return self._station.observe(sensed)
        if radio:
            sensed = OnboardObservation(*sensed)
            sensed.news, sensed.received = radio.news, radio.received
        return sensed

    def _judge(self, referee: OfflineReferee, tick: Tick) -> None:
        for event in referee.step(tick):
            if event.code.startswith("C"):
                self._connected = event.code == "C3"


gymnasium.register("icuas26/Swarm-v0", entry_point=f"{__name__}:SwarmEnv")
