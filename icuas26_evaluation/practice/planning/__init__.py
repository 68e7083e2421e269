"""The planning helpers that the baselines are built on."""

from icuas26_evaluation.practice.planning.field import DistanceField, SightMargins
from icuas26_evaluation.practice.planning.roadmap import Roadmap, ShortestPaths

__all__ = ["DistanceField", "Roadmap", "ShortestPaths", "SightMargins"]
