"""Goals to joint commands: reference path, PID, inverse kinematics, limits."""

from collections import deque

import numpy as np

from gem_control import ik
from gem_control.limiter import JointLimiter
from gem_control.pid import Pid
from gem_control.reference import Goal, Reference
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import CONTROL_PERIOD, Array, Command, Joints


class Servo:
    """Moves the tool smoothly from where `joints` has it, one control period a step."""

    def __init__(self, cell: Cell, kinematics: Kinematics, joints: Joints) -> None:
        self._kinematics = kinematics
        self._home = np.array(cell.arm.home)
        self._lag = cell.control.arm_lag
        self._stroke = cell.gripper.stroke
        self.reference = Reference(cell, kinematics.tool_pose(joints.positions), kinematics.home_yaw)
        self.limiter = JointLimiter(cell.arm, joints.positions)
        self._pid = Pid()
        span = cell.control.arm_lag + cell.control.joint_timeout
        self._past: deque[Array] = deque(maxlen=round(span / CONTROL_PERIOD) + 3)

    def step(self, now: float, goal: Goal, tool_pose: Array, measured_at: float) -> Command:
        """The next command. `tool_pose` is the measured pose, and `goal` is for `now` plus the arm's lag."""
        pose, rate = self.reference.pose.copy(), self.reference.rate
        self.reference.step(goal)
        self._past.appendleft(self.reference.pose[:3])
        pose[:3] += self._pid.step(self._following_error(now - measured_at, tool_pose))

        kinematics, limiter = self._kinematics, self.limiter
        # The limiter ramps to a new velocity within the period, so it is given the period's mean.
        mean_rate = (rate + self.reference.rate) / 2
        limiter.step(
            ik.joint_velocities(
                kinematics.origins,
                kinematics.axes,
                limiter.positions,
                self._home,
                pose,
                mean_rate,
                limiter.bounds(),
            )
        )
        return Command(now, limiter.positions, limiter.velocities, min(max(goal.opening, 0.0), self._stroke))

    def _following_error(self, age: float, tool_pose: Array) -> Array:
        """The measured position against the reference that the arm was then following."""
        steps, share = divmod(max(age + self._lag, 0.0) / CONTROL_PERIOD, 1)
        index = int(steps)
        if index + 1 >= len(self._past):
            return np.zeros(3)
        error: Array = (1 - share) * self._past[index] + share * self._past[index + 1] - tool_pose[:3]
        return error
