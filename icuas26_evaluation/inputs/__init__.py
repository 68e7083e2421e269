"""Reading files as people save them: text, numbers, YAML and tables."""
