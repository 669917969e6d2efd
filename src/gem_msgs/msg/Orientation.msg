# Rotate's goal. Give a cloud, or ask for one to be captured, or give just an angle.

# An object as it should lie: x, y and z in the belt frame, anywhere along or across the belt.
# A packed rgb field helps with objects that are nearly round.
sensor_msgs/PointCloud2 cloud
# Take the cloud from the wrist camera: the first object shows how the rest should lie.
bool capture
# Radians anticlockwise from above, added to the cloud's yaw. With no cloud, each object is turned by this.
float64 angle
