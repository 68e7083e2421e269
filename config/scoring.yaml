# The points of the UNOFFICIAL score. The rulebook names three benchmarks but publishes no point values.
# Each log stores the points that it was scored with, so a change here affects only later runs.

# Threats found, and how accurately
target_found: 10.0          # for each target whose last report is within target_error_limit
target_accuracy: 5.0        # for each such target: in full at no error, falling to nothing at the limit
target_error_limit: 1.0     # metres
decoy_reported: -2.0        # for each decoy id
unknown_id_reported: -2.0   # for each id that is not in the world

# Connectivity
fully_connected: 30.0       # times the share of the run in which the network was whole

# The AGV
agv_connected_minute: 3.0   # for each minute in which the AGV could reach the base

# The rulebook allows one recharge for each UAV and names no penalty for more
extra_recharge: 0.0

# Teams rank by the average of this many of their best valid runs
best_runs: 3
