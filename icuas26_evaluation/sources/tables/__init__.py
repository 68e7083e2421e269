"""Turns a table of poses into the ticks that a live referee would have had."""

from icuas26_evaluation.sources.tables.pose_table import PoseTable, has_pose_columns, is_table

__all__ = ["PoseTable", "has_pose_columns", "is_table"]
