"""Judging a recording, a bag or a table from start to end, with no ROS."""
