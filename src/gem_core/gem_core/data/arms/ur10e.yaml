# Universal Robots UR10e. UR publishes no acceleration or jerk limit: the first is that of its MoveIt
# configuration, and the second is our choice.
urdf: ur10e.urdf
flange: link6
acceleration: [5, 5, 5, 5, 5, 5]
jerk: [2500, 2500, 2500, 2500, 2500, 2500]
home: [0, -1.5, 1.9, -1.9708, -1.5708, 0]
reach: 1.3
link_radius: 0.1
driver: Universal_Robots_ROS2_Driver
frames: {base_link: link0, tool0: link6}
