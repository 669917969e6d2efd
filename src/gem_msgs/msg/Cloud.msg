# Every camera's view as one voxelised cloud in the belt frame, stamped with the exposure.
# The fields are x, y, z and rgb; the spare byte of rgb is the share of the voxel that the wrist camera saw.
sensor_msgs/PointCloud2 cloud
# The tool at the exposure: x, y, z, roll, pitch, yaw. Zero angles point the fingers down.
float64[6] tool_pose
# The gap between the fingers.
float64 opening
