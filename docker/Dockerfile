# GEM on stock ROS 2 Jazzy. Build from the repository's root, or with compose.yaml.
FROM ros:jazzy-ros-base

# PyTorch's CUDA wheels carry their own libraries, so the two images differ in this index alone.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

SHELL ["/bin/bash", "-c"]
WORKDIR /opt/gem
COPY . .
RUN docker/install.sh "$TORCH_INDEX" && rm -rf /var/lib/apt/lists/* build log

ENTRYPOINT ["/opt/gem/docker/entrypoint.sh"]
CMD ["ros2", "launch", "gem_bringup", "sim.launch.py"]
