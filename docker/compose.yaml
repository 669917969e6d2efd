# docker compose -f docker/compose.yaml run --rm sim
# CELL=/path/to/cell.yaml docker compose -f docker/compose.yaml up real
x-gem: &gem
  image: gem:cpu
  build: {context: .., dockerfile: docker/Dockerfile}
  network_mode: host
  ipc: host  # Images travel by shared memory.
  init: true
  stop_signal: SIGINT
  stop_grace_period: 15s  # The guard lifts the arm clear before it exits.
  environment:
    ROS_AUTOMATIC_DISCOVERY_RANGE: ${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}
    ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}

services:
  sim:
    <<: *gem

  real:
    <<: *gem
    profiles: [real]
    command: ros2 launch gem_bringup real.launch.py cell:=/cell.yaml
    volumes:
      - ${CELL:-./cell.yaml}:/cell.yaml:ro
      - /dev:/dev
    device_cgroup_rules: ["c 81:* rmw", "c 189:* rmw"]  # Video and USB, for RealSense cameras.

  train:
    <<: *gem
    profiles: [train]
    image: gem:cuda
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args: {TORCH_INDEX: "https://pypi.org/simple"}
    command: scripts/make-weights.sh
    volumes: [../runs:/opt/gem/runs]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
