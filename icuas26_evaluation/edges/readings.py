# SHIM
from icuas26_evaluation.edges.messages import is_reading, level_of

__all__ = ["is_reading", "level_of"]
