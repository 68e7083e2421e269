"""A run as typed values, and its logs. Standard library only, so that the sync script runs on a bare Python."""
