"""`hardware_safety_node`, which calls real drones home."""
