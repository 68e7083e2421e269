"""Where the checkout and the real data are. The real data's folders come from:

- competition/, finals/: config/ and worlds/ of larics/icuas26_competition b6c44c7 and
  larics/icuas25_finals 371e864.
- icuas25/, hero/: worlds of larics/icuas25_competition 0f63942 and 40ddccd,
  ghost-drones/icuas25_competition 443d13e and KhAlamdar11/hero_crazyflies_benchmarking 32ea4ed.
- geometry/: reference answers for four maps, from liboctomap 1.9.7 and brute force.
- crash_bag/: UCSD-SASLab/crazyswarm2 7e6d0ef.
- gazebo/, gazebo_close/: our own flights in Gazebo Garden 7.6, with its state and contacts.
- discharge/: RaresCraciun/Crazyflie-2.0-battery-data c27ce17.
- autopilot/: flights in swarm-subnet/swarm 3552fb3.
- uav_testing/: logs and tests of Aerialist, Surrealist and the UAV Testing Competition, and
  PX4-Avoidance results from swat-lab-optimization/RILaST f92df1c and
  se-fbk/UAV-Testing-Competition b9b6e63.
"""

from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parents[2]
REAL_DATA = REPO.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(
    not REAL_DATA.is_dir(), reason="the real data is not at ../shared/data"
)
