"""Setpoints in the form that each arm's driver takes."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from gem_control.spline import Spline
from gem_core.cell import Cell
from gem_core.hardware import EASING, TRAJECTORY_LEAD
from gem_core.health import Finding, Level
from gem_core.isaac import FINGERS
from gem_core.metronome import tick_at
from gem_core.values import CONTROL_PERIOD, Array, Command
from gem_ros.stamps import header
from gem_ros.topics import Topic, interface

PIPER_SPEED = 100.0  # Percent. The setpoints are limited already, and a lower cap would add lag.
PIPER_GRIP = 1.5
ARX5_JOINT_MODE = 5


class ArmDriver(ABC):
    """Give `send` one setpoint for each control period. This base is for drivers that hold the last one."""

    kind: Any
    skew = 0.0  # The metronome's.

    def __init__(self, node: Node, cell: Cell) -> None:
        assert cell.hardware
        self._node, self._cell, self._gripper = node, cell, cell.hardware.gripper
        self._names, self._topic = list(cell.driver_joints), cell.hardware.arm.command_topic
        self._publisher = Topic(self._topic, self.kind, 10).publisher(node)

    def send(self, command: Command) -> bool:
        """Publish a setpoint. False means that it was too late to be safe, and counts as never given."""
        self._publisher.publish(self._message(command))
        return True

    def lapse(self, periods: int, positions: Array) -> tuple[Array, Array]:
        """The setpoint's positions and velocities, after nothing was sent for this long."""
        return positions, 0 * positions

    def rest(self) -> None:  # noqa: B027
        """The arm has been let go, and the next setpoint is a new start."""

    @property
    def listens(self) -> bool:
        """Whether the driver is there."""
        return bool(self._publisher.get_subscription_count())

    def finding(self) -> Finding:
        """Whether the driver listens."""
        if not self.listens:
            text = f"nothing listens on {self._topic}; start the controller in {self._cell.arm.driver}"
            return Finding("arm commands", Level.ERROR, text)
        return Finding("arm commands", Level.OK, f"a driver listens on {self._topic}")

    def _finger(self, command: Command) -> float:
        return self._gripper.position(command.opening / self._cell.gripper.stroke)

    @abstractmethod
    def _message(self, command: Command) -> object: ...


class Trajectories(ArmDriver):
    """ros2_control's trajectory controller, on its topic."""

    kind = JointTrajectory
    _spline: Spline | None = None
    _age = _tick = _rejoin = 0
    _lapsed = False

    def lapse(self, periods: int, positions: Array) -> tuple[Array, Array]:
        self._lapsed = True
        return self._spline.lapse(periods) if self._spline else super().lapse(periods, positions)

    def rest(self) -> None:
        self._spline = None

    def send(self, command: Command) -> bool:
        """The first trajectory is one point some way ahead, since the controller's setpoint is not known."""
        if not self._spline:
            self._spline, self._age = Spline(command.positions, np.array(self._cell.arm.acceleration)), 0
        tick = tick_at(command.stamp)
        # After a lapse, or a clock that went back, the driver may be a little off the path.
        if self._lapsed or tick <= self._tick:
            self._rejoin, self._lapsed = tick + TRAJECTORY_LEAD, False
        self._spline.add(command.positions)
        if not 0 < self._age <= EASING:
            message = self._message(command)
            if tick_at(self._node.get_clock().now().nanoseconds / 1e9 - self.skew) - tick >= TRAJECTORY_LEAD:
                self._spline.retract()  # The arm is braking by now, and would jump.
                return False
            self._publisher.publish(message)
        self._tick, self._age = tick, self._age + 1
        return True

    def _message(self, command: Command) -> JointTrajectory:
        assert self._spline
        periods, *states = self._spline.knots()
        if not self._age:
            periods, states = np.array([EASING]), [part[-1:] for part in states]
        due = periods + tick_at(command.stamp) >= self._rejoin
        periods, states = periods[due], [part[due] for part in states]
        points = []
        for period, p, v, a in zip(
            (periods - periods[0]).tolist(), *(part.tolist() for part in states), strict=True
        ):
            whole, nanoseconds = divmod(round(period * CONTROL_PERIOD * 1e9), 10**9)
            after = Duration(sec=whole, nanosec=nanoseconds)
            points.append(
                JointTrajectoryPoint(positions=p, velocities=v, accelerations=a, time_from_start=after)
            )
        start = header(command.stamp + self.skew + periods[0] * CONTROL_PERIOD, "")
        return JointTrajectory(header=start, joint_names=self._names, points=points)


class ForwardPosition(ArmDriver):
    """ros2_control's forward controller. It has no names, so its `joints` must be in the chain's order."""

    kind = Float64MultiArray

    def _message(self, command: Command) -> Float64MultiArray:
        return Float64MultiArray(data=command.positions.tolist())


class Piper(ArmDriver):
    """The gripper goes by index, and closes if it is left out. The speed is in the velocity's last place."""

    kind = JointState

    def _message(self, command: Command) -> JointState:
        return JointState(
            header=header(command.stamp, ""),
            name=[*self._names, self._gripper.joint],
            position=[*command.positions.tolist(), self._finger(command)],
            velocity=[0.0] * 6 + [PIPER_SPEED],
            effort=[0.0] * 6 + [PIPER_GRIP],
        )


class Arx5(ArmDriver):
    """A message with the default mode would let the arm go limp."""

    def __init__(self, node: Node, cell: Cell) -> None:
        self.kind = interface("arx5_arm_msg.msg", "RobotCmd")
        super().__init__(node, cell)

    def _message(self, command: Command) -> object:
        stamp, finger = header(command.stamp, ""), self._finger(command)
        return self.kind(header=stamp, joint_pos=command.positions, gripper=finger, mode=ARX5_JOINT_MODE)


class Isaac(ArmDriver):
    """Isaac Sim's articulation controller. It wants a position for every name, so both fingers are given."""

    kind = JointState

    def _message(self, command: Command) -> JointState:
        # Fingers that are to grip are sent a little past closed, or a thin object would get no force.
        finger = self._finger(command) if command.opening else -0.004
        positions = [*command.positions.tolist(), finger, finger]
        return JointState(header=header(command.stamp, ""), name=[*self._names, *FINGERS], position=positions)


ARM_DRIVERS: dict[str, type[ArmDriver]] = {
    "trajectory": Trajectories,
    "forward_position": ForwardPosition,
    "piper": Piper,
    "arx5": Arx5,
    "isaac": Isaac,
}
