"""Turns a table of poses into the ticks that a live referee would have had."""
