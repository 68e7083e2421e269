"""The score of one episode, and the margin that takes the champion's place.

A landing earns 0.45, up to 0.45 more for being quick, and up to 0.10 for keeping clear of
obstacles. Any other flight earns 0.01, or nothing if the policy was at fault.
"""

import math
from dataclasses import dataclass

from icuas26_evaluation.common.codec import StrEnum

ENVIRONMENTS = ("city", "open", "mountain", "village", "warehouse", "forest")
"""In the order of Swarm's `challenge_type`, from 1."""

CLEARANCE_CAP = 1.0
PAD_RADIUS = 0.6
PARTICIPATION = 0.01
_SPEED_LIMIT = 3.0
_DETECTION_WIDTH = 5.1
_LANDING_SECONDS = 2.0
_DANGER_DISTANCE = 0.2


class EpisodeEnd(StrEnum):
    """How an episode ended, in Swarm's words.

    The last four are faults of a policy, which a recording cannot show.
    """

    LANDED = "LANDED"
    COLLISION = "OBSTACLE_COLLISION"
    TILT = "TILT"
    TIMEOUT = "TIMEOUT"
    UNFINISHED = "unfinished"
    ERROR = "EVAL_ERROR"
    STRIKES = "SLOW_ACT_STRIKES"
    NOT_FINITE = "MG_OUTPUT_NONFINITE"
    WRONG_SHAPE = "MG_OUTPUT_CONTRACT"


_POLICY_FAULTS = (
    EpisodeEnd.ERROR,
    EpisodeEnd.STRIKES,
    EpisodeEnd.NOT_FINITE,
    EpisodeEnd.WRONG_SHAPE,
)


@dataclass(frozen=True)
class EpisodeScore:
    """The score and its three terms, each from 0 to 1."""

    success_term: float = 0.0
    time_term: float = 0.0
    safety_term: float = 0.0
    score: float = 0.0


def safe_distance(environment: str) -> float:
    """The clearance that earns the whole safety term."""
    return 0.6 if environment == "forest" else 1.0


def target_time(distance: float, search_radius: float) -> float:
    """The time up to which a landing earns the whole time term."""
    sweep = 0.75 * math.pi * max(search_radius, 0.0) ** 2 / (_DETECTION_WIDTH * _SPEED_LIMIT)
    return 1.06 * (distance / _SPEED_LIMIT + sweep + _LANDING_SECONDS)


def score_episode(
    outcome: EpisodeEnd,
    time: float,
    target: float,
    horizon: float,
    min_clearance: float | None,
    environment: str,
) -> EpisodeScore:
    """Swarm's reward. An unknown clearance counts as safe."""
    if outcome is not EpisodeEnd.LANDED:
        return EpisodeScore(
            score=PARTICIPATION if time > 0 and outcome not in _POLICY_FAULTS else 0.0
        )
    late = _clamp(1 - (time - target) / (horizon - target)) if horizon > target else 0.0
    speed = 1.0 if time <= target else late
    margin = math.inf if min_clearance is None else min_clearance - _DANGER_DISTANCE
    safety = _clamp(margin / (safe_distance(environment) - _DANGER_DISTANCE))
    return EpisodeScore(1.0, speed, safety, _clamp(0.45 + 0.45 * speed + 0.10 * safety))


def required_margin(champion: float) -> float:
    """0.015 up to a champion's score of 0.5, then falling on a parabola to 0.005 at 1."""
    return 0.015 - 0.010 * _clamp(2 * champion - 1) ** 2


def _clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)
