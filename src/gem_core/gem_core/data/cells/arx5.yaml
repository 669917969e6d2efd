# An ARX X5 0.22 m above a 0.3 m belt. The gripper's force and shape are estimates.
arm: arx5

gripper:
  joint: finger_joint
  tool: {xyz: [0.145, 0, 0], rpy: [3.1416, -1.5708, 0]}
  stroke: 0.088
  speed: 0.3
  force: 40
  finger: [0.018, 0.01, 0.065]
  tip: 0.009
  palm: [0.06, 0.15, 0.089]

cameras:
  wrist:
    mount: wrist
    pose: {xyz: [0.075, 0, -0.06], rpy: [-0.49, 0, 1.5708]}
    color_topic: wrist/color/image_raw
    depth_topic: wrist/aligned_depth_to_color/image_raw
    info_topic: wrist/color/camera_info
  external:
    mount: fixed
    pose: {xyz: [0.78, 0.2, 0.5], rpy: [-2.53, 0, 1.5708]}
    color_topic: external/color/image_raw
    depth_topic: external/aligned_depth_to_color/image_raw
    info_topic: external/color/camera_info

belt:
  pose: {xyz: [0.28, 0, -0.22], rpy: [0, 0, -1.5708]}
  width: 0.3

# The rest is in the belt frame: x along the belt, y away from the arm, z up from the surface.
view: {lower: [-0.95, -0.18, -0.0125], upper: [0.7, 0.18, 0.26]}
workspace: {lower: [-0.45, -0.4, 0.012], upper: [0.45, 0.17, 0.3], inner_radius: 0.16, radius: 0.45}
ready: [-0.22, -0.03, 0.26]
bin: [-0.32, -0.35, 0.25]

control: {speed: 0.6, turn_speed: 1.8}

hardware:
  arm: {protocol: arx5, command_topic: arm_cmd, state_topic: arm_status}
  gripper: {protocol: with_arm, joint: gripper, open: 5.03}  # Read your own driver's value when it is open.
