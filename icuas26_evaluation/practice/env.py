"""The simulator and the referee as one Gymnasium environment."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, get_args

import gymnasium
from gymnasium.utils import EzPickle

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import Notice, Tick
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.referee import OfflineReferee
from icuas26_evaluation.practice import spaces
from icuas26_evaluation.practice.distributed import BaseStation, OnboardObservation
from icuas26_evaluation.practice.interface import Briefing, Control, Observation
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.swarm import SimulatedSwarm
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.record.events import Effect, Kind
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


class SwarmEnv(gymnasium.Env[Observation, Sequence[Any]], EzPickle):
    """A swarm in a world, judged as it flies. `reset` sets `briefing`, and `finish` gives the run.

    An episode's rewards add up to its score, or to nothing if the run is not valid. Each step out
    of the base with a whole network earns an advance, a call that voids the run takes that back,
    and the last step settles. `info` is empty: the referee's events would tell how far a report is
    from its marker. A pickled copy has the same arguments, and no episode.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012
    briefing: Briefing

    def __init__(
        self,
        world: str | int | Scenario | None = None,
        *,
        control: Control = "position",
        out: str | Path | None = None,
        onboard: bool = False,
        render_mode: str | None = None,
        **settings: object,
    ) -> None:
        """`world` is a world's name or a generated arena's seed. None gives each episode a new one.

        `settings` are the referee's and the simulator's. With `out`, each episode leaves its logs
        and its recording in that folder. Where there is a radio, observations and actions are
        those of the base, unless they are `onboard` each UAV.
        """
        options = {"control": control, "out": out, "onboard": onboard, "render_mode": render_mode}
        EzPickle.__init__(self, world, **options, **settings)
        if control not in get_args(Control):
            raise InputError(f"control: must be position or velocity, not {control!r}")
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode: must be rgb_array or None, not {render_mode!r}")
        if isinstance(world, Scenario) and settings:
            raise TypeError("a Scenario has its settings already")
        self._control, self._out, self._onboard = control, out, onboard
        self.render_mode, self._settings = render_mode, from_mapping(settings, "SwarmEnv()")
        self._has_scenario = isinstance(world, Scenario)
        self._draws_arenas = world is None
        self._enter(0 if world is None else world)
        self._referee: OfflineReferee | None = None
        self._episode: Episode | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode, with every UAV in the base. One under way is finished first.

        The option `world` takes the constructor's place, from this episode on.
        """
        if unknown := set(options or ()) - {"world"}:
            raise InputError(f"reset(): the only option is world, not {min(unknown)}")
        self.close()
        super().reset(seed=seed)
        if options:
            self._enter(options["world"])
            self._draws_arenas = False
        elif self._draws_arenas:
            self._world = self._load(int(self.np_random.integers(2**31)))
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
        self._logger = self._referee.logger
        self._episode, self._connected, self._is_void, self._paid = None, True, False, 0.0
        self._mission_done, self._not_stranded_at = False, 0.0
        self._away: set[object] = set()
        self._judge(
            self._referee, Tick(0.0, self._simulator.start(), notices=(Notice.EXACT_POSES,))
        )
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
        self._mission_done |= done
        if not self._simulator.is_stranded(mission_done=self._mission_done):
            self._not_stranded_at = batch.time
        if not referee.logger.ended and batch.time < self._not_stranded_at + _STRANDED_SECONDS:
            return observation, self._pay(self._advance()), False, False, {}
        run = self.finish().run
        score = run.summary.score.total if run.summary.score and run.verdict.valid else 0.0
        timed_out = run.summary.ended_by == "M1"
        return observation, self._pay(score), not timed_out, timed_out, {}

    def render(self) -> Any:
        """With the `render_mode` rgb_array, the episode from above as the referee last saw it."""
        if self.render_mode is None:
            return None
        from icuas26_evaluation.practice.frames import draw_frame

        if not (self._referee or self._episode) or not (situation := self._logger.situation()):
            raise gymnasium.error.ResetNeeded("there is no episode yet; call reset()")
        return draw_frame(self._world.map, situation)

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

    def _load(self, world: str | int | Scenario) -> SimulatedWorld:
        if isinstance(world, Scenario):
            return SimulatedWorld(world)
        if self._has_scenario:
            raise TypeError("an environment that was made from a Scenario takes only another")
        return SimulatedWorld(Scenario.of(world, self._settings))

    def _enter(self, world: str | int | Scenario) -> None:
        self._world = self._load(world)
        scenario = self._world.scenario
        low, high = self._world.map.extent if self._world.model.voxels else _OPEN_SPACE
        self.observation_space = spaces.observation_space(scenario)  # type: ignore[assignment]
        self.action_space = spaces.action_space(scenario, self._control, low, high)

    def _advance(self) -> float:
        """What the episode has earned so far: the points for time, spread over the time limit."""
        if self._is_void:
            return 0.0
        scoring, briefing = self._world.scenario.scoring, self.briefing
        points = scoring.connectivity_points + scoring.mission_time_points
        share = briefing.step_time / max(briefing.time_limit, scoring.reference_time or 0.0)
        return self._paid + points * share * (self._connected and bool(self._away))

    def _pay(self, earned: float) -> float:
        reward, self._paid = earned - self._paid, earned
        return reward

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
            elif event.kind in (Kind.LEFT_BASE, Kind.ENTERED_BASE):
                self._away ^= set(event.agents)
            elif event.kind is Kind.UAV_FAILED:
                self._away -= {finding.agent for finding in event.evidence.findings}
            self._is_void |= event.kind.effect in (Effect.VOIDS, Effect.VOIDS_IN_SIMULATION)


gymnasium.register("icuas26/Swarm-v0", entry_point=f"{__name__}:SwarmEnv")
