"""The simulated arm on plain joint topics, with no driver between."""

from collections import Counter
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import JointState

from gem_core.cell import Cell
from gem_core.values import CONTROL_PERIOD, Array, Joints
from gem_ros import topics
from gem_ros.joints import JointCodec


class DirectArm:
    """Has the methods of `MockHardware`. `on_command` gets the stamp of each command."""

    def __init__(self, node: Node, cell: Cell, start: Joints, on_command: Callable[[float], None]) -> None:
        self._codec, self._on_command = JointCodec(cell), on_command
        self._wanted = self._previous = start
        self.faults: Counter[str] = Counter()
        self._states = topics.JOINT_STATES.publisher(node)
        topics.JOINT_COMMAND.subscribe(node, self._on_message)

    def _on_message(self, message: JointState) -> None:
        if command := self._codec.read(message):
            self._wanted = command
            self._on_command(command.stamp)

    def setpoint(self, joints: Joints) -> tuple[Array, float]:
        """Positions and opening for the next period."""
        return self._wanted.positions, self._wanted.opening

    def publish(self, joints: Joints) -> bool:
        """Send the state."""
        velocities, self._previous = (joints.positions - self._previous.positions) / CONTROL_PERIOD, joints
        self._states.publish(self._codec.write(joints.stamp, joints.positions, velocities, joints.opening))
        return True
