"""`bench`: algorithms over worlds, seeds and swept settings."""
