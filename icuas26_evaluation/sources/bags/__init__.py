"""Turns a rosbag2 into the ticks that a live referee would have had. Start at `bag.py`."""
