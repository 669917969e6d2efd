"""All of a cell's arm and gripper drivers together."""

from collections.abc import Callable

from rclpy.node import Node

from gem_control.arm_drivers import ARM_DRIVERS, ArmDriver
from gem_control.arm_states import ArmStates
from gem_control.gripper_driver import GripperDriver
from gem_core.cell import Cell
from gem_core.errors import ConfigError
from gem_core.health import Finding
from gem_core.values import Command, Joints


class Link:
    """Sends nothing until it is told to."""

    def __init__(self, node: Node, cell: Cell, on_joints: Callable[[Joints], None]) -> None:
        if not cell.hardware:
            raise ConfigError("the cell file has no hardware section")
        self.states = ArmStates(node, cell, on_joints)
        self.arm = ARM_DRIVERS[cell.hardware.arm.protocol](node, cell)
        self._gripper = GripperDriver(node, cell) if cell.hardware.gripper.action else None
        self._drivers: list[ArmDriver | GripperDriver] = [self.arm, *filter(None, [self._gripper])]

    def send(self, command: Command | None) -> bool:
        """This period's setpoint, or None while the arm is left alone. False if it came too late."""
        if command:
            if self._gripper:
                self._gripper.send(command)
            return self.arm.send(command)
        for driver in self._drivers:
            driver.rest()
        return True

    def findings(self) -> list[Finding]:
        """On states and commands."""
        return [*self.states.findings(), *(driver.finding() for driver in self._drivers)]
