"""One world as a PettingZoo environment, with an agent for each UAV."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.learning.single import SwarmTrainingEnv
from icuas26_evaluation.practice.learning.vector import RENDERING, in_shape
from icuas26_evaluation.practice.simulation.features import ACTIONS, FEATURES
from icuas26_evaluation.practice.simulation.radio import BASE_NODE
from icuas26_evaluation.practice.simulation.state import Damage
from icuas26_evaluation.practice.suites import TRAINING_SEEDS

_STATE_METRES = 100.0


class SwarmParallelEnv(ParallelEnv, EzPickle):  # type: ignore[misc]
    """Every agent gets the team's reward. A UAV that has failed stays an agent, to no effect."""

    metadata: ClassVar[dict[str, Any]] = {"name": "icuas26_swarm_v0", **RENDERING}

    def __init__(self, **settings: Any) -> None:
        """`settings` are those of `SwarmVectorEnv`."""
        EzPickle.__init__(self, **settings)
        self._env = SwarmTrainingEnv(**settings)
        self.render_mode = self._env.render_mode
        self.possible_agents = list(self._env.vector.scenario(TRAINING_SEEDS[0]).settings.uavs)
        self.agents: list[str] = []
        self.observation_spaces = {agent: _box(FEATURES) for agent in self.possible_agents}
        self.action_spaces = {agent: _box(ACTIONS) for agent in self.possible_agents}
        self.state_space = _box(len(self.possible_agents) * (FEATURES + 5) + 6)

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Box:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, Any]]:
        """It has no options. PettingZoo expects that any are let pass."""
        self.agents = self.possible_agents.copy()
        return self._by_agent(*self._env.reset(seed=seed))

    def step(self, actions: dict[str, Floats]) -> tuple[dict[str, Any], ...]:
        """All agents end together."""
        rows = [
            in_shape(f"{agent}'s action", actions.get(agent, ()), (ACTIONS,))
            for agent in self.agents
        ]
        features, *outcome, info = self._env.step(np.array(rows))
        observations, infos = self._by_agent(features, info)
        shared = [dict.fromkeys(self.agents, value) for value in outcome]
        if info["ending"]:
            self.agents = []
        return observations, *shared, infos

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def state(self) -> Floats:
        """Every agent's observation, and then what is true of the world."""
        worlds = self._env.vector.worlds
        uavs, components, tally = worlds.uavs[0], worlds.components[0], worlds.tallies[0]
        parts = [
            worlds.features,
            uavs["position"] / _STATE_METRES,
            worlds.network.anchors[0, len(uavs)] / _STATE_METRES,
            components[:BASE_NODE] == components[BASE_NODE],
            uavs["damage"] == Damage.FAILED,
            [tally["outage"] / 100, tally["score"] / 100],
        ]
        state: Floats = np.concatenate([np.ravel(part) for part in parts]).clip(-1, 1)
        return state.astype(np.float32)

    def _by_agent(
        self, features: Floats, info: dict[str, Any]
    ) -> tuple[dict[str, Floats], dict[str, Any]]:
        infos = {agent: info.copy() for agent in self.agents}
        return dict(zip(self.agents, features, strict=True)), infos


def _box(length: int) -> spaces.Box:
    return spaces.Box(-1, 1, (length,), np.float32)


parallel_env = SwarmParallelEnv
