"""Records an episode of Swarm's simulator as a flight and its scene. It runs in Swarm's Python."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.bullet_world import BulletWorld
from icuas26_evaluation.rulebooks.autopilot.flight import COLUMNS, PAD_COLUMNS
from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS

_NEAR = 3.0


class Recorder:
    """A context manager that records one episode.

    Enter it before the environment is made: PyBullet tells which file a mesh came from only while
    it loads it.
    """

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)
        self._world = BulletWorld()
        self._env: Any = None
        self._positions: list[list[float]] = []

    def __enter__(self) -> "Recorder":
        if self._path.with_suffix(".json").exists():
            raise FileExistsError(f"{self._path.with_suffix('.json')} exists already")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("x", newline="", encoding="utf-8")
        self._rows = csv.writer(self._file)
        self._rows.writerow(COLUMNS + PAD_COLUMNS)
        self._world.watch()
        return self

    def add(self, env: Any, observation: Mapping[str, Floats]) -> None:
        """Call it with the first observation and after every step."""
        state = np.ravel(observation["state"])[:9].tolist()
        time = len(self._positions) * env.task.sim_dt
        self._rows.writerow(f"{value:.6f}" for value in (time, *state, *env._current_platform_pos))
        self._env = env
        self._positions.append(state[:3])

    def __exit__(self, *_: object) -> None:
        """The environment must still be open."""
        self._world.stop_watching()
        self._file.close()
        if self._env is not None:
            self._path.with_suffix(".json").write_text(
                json.dumps(self._scene(self._env), indent=1), "utf-8"
            )

    def _scene(self, env: Any) -> dict[str, object]:
        task, not_obstacles = env.task, {*env.DRONE_IDS, env.PLANE_ID, *env._platform_uids}
        bodies = self._world.bodies_near(env.CLIENT, np.array(self._positions), _NEAR)
        return {
            "environment": ENVIRONMENTS[task.challenge_type - 1],
            "seed": int(task.map_seed),
            "start": [float(value) for value in task.start],
            "goal": [float(value) for value in task.goal],
            "search_radius": float(task.search_radius),
            "moving_platform": bool(task.moving_platform),
            "horizon": float(task.horizon),
            "ground_half_width": self._world.ground_half_width(env.CLIENT, env.PLANE_ID),
            "obstacles": [
                self._world.describe(env.CLIENT, body, link, self._path.parent)
                for body, link in bodies
                if body not in not_obstacles
            ],
        }
