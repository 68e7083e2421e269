string name
geometry_msgs/Pose pose
