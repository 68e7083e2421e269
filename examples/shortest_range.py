"""Judge one flight at shorter and shorter radio ranges. Usage: shortest_range.py RECORDING"""

import sys

from icuas26_evaluation import judge

for comm_range in (10, 6, 3, 1.5, 0.5):
    links = judge(sys.argv[1], comm_range=comm_range).summary.connectivity
    print(f"{comm_range:>4} m: connected {links.connected_time:.1f} of {links.judged_time:.1f} s")
