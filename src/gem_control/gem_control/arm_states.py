"""The joint states of a real arm and its gripper, from whatever their drivers publish."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from gem_core.cell import Cell
from gem_core.health import SILENCE, Finding, Level, Pulse
from gem_core.values import Joints
from gem_ros.stamps import seconds
from gem_ros.topics import Topic, interface

LEAST_RATE = 25.0
GRIPPER_TIMEOUT = 0.12
OUT_OF_RANGE = 0.05


class ArmStates:
    """Calls `on_joints` with each whole state. There is none while the gripper's is missing or old."""

    def __init__(self, node: Node, cell: Cell, on_joints: Callable[[Joints], None]) -> None:
        assert cell.hardware
        self._cell, self._clock, self._on_joints = cell, node.get_clock(), on_joints
        self._names, arm, self._gripper = cell.driver_joints, cell.hardware.arm, cell.hardware.gripper
        self._seen: dict[str, None] = {}
        self._pulse = Pulse("joint states", arm.state_topic, LEAST_RATE, cell.control.joint_timeout / 2)
        self._opening, self._felt_at = math.nan, -math.inf
        self._heard = self._gripper_heard = self._whole_at = -math.inf
        self.joints: Joints | None = None
        self._topic = arm.state_topic
        if arm.protocol == "arx5":
            kind = interface("arx5_arm_msg.msg", "RobotStatus")
            Topic(arm.state_topic, kind, 50, from_driver=True).subscribe(node, self._on_arx5)
        else:
            for name in {arm.state_topic, self._gripper.state_topic or arm.state_topic}:
                Topic(name, JointState, 50, from_driver=True).subscribe(node, self._on_message)

    def _on_arx5(self, message: Any) -> None:
        self._take(seconds(message.header), [*self._names, self._gripper.joint], message.joint_pos)

    def _on_message(self, message: JointState) -> None:
        self._take(seconds(message.header), message.name, message.position)

    def _take(self, stamp: float, names: list[str], positions: Any) -> None:
        named = {name: value for name, value in zip(names, positions, strict=False) if math.isfinite(value)}
        gripper, now, wall = self._gripper, self._clock.now().nanoseconds / 1e9, time.monotonic()
        self._seen |= dict.fromkeys(named)
        self._heard = wall
        if gripper.joint in named:
            share = (named[gripper.joint] - gripper.closed) / (gripper.open - gripper.closed)
            self._opening, self._felt_at, self._gripper_heard = share * self._cell.gripper.stroke, now, wall
        if all(name in named for name in self._names):
            self._pulse.add(stamp, now, wall)
            self._whole_at = wall
            if abs(now - self._felt_at) < GRIPPER_TIMEOUT:
                self.joints = Joints(stamp, np.array([named[name] for name in self._names]), self._opening)
                self._on_joints(self.joints)

    def findings(self) -> list[Finding]:
        """The states' rate and clock, their names, and whether the readings are possible."""
        wall, cell, gripper = time.monotonic(), self._cell, self._gripper
        seen = ", ".join(self._seen) or "none"
        if wall - self._heard < SILENCE < wall - self._whole_at:
            text = f"{self._topic} must have {', '.join(self._names)}, from {cell.arm.driver}"
            return [
                Finding("joint states", Level.ERROR, f"{text}. The names seen are {seen}; see joint_prefix")
            ]
        findings, chain = [self._pulse.finding(wall)], cell.arm.chain
        if wall - self._gripper_heard > SILENCE:
            text = (
                f"no {gripper.joint} comes on {gripper.state_topic or self._topic}; the names seen are {seen}"
            )
            findings.append(Finding("gripper state", Level.ERROR, text))
        elif not -0.15 < self._opening / cell.gripper.stroke < 1.15:
            text = f"it reads as {1000 * self._opening:.0f} mm; mend hardware.gripper.open and closed"
            findings.append(Finding("gripper state", Level.ERROR, text))
        positions = self.joints.positions if self.joints else chain.lower
        if np.maximum(chain.lower - positions, positions - chain.upper).max() > OUT_OF_RANGE:
            findings.append(
                Finding("joint range", Level.ERROR, "a joint is beyond its range; is this the cell's arm?")
            )
        return findings
