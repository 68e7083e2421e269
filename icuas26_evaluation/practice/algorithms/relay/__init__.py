"""The baseline: a chain of relays to the AGV, a search with the spare UAVs, and rests on pads and in the base."""

from icuas26_evaluation.practice.algorithms.relay.swarm import Relay

__all__ = ["Relay"]
