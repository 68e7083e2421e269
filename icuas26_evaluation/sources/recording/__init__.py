"""Our own recordings, format 1: an MCAP file with the settings, the world's files and every tick."""
