<?xml version="1.0"?>
<package format="3">
  <name>gem_teleop</name>
  <version>0.1.0</version>
  <description>Teleoperation, recording, and recordings as demonstrations.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>gem_learning</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>gem_ros</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
