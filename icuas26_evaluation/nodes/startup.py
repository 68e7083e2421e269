# SHIM
from icuas26_evaluation.nodes.runtime import Runtime, run_node, say

__all__ = ["Runtime", "run_node", "say"]
