"""From raw samples to links and contacts."""
