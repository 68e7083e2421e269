"""Runs on disk: logs, corrections, recordings, bags and rankings."""
