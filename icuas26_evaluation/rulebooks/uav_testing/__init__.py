"""The UAV Testing Competition. Its frame is x north, y east, z up, in metres."""
