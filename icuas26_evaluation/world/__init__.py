"""The arena: its map, mesh, base, pads, markers and bounds."""
