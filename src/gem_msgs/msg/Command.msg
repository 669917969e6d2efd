# From the controller to the guard, every control period. It is also the controller's heartbeat.
std_msgs/Header header
# In the order of the arm's chain. Empty while the controller has let go of the arm.
float64[] positions
float64[] velocities
float64 opening
# The velocity in x and y of what the tool is following. The guard keeps to it if it has to lift the tool.
float64[2] drift
# Why no work is being done; empty if all is well.
string fault
