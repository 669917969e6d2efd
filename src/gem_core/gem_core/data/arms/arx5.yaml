# ARX X5. No acceleration or jerk limit is published, so both are our choice.
urdf: arx5.urdf
flange: link6
acceleration: [10, 10, 10, 10, 10, 10]
jerk: [5000, 5000, 5000, 5000, 5000, 5000]
home: [0, 1.75, 1.1, -0.92, 0, 0]
reach: 0.62
link_radius: 0.055
driver: the arx_x5_controller node of ARX_X5, in its normal mode
frames: {base_link: link0}
