"""The firmware's planner: polynomials of x, y, z and the yaw in time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats

COEFFICIENTS = 8
_POWERS = np.arange(COEFFICIENTS)
_FACTORS = np.array([[math.perm(power, order) for power in _POWERS] for order in range(4)], float)
"""What differentiating 0 to 3 times multiplies each coefficient by."""
_FROM_ENDS = np.linalg.inv(np.vstack([_FACTORS * np.eye(4, COEFFICIENTS), _FACTORS]))
"""Gives the coefficients from the value and three derivatives, at 0 and then at 1."""
_SHORTEST = 1e-3


class Piece(NamedTuple):
    """A polynomial in the seconds since the piece began."""

    duration: float
    coefficients: Floats
    """(4, 8), from the constant up."""


@dataclass
class FlightPlan:
    """Pieces that are flown from `start` on, and whose end is then held."""

    pieces: list[Piece]
    start: float
    timescale: float
    reverse: bool = False
    shift: "Floats | float" = 0.0

    @property
    def end(self) -> float:
        return self.start + self.timescale * sum(piece.duration for piece in self.pieces)

    def at(self, time: float, order: int = 0) -> Floats:
        """x, y, z and the yaw, or their derivative of that order."""
        end = self.end
        if order and time >= end:
            return np.zeros(4)
        elapsed = (max(end - time, 0) if self.reverse else time - self.start) / self.timescale
        for piece in self.pieces:
            if elapsed <= piece.duration or piece is self.pieces[-1]:
                break
            elapsed -= piece.duration
        powers = min(elapsed, piece.duration) ** _POWERS[: COEFFICIENTS - order]
        values: Floats = piece.coefficients[:, order:] @ (_FACTORS[order, order:] * powers)
        pace = (-1 if self.reverse else 1) / self.timescale
        return values * pace**order if order else values + self.shift


def plan_move(motion: Floats, goal: Floats, start: float, duration: float) -> FlightPlan:
    """To rest at `goal`, turning the shorter way, with no jerk at either end.

    `motion` is (3, 4): the first x, y, z and yaw, their velocity and their acceleration.
    """
    duration = max(duration, _SHORTEST)
    ends = np.zeros((COEFFICIENTS, 4))
    ends[:3], ends[4] = motion * duration ** _POWERS[:3, None], goal
    ends[4, 3] = motion[0, 3] + math.remainder(goal[3] - motion[0, 3], math.tau)
    return FlightPlan([Piece(1.0, (_FROM_ENDS @ ends).T)], start, duration)
