"""The simulated arm behind the protocol that the cell's real drivers speak."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from gem_core.cell import Cell
from gem_core.isaac import FINGERS
from gem_core.values import CONTROL_PERIOD, Array, Joints
from gem_ros.stamps import header, seconds
from gem_ros.topics import Topic, interface
from gem_sim_bridge.limit_watch import LimitWatch
from gem_sim_bridge.mock_gripper import MockGripper
from gem_sim_bridge.mock_trajectory import TrajectoryController

BROKEN_OFF = 4  # Periods with no setpoint, after which a driver that holds the last one has stopped the arm.
GRIPPER_EVERY, ARX5_EVERY = 7, 2  # Periods between states: about 30 Hz, and 100 Hz.


class MockHardware:
    """`faults` counts what the real drivers would refuse, misread or trip on. `now` gives their clock."""

    def __init__(self, node: Node, cell: Cell, start: Joints, now: Callable[[], float]) -> None:
        assert cell.hardware
        arm, self._fingers = cell.hardware.arm, cell.hardware.gripper
        self._names, self._stroke, self._protocol = (
            list(cell.driver_joints),
            cell.gripper.stroke,
            arm.protocol,
        )
        self.faults: Counter[str] = Counter()
        self._positions, self._opening, self._stamp = start.positions, start.opening, math.nan
        self._watch, self._idle, self._ticks = LimitWatch(cell.arm, CONTROL_PERIOD, self.faults), 0, 0
        self._controller = controller = TrajectoryController(cell, start.positions, self.faults)
        self._gripper = MockGripper(node, cell, self.faults) if self._fingers.action else None
        arx5 = arm.protocol == "arx5"
        listeners: dict[str, tuple[Any, Callable[[Any], None]]] = {
            "trajectory": (JointTrajectory, lambda message: controller.receive(message, now())),
            "forward_position": (Float64MultiArray, lambda message: self._hold(message.data)),
            "piper": (JointState, self._on_piper),
            "arx5": (arx5 and interface("arx5_arm_msg.msg", "RobotCmd"), self._on_arx5),
            "isaac": (JointState, self._on_isaac),
        }
        kind, listener = listeners[arm.protocol]
        Topic(arm.command_topic, kind, 20).subscribe(node, listener)
        self._state_kind = interface("arx5_arm_msg.msg", "RobotStatus") if arx5 else JointState
        self._states = Topic(arm.state_topic, self._state_kind, 50).publisher(node)
        apart = self._fingers.state_topic not in (None, arm.state_topic)
        self._finger_states = (
            Topic(str(self._fingers.state_topic), JointState).publisher(node) if apart else None
        )

    def setpoint(self, joints: Joints) -> tuple[Array, float]:
        """Positions and opening for the next period."""
        self._idle += 1
        if self._gripper:
            self._gripper.update(joints.stamp, joints.opening)
        positions = self._controller.step() if self._protocol == "trajectory" else self._positions
        return positions, self._gripper.opening if self._gripper else self._opening

    def publish(self, joints: Joints) -> bool:
        """Send the states that are due. Says whether the arm's was among them."""
        self._ticks += 1
        stamp, finger = header(joints.stamp, ""), self._fingers.position(joints.opening / self._stroke)
        names, positions = [*self._names, self._fingers.joint], [*joints.positions.tolist(), finger]
        if self._protocol == "arx5":
            if self._ticks % ARX5_EVERY:
                return False
            self._states.publish(self._state_kind(header=stamp, joint_pos=np.array(positions)))
            return True
        if self._finger_states:
            if self._ticks % GRIPPER_EVERY == 0:
                self._finger_states.publish(
                    JointState(header=stamp, name=names[-1:], position=positions[-1:])
                )
            names, positions = names[:-1], positions[:-1]
        if self._protocol == "isaac":
            names, positions = [*names, FINGERS[1]], [*positions, finger]
        elif self._protocol != "piper":  # ros2_control promises no order.
            names, positions = names[::-1], positions[::-1]
        velocities = [0.0] * 6 if self._protocol == "piper" else [math.nan] * len(names)
        self._states.publish(JointState(header=stamp, name=names, position=positions, velocity=velocities))
        return True

    def _hold(self, positions: Any, finger: float | None = None, stamp: float = math.nan) -> None:
        if len(positions) != len(self._names) or not np.isfinite(positions).all():
            self.faults["a command has missing or non-finite positions"] += 1
            return
        # Simulated time does not wait for setpoints, so one that is stamped as the next is no new start.
        if self._idle > BROKEN_OFF and not 0 < stamp - self._stamp < 1.5 * CONTROL_PERIOD:
            self._watch.restart()
        self._positions, self._idle, self._stamp = np.array(positions), 0, stamp
        self._watch.add(self._positions[None])
        if finger is not None:
            self._opening = (
                self._stroke * (finger - self._fingers.closed) / (self._fingers.open - self._fingers.closed)
            )

    def _named(self, message: JointState) -> list[float]:
        named = dict(zip(message.name, message.position, strict=False))
        return [named[name] for name in self._names if name in named]

    def _on_piper(self, message: JointState) -> None:
        if len(message.position) < 7:
            self.faults["a Piper command has no gripper, which closes it"] += 1
        if len(message.velocity) < 7 or not 1 <= message.velocity[6] <= 100:
            self.faults["a Piper command has no speed"] += 1
        self._hold(self._named(message), [*message.position, *[0.0] * 7][6], seconds(message.header))

    def _on_arx5(self, message: Any) -> None:
        if message.mode == 5:
            self._hold(message.joint_pos, message.gripper, seconds(message.header))
        else:
            self.faults["an ARX5 command is not in joint mode"] += 1

    def _on_isaac(self, message: JointState) -> None:
        if len(message.name) != len(message.position) or not set(FINGERS) <= set(message.name):
            self.faults["an Isaac command does not give each joint a position"] += 1
        else:
            finger = message.position[message.name.index(FINGERS[0])]
            self._hold(self._named(message), finger, seconds(message.header))
