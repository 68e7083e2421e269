"""What the live referee shows: RViz, the scoreboard and the diagnostics."""
