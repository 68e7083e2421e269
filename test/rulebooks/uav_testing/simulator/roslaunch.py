"""Stands in for PX4 and Gazebo: the practice pilot flies what Aerialist hands over."""

import json
import math
import os
import sys
import time
from pathlib import Path

from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Obstacle
from icuas26_evaluation.rulebooks.uav_testing.practice_pilot import encode_log, fly

given = dict(word.split(":=") for word in sys.argv if ":=" in word)
assert Path(sys.argv[1]).is_file(), "no launch file"
assert Path(given.get("box_path", sys.argv[1])).is_file(), "no model of a box"  # 0.2.1 names none

home = Path(os.environ["ROS_HOME"])
calls = home / "calls.txt"
calls.write_text("")
print("INFO  [logger] Opened full log file: ./flight.ulg\nINFO  [tone_alarm] home set", flush=True)
while "start_mission" not in calls.read_text():
    time.sleep(0.05)
if os.environ.get("SIMULATOR_HANGS"):
    (home / "pid.tmp").write_text(str(os.getpid()))
    (home / "pid.tmp").rename(home / "pid")
    time.sleep(600)

boxes = []
for name in {"obst", "obst2", "obst3"} & given.keys():
    # Gazebo's x is east and its y north.
    width, length, height, y, x, yaw = (
        float(given[f"{name}_{key}"]) for key in ("l", "w", "h", "x", "y", "yaw")
    )
    boxes.append(Obstacle(length, width, height, x, y, rotation=-math.degrees(yaw)))
(plan,) = (
    call[1][0]
    for call in map(json.loads, calls.read_text().splitlines())
    if call[0] == "upload_mission"
)
(home / "flight.ulg").write_bytes(encode_log(*fly(boxes, read_mission(Path(plan)))))
print("INFO  [logger] closed logfile", flush=True)
time.sleep(600)
