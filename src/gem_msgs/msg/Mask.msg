# The points of one Cloud that the network takes for objects.
sensor_msgs/PointCloud2 points
float64[6] tool_pose
