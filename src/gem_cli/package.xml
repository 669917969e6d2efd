<?xml version="1.0"?>
<package format="3">
  <name>gem_cli</name>
  <version>0.1.0</version>
  <description>The gem command.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>gem_learning</exec_depend>
  <exec_depend>gem_setup</exec_depend>
  <exec_depend>gem_teleop</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
