#!/usr/bin/env bash
# Usage: install.sh TORCH_INDEX. Builds the workspace on stock ROS 2 Jazzy, as root, from the repository's root.
set -eo pipefail
source /opt/ros/jazzy/setup.bash
apt-get update
apt-get install -y --no-install-recommends python3-venv libusb-1.0-0
rosdep update --rosdistro jazzy
rosdep install -y --from-paths src --ignore-src

# Jazzy's messages are built against numpy 1.26, and OpenCV's wheels need numpy 2 from 4.12 on.
python3 -m venv --system-site-packages /opt/gem-venv
source /opt/gem-venv/bin/activate
pip install --no-cache-dir --index-url "$1" torch
pip install --no-cache-dir . 'numpy<2' 'opencv-python-headless<4.12' 'setuptools<80'
python -m colcon build --base-paths src --merge-install
