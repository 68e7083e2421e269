"""Turns a rosbag2 of the competition's topics into the ticks that a live referee would have had."""

from icuas26_evaluation.sources.bags.bag import Bag, open_bag

__all__ = ["Bag", "open_bag"]
