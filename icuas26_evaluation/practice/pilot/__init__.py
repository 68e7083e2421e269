"""What `pilot_node` decides, without ROS: when an algorithm flies, and what happens when not."""
