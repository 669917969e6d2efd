"""A cell's drivers as a short-lived command sees them. Nothing is sent to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter

from gem_control.link import Link
from gem_core.cell import Cell
from gem_core.health import Finding
from gem_core.values import Frame
from gem_perception.camera_inputs import CameraInput


class Senses:
    """The newest joint state and frames, and the findings on their topics."""

    def __init__(self, node: Node, cell: Cell) -> None:
        self.spin = partial(rclpy.spin_once, node, timeout_sec=0.05)
        self.link = Link(node, cell, lambda _: None)
        self._cameras = [CameraInput(node, cell, name, self._now, lambda _: None) for name in cell.cameras]

    def _now(self) -> float | None:
        return self.link.states.joints.stamp if self.link.states.joints else None

    @property
    def frames(self) -> list[Frame]:
        """Of the cameras that have given one."""
        return [camera.frame for camera in self._cameras if camera.frame]

    def camera_findings(self) -> list[Finding]:
        """One for each camera."""
        return [camera.finding() for camera in self._cameras]


@contextmanager
def sensing(cell: Cell, name: str, namespace: str, sim_time: bool) -> Iterator[Senses]:
    """Join the ROS graph for a while."""
    rclpy.init()
    try:
        node = Node(
            name, namespace=namespace, parameter_overrides=[Parameter("use_sim_time", value=sim_time)]
        )
        yield Senses(node, cell)
    finally:
        rclpy.try_shutdown()
