"""Searching for tests that make PX4-Avoidance fail."""
