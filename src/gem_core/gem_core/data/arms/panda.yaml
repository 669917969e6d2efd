# Franka Emika Panda, with the limits that Franka publishes.
urdf: panda.urdf
flange: panda_link8
acceleration: [15, 7.5, 10, 12.5, 15, 20, 20]
jerk: [7500, 3750, 5000, 6250, 7500, 10000, 10000]
home: [0, -0.2, 0, -2.2, 0, 2.0, 0]
reach: 0.855
link_radius: 0.075
prefix: panda_
driver: a port of franka_ros2 to libfranka 0.9 (the official one does not drive a Panda)
smooth: true
