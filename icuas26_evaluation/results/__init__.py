"""A run's files on disk."""
