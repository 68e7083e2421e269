"""The one simulator: a world, motion, batteries and cameras.

`PracticeSimulator` flies setpoints. They come from a team's code through `commander`, or from an
algorithm through `shaping`. It knows of no referee or Gymnasium; `SwarmEnv` joins it to those.
"""
