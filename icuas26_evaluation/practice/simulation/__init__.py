"""The simulator: motion, batteries and cameras."""
