# AgileX Piper. Speed and acceleration are the caps of the maker's SDK. The jerk limit is our choice.
urdf: piper.urdf
flange: link6
acceleration: [5, 5, 5, 5, 5, 5]
jerk: [2500, 2500, 2500, 2500, 2500, 2500]
home: [0, 1.75, -0.9, 0, 0.81, 0]
reach: 0.626
link_radius: 0.055
driver: piper_ros, with its commands not remapped to /joint_states
frames: {base_link: link0}
