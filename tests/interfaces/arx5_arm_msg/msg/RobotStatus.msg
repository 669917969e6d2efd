std_msgs/Header header
float64[6] end_pos
float64[7] joint_pos
float64[7] joint_vel
float64[7] joint_cur
