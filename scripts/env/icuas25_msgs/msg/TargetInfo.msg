int64 id
geometry_msgs/Point location
