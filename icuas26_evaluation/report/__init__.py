"""The HTML pages: a run's report, the leaderboard and the published site. Each is one file that needs no network."""
