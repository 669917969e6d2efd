# A Piper 0.32 m above a 0.3 m belt. Its wrist bends 70 degrees at most, so it must reach down to point down.
# The gripper's speed and shape are estimates.
arm: piper

gripper:
  joint: gripper_joint1
  tool: {xyz: [0, 0, 0.127], rpy: [0, 0, 3.1416]}
  stroke: 0.07
  speed: 0.1
  force: 40
  finger: [0.018, 0.01, 0.06]
  tip: 0.009
  palm: [0.06, 0.145, 0.076]

cameras:
  wrist:
    mount: wrist
    pose: {xyz: [0.075, 0, -0.06], rpy: [-0.49, 0, 1.5708]}
    color_topic: wrist/color/image_raw
    depth_topic: wrist/aligned_depth_to_color/image_raw
    info_topic: wrist/color/camera_info
  external:
    mount: fixed
    pose: {xyz: [0.78, 0.2, 0.4], rpy: [-2.53, 0, 1.5708]}
    color_topic: external/color/image_raw
    depth_topic: external/aligned_depth_to_color/image_raw
    info_topic: external/color/camera_info

belt:
  pose: {xyz: [0.28, 0, -0.32], rpy: [0, 0, -1.5708]}
  width: 0.3

# The rest is in the belt frame: x along the belt, y away from the arm, z up from the surface.
view: {lower: [-0.95, -0.18, -0.0125], upper: [0.7, 0.18, 0.26]}
workspace: {lower: [-0.45, -0.4, 0.012], upper: [0.45, 0.17, 0.3], inner_radius: 0.16, radius: 0.45}
ready: [-0.22, -0.03, 0.26]
bin: [-0.32, -0.35, 0.25]

hardware:
  arm: {protocol: piper, command_topic: joint_ctrl_single, state_topic: joint_states_single}
  gripper: {protocol: with_arm, joint: gripper, open: 0.07}
