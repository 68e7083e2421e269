"""Swarm's `cf_autopilot`: one Crazyflie finds a pad and lands on it."""
