"""One algorithm through one episode."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from icuas26_evaluation.practice.algorithms import load_algorithm
from icuas26_evaluation.practice.distributed import UavSwarm, flying_form
from icuas26_evaluation.practice.env import Episode, SwarmEnv
from icuas26_evaluation.practice.interface import Algorithm, UavAlgorithm
from icuas26_evaluation.practice.parameters import parameters_of, parse_parameters
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.settings import DEFAULTS
from icuas26_evaluation.settings.layers import from_mapping


def play(
    algorithm: str | type[Algorithm | UavAlgorithm],
    world: str | int = 0,
    *,
    seed: int = 0,
    out: str | Path | None = None,
    parameters: Mapping[str, object] | None = None,
    **settings: object,
) -> Episode:
    """Play `follow`, `relay`, `module:Class` or a class, in a named world or a generated arena.

    `settings` are the referee's and the simulator's, and `parameters` the algorithm's. With `out`,
    the logs and the recording go into that folder.
    """
    scenario = Scenario.of(world, from_mapping(settings, "play()"))
    name = algorithm if isinstance(algorithm, str) else algorithm.__name__
    if scenario.settings.team_name == DEFAULTS["team_name"]:
        scenario = scenario.with_team(name)
    if isinstance(algorithm, str):
        algorithm = load_algorithm(algorithm)
    defaults = parameters_of(algorithm, radio=scenario.simulator.has_radio)
    values = parse_parameters(from_mapping(parameters or {}, "play()"), defaults)
    return play_scenario(algorithm, replace(scenario, parameters=values), seed, out)


def play_scenario(
    algorithm: type[Algorithm | UavAlgorithm],
    scenario: Scenario,
    seed: int,
    out: str | Path | None = None,
) -> Episode:
    """An algorithm that raises leaves no files."""
    algorithm = flying_form(algorithm, scenario.parameters, radio=scenario.simulator.has_radio)
    control = getattr(algorithm, "control", Algorithm.control)
    env = SwarmEnv(scenario, control=control, out=out, onboard=issubclass(algorithm, UavSwarm))
    try:
        observation, _ = env.reset(seed=seed)
        swarm, terminated, truncated = algorithm(env.briefing), False, False
        while not (terminated or truncated):
            observation, _, terminated, truncated, _ = env.step(swarm.act(observation))
    except BaseException:
        env.discard()
        raise
    return env.finish()
