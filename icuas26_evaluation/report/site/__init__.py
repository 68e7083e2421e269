"""The organiser's leaderboard, and the published site."""
