# Every object in view at an exposure, in the belt frame. It is sent for each cloud, empty or not.
std_msgs/Header header
Track[] tracks
