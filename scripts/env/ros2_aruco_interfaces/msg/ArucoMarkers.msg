std_msgs/Header header
int64[] marker_ids
geometry_msgs/Pose[] poses
