"""How many frames of two 640x480 cameras at 30 Hz reach another process, on the shipped DDS settings."""

import argparse
import multiprocessing
import os
import time
from dataclasses import replace

import numpy as np
import rclpy

from gem_core.cell import load_cell
from gem_core.graph import sim_graph
from gem_core.values import Frame
from gem_perception.camera_inputs import CameraInput
from gem_ros import images
from gem_sim.cameras import pinhole

RATE = 30
CELL = load_cell()


def send(count: int) -> None:
    """Publish once both cameras' topics are listened to."""
    rclpy.init()
    node = rclpy.create_node("cameras", namespace="transport")
    publishers = [
        [topic.publisher(node) for topic in images.camera_topics(each)] for each in CELL.cameras.values()
    ]
    frame = Frame(
        "",
        0.0,
        np.ones((480, 640), np.uint16),
        0.001,
        np.ones((480, 640, 3), np.uint8),
        pinhole(640, 480, 80),
    )
    while not all(each.get_subscription_count() for group in publishers for each in group):
        time.sleep(0.1)
    start = time.time() + 1
    for index in range(count):
        time.sleep(max(start + index / RATE - time.time(), 0))
        for group in publishers:
            for publisher, message in zip(
                group[::-1], images.from_frame(replace(frame, stamp=time.time()))[::-1], strict=True
            ):
                publisher.publish(message)
    time.sleep(0.3)


def arrived(seconds: float) -> float:
    """The share of the frames."""
    os.environ.update(sim_graph({}).environment, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    count, stamps = round(seconds * RATE), list[float]()
    sender = multiprocessing.get_context("spawn").Process(target=send, args=(count,), daemon=True)
    sender.start()
    rclpy.init()
    node = rclpy.create_node("listener", namespace="transport")
    for name in CELL.cameras:
        CameraInput(node, CELL, name, time.time, lambda frame: stamps.append(frame.stamp))
    while sender.is_alive():
        rclpy.spin_once(node, timeout_sec=0.1)
    rclpy.shutdown()
    return len(stamps) / (count * len(CELL.cameras))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    print(f"{arrived(parser.parse_args().seconds):.4f}")
