"""The `icuas26-eval` command, one file per subcommand."""
