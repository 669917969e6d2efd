<?xml version="1.0"?>
<package format="3">
  <name>gem_bringup</name>
  <version>0.1.0</version>
  <description>Launch files and example configuration.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>gem_perception</exec_depend>
  <exec_depend>gem_policy</exec_depend>
  <exec_depend>gem_tracking</exec_depend>
  <exec_depend>gem_control</exec_depend>
  <exec_depend>gem_sim_bridge</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <test_depend>launch_testing</test_depend>
  <exec_depend>gem_setup</exec_depend>
  <exec_depend>gem_teleop</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <export><build_type>ament_cmake</build_type></export>
</package>
