"""A stream of openings as goals for a gripper's action."""

import math

from rclpy.action import ActionClient
from rclpy.node import Node

from gem_core.cell import Cell
from gem_core.health import Finding, Level
from gem_core.values import Command
from gem_ros.topics import interface

STEP = 0.004  # A smaller change is not worth a goal.
PAUSE = 0.15  # Between two goals that only adjust the opening.


class GripperDriver:
    """Results are not read: a goal that stalls on an object aborts, and the joint states tell of the hold."""

    def __init__(self, node: Node, cell: Cell) -> None:
        assert cell.hardware
        self._gripper, self._driver = cell.gripper, cell.hardware.gripper
        self._parallel = self._driver.protocol == "parallel_gripper_command"
        self._kind = interface("control_msgs.action", "Parallel" * self._parallel + "GripperCommand")
        self._client = ActionClient(node, self._kind, self._driver.action)
        self.rest()

    def rest(self) -> None:
        """The arm has been let go, so the next opening is sent whatever the last was."""
        self._sent, self._sent_at = math.inf, -math.inf

    def send(self, command: Command) -> None:
        """Send a goal if the opening calls for one."""
        opening = command.opening
        if self._driver.protocol == "franka" and opening:  # It takes any narrower goal for a grasp.
            opening = self._gripper.stroke
        adjusting = opening and self._sent
        if abs(opening - self._sent) < STEP or (adjusting and abs(command.stamp - self._sent_at) < PAUSE):
            return
        self._sent, self._sent_at = opening, command.stamp
        goal, position = self._kind.Goal(), self._driver.position(opening / self._gripper.stroke)
        if self._parallel:
            goal.command.name, goal.command.position = [self._driver.joint], [position]
            goal.command.effort = [self._gripper.force]
        else:
            goal.command.position, goal.command.max_effort = position, self._gripper.force
        self._client.send_goal_async(goal)

    def finding(self) -> Finding:
        """Whether the action is served."""
        action, kind = self._driver.action, self._kind.__name__
        if self._client.server_is_ready():
            return Finding("gripper commands", Level.OK, f"{action} is served")
        return Finding(
            "gripper commands", Level.ERROR, f"no {kind} action is served as {action}; start its driver"
        )
