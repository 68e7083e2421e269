"""Environments to train in, without the referee, and the way back to it for a trained policy."""
