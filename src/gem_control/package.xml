<?xml version="1.0"?>
<package format="3">
  <name>gem_control</name>
  <version>0.1.0</version>
  <description>Task phases, action composition, IK, PID and limits.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>gem_core</exec_depend>
  <exec_depend>gem_ros</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
