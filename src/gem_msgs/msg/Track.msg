# One object's top centroid and its motion.
int64 id
geometry_msgs/Point position
geometry_msgs/Vector3 velocity
geometry_msgs/Vector3 acceleration
# Standard deviations.
float64 position_sigma
float64 velocity_sigma
# The greatest length that it has been seen to have, from above.
float64 length
