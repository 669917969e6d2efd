# The environment that the ROS 2 wheels need. The virtual environment's activate script sources this.
export AMENT_PREFIX_PATH="$VIRTUAL_ENV" CMAKE_PREFIX_PATH="$VIRTUAL_ENV"
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
# Without these two, the wheels start Python again with a library path of their own.
export _ROS_WHEELS_BOOTSTRAP_COMPLETE=1
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$VIRTUAL_ENV/lib$(printf ':%s' "$VIRTUAL_ENV"/lib/python3*/site-packages/ros_*.libs)"
