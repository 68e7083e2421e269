"""Flies a policy in the user's own checkout of Swarm. Only the workers of a batch import Swarm."""
