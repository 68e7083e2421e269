"""One file for each subcommand of `uav-testing`; each has `run(arguments) -> int`."""
