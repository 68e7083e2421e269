"""The rules that look at the whole swarm at each tick."""
