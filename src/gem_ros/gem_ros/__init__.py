"""What the ROS nodes share."""
