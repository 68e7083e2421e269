std_msgs/Header header
float32 x
float32 y
float32 z
float32 yaw
