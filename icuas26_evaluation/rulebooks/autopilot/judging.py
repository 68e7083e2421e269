"""From a recorded flight's file to its result."""

import math
from dataclasses import replace
from pathlib import Path

from icuas26_evaluation.rulebooks.autopilot.drawing import draw_episode
from icuas26_evaluation.rulebooks.autopilot.episode import judge_flight
from icuas26_evaluation.rulebooks.autopilot.flight import read_flight
from icuas26_evaluation.rulebooks.autopilot.scoring import (
    CLEARANCE_CAP,
    EpisodeEnd,
    score_episode,
    target_time,
)
from icuas26_evaluation.rulebooks.autopilot.summary import ClosestPoint, ScoredFlight
from icuas26_evaluation.rulebooks.output import save_picture


def score_file(path: Path, pictures: Path | None) -> ScoredFlight:
    """Judges a flight, and saves its picture if a folder is given."""
    flight = read_flight(path)
    episode, scene = judge_flight(flight), flight.scene
    closest = None
    if near := episode.closest:
        time, position = float(flight.times[near.step]), tuple(flight.positions[near.step].tolist())
        closest = ClosestPoint(time, position, near.obstacle, tuple(near.point.tolist()))
    time = float(flight.times[episode.last_step])
    clearance = near.distance if near else CLEARANCE_CAP
    target = target_time(math.dist(scene.start, scene.goal), scene.search_radius)
    notes = flight.notes
    if episode.outcome is EpisodeEnd.UNFINISHED:
        notes = [*notes, "the recording stops before the episode ends, so it scores as a failure"]
    scored = ScoredFlight(
        flight=str(path),
        environment=scene.environment,
        outcome=episode.outcome,
        time=time,
        min_clearance=clearance,
        closest=closest,
        target_time=target,
        terms=score_episode(
            episode.outcome, time, target, scene.horizon, clearance, scene.environment
        ),
        notes=tuple(notes),
    )
    if pictures is None:
        return scored
    return replace(
        scored, picture=str(save_picture(pictures, path.stem, draw_episode(scored, episode)))
    )
