<?xml version="1.0"?>
<package format="3">
  <name>gem_core</name>
  <version>0.1.0</version>
  <description>Cell configuration, kinematics and the value types that the stages exchange.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
