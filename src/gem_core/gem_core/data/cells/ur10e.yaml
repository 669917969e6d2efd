# A UR10e with a parallel gripper of a Robotiq 2F-85's figures, 0.7 m from the centre line of a 0.4 m belt.
arm: ur10e

gripper:
  joint: finger_joint
  tool: {xyz: [0, 0, 0.15]}
  stroke: 0.085
  speed: 0.15
  force: 60
  finger: [0.022, 0.014, 0.06]
  tip: 0.009
  palm: [0.075, 0.125, 0.099]

cameras:
  wrist:
    mount: wrist
    pose: {xyz: [0.075, 0, -0.06], rpy: [-0.49, 0, 1.5708]}
    color_topic: wrist/color/image_raw
    depth_topic: wrist/aligned_depth_to_color/image_raw
    info_topic: wrist/color/camera_info
  external:
    mount: fixed
    pose: {xyz: [1.2, 0.2, 0.72], rpy: [-2.53, 0, 1.5708]}
    color_topic: external/color/image_raw
    depth_topic: external/aligned_depth_to_color/image_raw
    info_topic: external/color/camera_info

belt:
  pose: {xyz: [0.7, 0, 0], rpy: [0, 0, -1.5708]}
  width: 0.4

# The rest is in the belt frame: x along the belt, y away from the arm, z up from the surface.
view: {lower: [-0.95, -0.23, -0.0125], upper: [0.7, 0.23, 0.26]}
workspace: {lower: [-0.65, -0.55, 0.012], upper: [0.65, 0.22, 0.42], inner_radius: 0.42, radius: 1.1}
ready: [-0.4, -0.03, 0.27]
bin: [-0.44, -0.42, 0.25]

hardware:
  arm: {command_topic: scaled_joint_trajectory_controller/joint_trajectory}
  gripper:
    protocol: parallel_gripper_command
    action: robotiq_gripper_controller/gripper_cmd
    joint: robotiq_85_left_knuckle_joint
    open: 0.0
    closed: 0.8
