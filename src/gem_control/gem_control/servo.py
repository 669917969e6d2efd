"""Goals to joint commands: workspace, PID, inverse kinematics, limits."""

from collections import deque

import numpy as np

from gem_control import ik
from gem_control.goal import Fence, Goal
from gem_control.limiter import JointLimiter
from gem_control.pid import Pid
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import CONTROL_PERIOD, Array, Command, Joints

TURN_TIME = 0.15  # Seconds to reach full turning speed.


class Servo:
    """Moves the tool from where `joints` has it, one control period a step.

    `pose` (6,) and `velocity` (3,) are the tool's as commanded, which the arm follows after its lag.
    `held_up` is how much higher the tool is than it should be by now.
    """

    def __init__(self, cell: Cell, kinematics: Kinematics, joints: Joints) -> None:
        control = cell.control
        self.limiter = JointLimiter(cell.arm, joints.positions)
        self._kinematics = kinematics
        self._frames = kinematics.frames(joints.positions)
        self.pose, self.velocity = kinematics.pose_of(self._frames), np.zeros(3)
        self.held_up = 0.0
        self._fence, self._pid = Fence(cell, kinematics), Pid()
        self._home = np.array(cell.arm.home)
        self._lag, self._stroke = control.arm_lag, cell.gripper.stroke
        self._floor = cell.workspace.lower[2]
        self._joint_limits = np.array([self.limiter.speeds, self.limiter.accelerations])
        turning = ik.TURN_LENGTH * control.turn_speed
        self._tool_limits = np.array(
            [
                [control.speed, turning, control.speed],
                [control.acceleration, turning / TURN_TIME, control.acceleration],
            ]
        )
        self._past: deque[Array] = deque(
            maxlen=round((self._lag + control.joint_timeout) / CONTROL_PERIOD) + 3
        )

    def step(self, now: float, goal: Goal, tool_pose: Array, measured_at: float) -> Command:
        """The next command. `tool_pose` is the measured pose, and `goal` is for `now` plus the arm's lag."""
        kinematics, limiter = self._kinematics, self.limiter
        target, velocity = self._fence.allow(goal, self.pose)
        behind = self._following_error(now - measured_at, tool_pose)
        correction, self.held_up = self._pid.step(behind), -float(behind[2])
        target[:3] += correction - velocity * CONTROL_PERIOD  # `pose` is a step behind the goal.

        matrix, inverse, error = ik.linearise(self._frames, kinematics.axes, self.pose, target)
        closing = ik.closing_twist(inverse, error, self._joint_limits, self._tool_limits)
        # Come down no faster than would let all the joints stop together above the floor.
        coasting = 0.6 * limiter.stopping_time  # Half of it, and some more for the jerk limit.
        closing[2] = max(closing[2], min(self._floor - self.pose[2], 0.0) / (1.1 * coasting + 1e-9))
        velocities = ik.next_velocities(
            matrix,
            inverse,
            np.concatenate((velocity, np.zeros(3))),
            closing,
            self._home - limiter.positions,
            limiter.velocities,
            *limiter.planning_limits(),
            self._tool_limits[1],
        )
        # The fence has kept the goal inside. This keeps the tool there when a joint's limit bends its path.
        ahead = kinematics.tool_pose(limiter.positions + CONTROL_PERIOD * velocities)
        stopped = kinematics.frames(limiter.positions + (CONTROL_PERIOD + coasting) * velocities)[-1]
        ahead[2] = min(ahead[2], stopped[2, 3])
        if self._fence.strays(self.pose, ahead):
            velocities = limiter.braking()
        limiter.step(velocities)

        self._frames = kinematics.frames(limiter.positions)
        self.pose, self.velocity = kinematics.pose_of(self._frames), matrix[:3] @ limiter.velocities
        self._past.appendleft(self.pose[:3] - correction)
        return Command(now, limiter.positions, limiter.velocities, min(max(goal.opening, 0.0), self._stroke))

    def _following_error(self, age: float, tool_pose: Array) -> Array:
        """The measured position against the one that the arm was then meant to have."""
        steps, share = divmod(max(age + self._lag - CONTROL_PERIOD, 0.0) / CONTROL_PERIOD, 1)
        index = int(steps)
        if index + 1 >= len(self._past):
            return np.zeros(3)
        return (1 - share) * self._past[index] + share * self._past[index + 1] - tool_pose[:3]
