std_msgs/Header header
float32 roll
float32 pitch
float32 yaw_rate
uint16 thrust
