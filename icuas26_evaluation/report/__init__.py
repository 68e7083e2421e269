"""The HTML pages: a run's report, the leaderboard and the published site."""
