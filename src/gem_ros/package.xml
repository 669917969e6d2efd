<?xml version="1.0"?>
<package format="3">
  <name>gem_ros</name>
  <version>0.1.0</version>
  <description>What the ROS nodes share.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>gem_core</exec_depend>
  <exec_depend>gem_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
