"""The baseline: a chain of relays to the AGV, a search with the spare UAVs, and shifts."""

from icuas26_evaluation.practice.algorithms.relay.swarm import Relay

__all__ = ["Relay"]
