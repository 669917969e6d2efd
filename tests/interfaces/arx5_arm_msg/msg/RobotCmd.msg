std_msgs/Header header
float64[6] end_pos
float64[6] joint_pos
float64 gripper
int64 mode
