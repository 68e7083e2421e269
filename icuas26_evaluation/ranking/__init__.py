"""From many runs to standings."""
