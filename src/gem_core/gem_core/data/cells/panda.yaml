# A Panda with a Franka Hand, 0.45 m from the centre line of a 0.4 m belt. Metres, radians and seconds.
arm: panda

gripper:
  joint: panda_finger_joint1
  tool: {xyz: [0, 0, 0.1034], rpy: [0, 0, -0.7854]}
  stroke: 0.08
  speed: 0.1
  force: 50
  finger: [0.02, 0.012, 0.046]
  tip: 0.009
  palm: [0.06, 0.2, 0.066]
  thinnest: 0.001

cameras:
  wrist:
    mount: wrist
    pose: {xyz: [0.075, 0, -0.06], rpy: [-0.49, 0, 1.5708]}
    color_topic: wrist/color/image_raw
    depth_topic: wrist/aligned_depth_to_color/image_raw
    info_topic: wrist/color/camera_info
  external:
    mount: fixed
    pose: {xyz: [0.95, 0.2, 0.72], rpy: [-2.53, 0, 1.5708]}
    color_topic: external/color/image_raw
    depth_topic: external/aligned_depth_to_color/image_raw
    info_topic: external/color/camera_info

belt:
  pose: {xyz: [0.45, 0, 0], rpy: [0, 0, -1.5708]}
  width: 0.4

# The rest is in the belt frame: x along the belt, y away from the arm, z up from the surface.
view: {lower: [-0.95, -0.23, -0.0125], upper: [0.7, 0.23, 0.26]}
workspace: {lower: [-0.6, -0.55, 0.012], upper: [0.6, 0.22, 0.42], inner_radius: 0.28, radius: 0.72}
ready: [-0.5, -0.03, 0.27]
bin: [-0.44, -0.42, 0.25]

hardware:
  arm: {command_topic: panda_arm_controller/joint_trajectory, state_topic: franka/joint_states}
  gripper:
    protocol: franka
    action: franka_gripper/gripper_action
    state_topic: franka_gripper/joint_states
    joint: panda_finger_joint1
    open: 0.04
