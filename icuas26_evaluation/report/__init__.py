"""The HTML pages: a run's report and the leaderboard. Each is one file that needs no network."""
