"""Find where one relay sees both the base and a point. Usage: place_relay.py MAP.bt X Y Z"""

import sys

import numpy as np

from icuas26_evaluation import VoxelMap

arena = VoxelMap.load(sys.argv[1])
ends = np.array([(0.0, 0.0, 0.25), [float(word) for word in sys.argv[2:5]]])

spots = np.random.default_rng(0).uniform((-10, -10, 1), (10, 10, 3), size=(20_000, 3))
spots = spots[arena.clearance(spots, above_z=0.3) > 0.5]
for end in ends:
    spots = spots[~arena.blocked(spots, np.broadcast_to(end, spots.shape))]
if not len(spots):
    sys.exit("One relay is not enough.")

longest_link = np.linalg.norm(spots[:, None] - ends, axis=2).max(axis=1)
best = spots[longest_link.argmin()]
print("Relay at", *best.round(2), f"needs a range of {longest_link.min():.2f} m")
