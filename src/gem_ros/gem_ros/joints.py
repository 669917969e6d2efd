"""Joint messages. Joints go by name, because drivers promise no order."""

import numpy as np
from sensor_msgs.msg import JointState

from gem_core.cell import Cell
from gem_core.values import Array, Joints
from gem_ros.stamps import header, seconds


class JointCodec:
    """The arm's joints and the gripper's finger joint, which stands at half the opening."""

    def __init__(self, cell: Cell) -> None:
        self._arm = cell.arm.chain.names
        self._finger = cell.gripper.joint
        self._opening: float | None = None

    def write(self, stamp: float, positions: Array, velocities: Array, opening: float) -> JointState:
        """A state or a command."""
        return JointState(
            header=header(stamp, ""),
            name=[*self._arm, self._finger],
            position=[*positions.tolist(), float(opening) / 2],
            velocity=[*velocities.tolist(), 0.0],
        )

    def read(self, message: JointState) -> Joints | None:
        """The state, if the message has every arm joint. The finger may come in messages of its own."""
        named = dict(zip(message.name, message.position, strict=False))
        if self._finger in named:
            self._opening = 2 * named[self._finger]
        if self._opening is None or not all(name in named for name in self._arm):
            return None
        return Joints(seconds(message.header), np.array([named[name] for name in self._arm]), self._opening)
