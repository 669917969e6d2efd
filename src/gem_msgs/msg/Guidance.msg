# From the teleoperation node to the controller. The tool follows the changes in `travel`.
std_msgs/Header header
# The sum of the operator's moves in the belt frame: x, y and z, then turns about those axes.
float64[6] travel
# From 0 for open fingers to 1 for closed ones.
float64 squeeze
