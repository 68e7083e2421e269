# The UNOFFICIAL score, out of 100. The rulebook names three benchmarks but publishes no points.
#
#   (connectivity + mission time + targets) * infraction_factor ^ infractions

connectivity_points: 30.0   # times the connected share of the mission
mission_time_points: 30.0   # times the mission time over reference_time
target_points: 40.0         # shared among the world's targets
error_decay: 2.0            # a target that is off by e metres earns exp(-error_decay * e) of its share
infraction_factor: 0.9      # for each touch, and each recharge after a UAV's first

# The mission time that earns full points, in seconds. Empty: the scenario's longest valid run.
reference_time:

# The connected share is of at least this many seconds, so that a short hop earns little
share_time: 60

# Teams rank by the average of this many of their best runs
best_runs: 3
