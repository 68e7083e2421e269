"""The one simulator: a world, motion, batteries and cameras.

It takes commands, and gives observations and the samples that a referee would hear. It knows of no
referee, algorithm or Gymnasium; `SwarmEnv` joins it to those.
"""
