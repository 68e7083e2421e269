"""Plumbing that knows nothing of refereeing: errors, files, formats, the terminal, processes."""
