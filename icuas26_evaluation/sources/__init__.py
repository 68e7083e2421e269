"""Where ticks come from: the topics, their wire formats, and each kind of file."""
