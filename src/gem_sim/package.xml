<?xml version="1.0"?>
<package format="3">
  <name>gem_sim</name>
  <version>0.1.0</version>
  <description>The MuJoCo conveyor world, its cameras, judges and experts.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>gem_core</exec_depend>
  <exec_depend>gem_perception</exec_depend>
  <exec_depend>gem_control</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
