"""One world as a plain Gymnasium environment, for the learners and wrappers that need one."""

from typing import Any

import gymnasium
from gymnasium.utils import EzPickle

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.learning.vector import RENDERING, SwarmVectorEnv, in_shape
from icuas26_evaluation.practice.simulation.features import ACTIONS


class SwarmTrainingEnv(gymnasium.Env[Floats, Floats], EzPickle):
    """Observations are (UAVs, features), and actions (UAVs, 4)."""

    metadata: dict[str, Any] = RENDERING.copy()

    def __init__(self, **settings: Any) -> None:
        """`settings` are those of `SwarmVectorEnv`."""
        EzPickle.__init__(self, **settings)
        self.vector = SwarmVectorEnv(1, **settings)
        self.observation_space = self.vector.single_observation_space
        self.action_space = self.vector.single_action_space
        self.render_mode, self._is_under_way = self.vector.render_mode, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        if options:
            raise InputError(f"reset(): there are no options, such as {min(options)}")
        super().reset(seed=seed)
        observations, info = self.vector.reset(seed=seed)
        self._is_under_way = True
        return observations[0], _first(info)

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not self._is_under_way:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        actions = in_shape("the action", action, (self.vector.uav_count, ACTIONS))[None]
        observations, reward, terminated, truncated, info = self.vector.step(actions)
        self._is_under_way = not info["ending"].item()
        return observations[0], reward.item(), terminated.item(), truncated.item(), _first(info)

    def render(self) -> Any:
        return self.render_mode and self.vector.render()[0]

    def close(self) -> None:
        self.vector.close()


def _first(info: dict[str, Any]) -> dict[str, Any]:
    return {key: info[key].item() for key in ("score", "ending", "arena")}
