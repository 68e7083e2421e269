"""Our own recordings: an MCAP file with the settings, the world's files and every tick."""
