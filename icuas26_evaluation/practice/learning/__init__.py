"""Environments to train in, without the referee, and the way back to it for a trained policy."""

import gymnasium

gymnasium.register(
    "icuas26/SwarmTraining-v0",
    entry_point=f"{__name__}.single:SwarmTrainingEnv",
    vector_entry_point=f"{__name__}.vector:SwarmVectorEnv",
)
