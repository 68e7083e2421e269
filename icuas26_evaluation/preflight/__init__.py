"""What `icuas26-eval check` looks at before a run."""
