"""Joint messages. Joints go by name, because drivers promise no order."""

import numpy as np
from gem_msgs import msg
from sensor_msgs.msg import JointState

from gem_core.cell import Cell
from gem_core.values import Array, Command, Joints
from gem_ros.stamps import header, seconds


class JointCodec:
    """The arm's joints and the gripper's finger joint, which stands at half the opening."""

    def __init__(self, cell: Cell) -> None:
        self._arm = cell.arm.chain.names
        self._finger = cell.gripper.joint
        self._opening: float | None = None

    def write(self, stamp: float, positions: Array, velocities: Array | None, opening: float) -> JointState:
        """A state or a command."""
        return JointState(
            header=header(stamp, ""),
            name=[*self._arm, self._finger],
            position=[*positions.tolist(), float(opening) / 2],
            velocity=[] if velocities is None else [*velocities.tolist(), 0.0],
        )

    def read(self, message: JointState) -> Joints | None:
        """The state, if the message has every arm joint. The finger may come in messages of its own."""
        named = dict(zip(message.name, message.position, strict=False))
        if self._finger in named:
            self._opening = 2 * named[self._finger]
        if self._opening is None or not all(name in named for name in self._arm):
            return None
        return Joints(seconds(message.header), np.array([named[name] for name in self._arm]), self._opening)


def from_command(stamp: float, command: Command | None, fault: str) -> msg.Command:
    """For the guard. With no command it is a heartbeat."""
    message = msg.Command(header=header(stamp, ""), fault=fault)
    if command:
        message.positions, message.velocities = command.positions.tolist(), command.velocities.tolist()
        message.opening, message.drift = float(command.opening), np.array(command.drift)
    return message


def to_command(message: msg.Command) -> Command | None:
    if not message.positions:
        return None
    motion = np.array(message.positions), np.array(message.velocities)
    return Command(seconds(message.header), *motion, message.opening, tuple(message.drift))
