std_msgs/Header header
float32 vx
float32 vy
float32 yaw_rate
float32 z_distance
