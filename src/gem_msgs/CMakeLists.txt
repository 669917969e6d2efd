cmake_minimum_required(VERSION 3.16)
project(gem_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/Manipulate.action
  msg/ActionChunk.msg
  msg/Cloud.msg
  msg/Command.msg
  msg/Guidance.msg
  msg/Mask.msg
  msg/Orientation.msg
  msg/Task.msg
  msg/Track.msg
  msg/Tracks.msg
  DEPENDENCIES geometry_msgs sensor_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
