"""Seeded arenas."""
