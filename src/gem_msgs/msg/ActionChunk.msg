# Interaction actions. Step k is due 0.05 k seconds after the stamp, which is the exposure's.
uint8 RUNNING=0
uint8 DONE=1
uint8 FAILED=2

std_msgs/Header header
int64 target_id
int64 attempt
# Where the target was taken to be at the stamp.
geometry_msgs/Point anchor
# Six numbers a step (x, y, z, roll, pitch, yaw), added to the tracking pose over the anchor.
float64[] offsets
# One gripper command a step.
float64[] openings
uint8 status
