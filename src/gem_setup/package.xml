<?xml version="1.0"?>
<package format="3">
  <name>gem_setup</name>
  <version>0.1.0</version>
  <description>Calibration, checks and views, for bringing up a cell.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>gem_control</exec_depend>
  <exec_depend>gem_perception</exec_depend>
  <exec_depend>gem_policy</exec_depend>
  <exec_depend>gem_tracking</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
