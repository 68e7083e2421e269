"""The distributed baseline: a gradient controller on the algebraic connectivity."""

from icuas26_evaluation.practice.algorithms.fiedler.uav import Fiedler

__all__ = ["Fiedler"]
