cmake_minimum_required(VERSION 3.16)
project(arx5_arm_msg)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/RobotCmd.msg
  msg/RobotStatus.msg
  DEPENDENCIES sensor_msgs std_msgs
)
ament_package()
