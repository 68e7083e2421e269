"""The rules: from snapshots to events, a summary and a verdict."""
