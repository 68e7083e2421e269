"""One algorithm through one episode."""

from dataclasses import replace
from pathlib import Path

from icuas26_evaluation.practice.algorithms import load_algorithm
from icuas26_evaluation.practice.env import Episode, SwarmEnv
from icuas26_evaluation.practice.interface import Algorithm
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.settings.schema import PARAMETERS


def play(
    algorithm: str | type[Algorithm],
    world: str | int = 0,
    *,
    seed: int = 0,
    out: str | Path | None = None,
    **settings: object,
) -> Episode:
    """Play `follow`, `relay`, `module:Class` or a class in a named world, or in the arena that a number generates.

    `settings` are the referee's and the simulator's. With `out`, the logs and the recording go into that folder.
    """
    return play_scenario(algorithm, Scenario.of(world, from_mapping(settings, "play()")), seed, out)


def play_scenario(
    algorithm: str | type[Algorithm], scenario: Scenario, seed: int, out: str | Path | None = None
) -> Episode:
    """The team is named after the algorithm, unless it has a name. An algorithm that raises leaves no files."""
    kind = load_algorithm(algorithm) if isinstance(algorithm, str) else algorithm
    if scenario.settings.team_name == PARAMETERS["team_name"].default:
        name = algorithm if isinstance(algorithm, str) else algorithm.__name__
        scenario = replace(scenario, settings=replace(scenario.settings, team_name=name))
    env = SwarmEnv(scenario, control=getattr(kind, "control", Algorithm.control), out=out)
    try:
        observation, _ = env.reset(seed=seed)
        pilot, terminated, truncated = kind(env.briefing), False, False
        while not (terminated or truncated):
            observation, _, terminated, truncated, _ = env.step(pilot.act(observation))
    except BaseException:
        env.discard()
        raise
    return env.finish()
