name: Stock Jazzy
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}
jobs:
  launch:
    runs-on: ubuntu-24.04
    container: {image: "ros:jazzy-ros-base", options: --shm-size=1g}
    timeout-minutes: 40
    env: {ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST}
    steps:
      - uses: actions/checkout@v4
      - run: docker/install.sh https://download.pytorch.org/whl/cpu
      - run: docker/entrypoint.sh launch_test tests/test_sim_launch.py
      - run: docker/entrypoint.sh launch_test tests/test_real_launch.py
