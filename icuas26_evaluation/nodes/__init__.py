"""The ROS 2 nodes: they convert messages and call the core."""

import os

# The matrices are tiny, and idle BLAS threads would spin on cores that the simulator needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
