<?xml version="1.0"?>
<package format="3">
  <name>gem_sim_bridge</name>
  <version>0.1.0</version>
  <description>A simulator standing in for the hardware.</description>
  <maintainer email="maintainers@users.noreply.gem.example">GEM maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>gem_sim</exec_depend>
  <exec_depend>gem_ros</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
