# SHIM
from icuas26_evaluation.edges.proximity import APRON, ZONE_DEPTH, zone_of

__all__ = ["APRON", "ZONE_DEPTH", "zone_of"]
