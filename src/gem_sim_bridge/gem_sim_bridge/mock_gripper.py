"""A stand-in for the gripper actions of ros2_control and of the Franka Hand."""

from collections import Counter
from typing import Any

from rclpy.action import ActionServer
from rclpy.node import Node

from gem_core.cell import Cell
from gem_ros.topics import interface

REACHED = 0.002
STALL_TIMEOUT = 1.0


class MockGripper:
    """A goal that stalls on an object is aborted, but the fingers keep to `opening`."""

    def __init__(self, node: Node, cell: Cell, faults: Counter[str]) -> None:
        assert cell.hardware
        self._driver, self._stroke, self._faults = cell.hardware.gripper, cell.gripper.stroke, faults
        self._parallel = self._driver.protocol == "parallel_gripper_command"
        self._kind = interface("control_msgs.action", "Parallel" * self._parallel + "GripperCommand")
        self.opening = self._measured = self._stroke
        self._goal: Any = None
        self._now = self._began = 0.0
        self._server = ActionServer(
            node, self._kind, self._driver.action, self._end, handle_accepted_callback=self._begin
        )

    def _begin(self, goal: Any) -> None:
        if self._goal:
            self._goal.execute()
        self._goal, self._began = goal, self._now
        positions = goal.request.command.position if self._parallel else [goal.request.command.position]
        share = (
            (positions[0] - self._driver.closed) / (self._driver.open - self._driver.closed)
            if positions
            else -1
        )
        if len(positions) != 1 or not -1e-6 <= share <= 1 + 1e-6:
            self._faults["gripper goal out of range"] += 1
        else:
            grasp = self._driver.protocol == "franka" and share * self._stroke < self._measured - REACHED
            self.opening = 0.0 if grasp else share * self._stroke

    def _end(self, goal: Any) -> object:
        (goal.succeed if abs(self._measured - self.opening) < REACHED else goal.abort)()
        return self._kind.Result()

    def update(self, now: float, measured: float) -> None:
        """Follow the fingers."""
        self._now, self._measured = now, measured
        if self._goal and (abs(measured - self.opening) < REACHED or now - self._began > STALL_TIMEOUT):
            self._goal.execute()
            self._goal = None
