"""An algorithm of your own. Copy this file, change `act`, and run it: python my_swarm.py

The built-in `follow` never turns its cameras. This one flies the same way and lets them sweep, so
it finds more.
"""

import numpy as np

from icuas26_evaluation.practice import Action, Observation, play
from icuas26_evaluation.practice.algorithms.follow import Follow


class MySwarm(Follow):
    """To start from nothing, subclass `icuas26_evaluation.practice.Algorithm` as `Follow` does."""

    def act(self, observation: Observation) -> Action:
        goals, reports, done = super().act(observation)
        yaws = observation.yaws + 0.3
        return Action(np.column_stack([goals, yaws]), reports, done)


if __name__ == "__main__":
    episode = play(MySwarm, world=0, seed=0, comm_range=10, out="results")
    summary = episode.run.summary
    print(f"{episode.run.verdict.status}: {summary.score.total} points in {summary.duration:.0f} s")
    print(f"Targets found: {len(summary.markers.targets_found)}")
    print(f"To watch it: icuas26-eval report {episode.paths['JSON log']}")
