"""Goals to joint commands: workspace, PID, inverse kinematics, limits."""

import math
from collections import deque

import numpy as np

from gem_control import ik
from gem_control.body import Body
from gem_control.goal import Fence, Goal
from gem_control.limiter import JointLimiter
from gem_control.pid import Pid
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import CONTROL_PERIOD, Array, Command

LAG_DOUBT = 0.005
TURN_TOLERANCE = 0.4
LANDED = 2.0  # Times the following error, for a tool that is being lifted off what it has come down on.
SINGULAR = 30.0  # Radians of a joint to a metre of the tool.
TURN_TIME = 0.15  # Seconds to reach full turning speed.


class Servo:
    """Moves the tool from where `limiter` has it, one control period a step.

    `pose` (6,) and `velocity` (3,) are the tool's as commanded, which the arm follows after its lag.
    `held_up` is how much higher the tool is than it should be by now, and `astray` whether it is so far off
    that the arm is not following. `hindrance` names what the arm is being braked for.
    """

    def __init__(self, cell: Cell, kinematics: Kinematics, limiter: JointLimiter) -> None:
        control = cell.control
        self.limiter = limiter
        self._kinematics = kinematics
        self._frames = kinematics.frames(limiter.positions)
        self.pose, self.velocity = kinematics.pose_of(self._frames), np.zeros(3)
        self.held_up, self.astray, self.hindrance = 0.0, False, ""
        self._fence, self._body, self._pid = Fence(cell, kinematics), Body(cell, kinematics), Pid()
        self._tolerance, self._contact = control.following_error, control.contact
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
        behind = self._following_error(now - measured_at, tool_pose)
        # The lag is known only so well, and a tool on its way down is higher for any more of it.
        self.held_up = -float(behind[2]) - LAG_DOUBT * max(-float(self.velocity[2]), 0.0)
        # The command sinks on while it brakes, and the wrist gives way to that. The lift undoes both.
        landed = self.held_up > self._contact and goal.pose[2] > self.pose[2]
        tolerance = self._tolerance * (LANDED if landed else 1)
        self.astray = math.hypot(*behind[:3]) > tolerance or abs(behind[3:]).max() > TURN_TOLERANCE
        correction = self._pid.step(behind[:3])
        before, limiter = self.pose, self.limiter
        limiter.step(limiter.following(*goal.joints) if goal.joints else self._towards(goal, correction))

        self._frames = self._kinematics.frames(limiter.positions)
        self.pose = self._kinematics.pose_of(self._frames)
        self.velocity = (self.pose - before)[:3] / CONTROL_PERIOD
        self._past.appendleft(self.pose - np.append(correction, (0, 0, 0)))
        opening, (x, y) = min(max(goal.opening, 0.0), self._stroke), goal.velocity[:2].tolist()
        return Command(now, limiter.positions, limiter.velocities, opening, (x, y))

    def _towards(self, goal: Goal, correction: Array) -> Array:
        """Joint velocities for the next step."""
        kinematics, limiter = self._kinematics, self.limiter
        target, velocity = self._fence.allow(goal, self.pose)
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
        stopped = kinematics.frames(limiter.positions + (CONTROL_PERIOD + coasting) * velocities)
        ahead[2] = min(ahead[2], stopped[-1, 2, 3])
        if self._fence.strays(self.pose, ahead):
            self.hindrance = "the edge of the workspace"
        elif (gap := self._body.clearance(stopped)) < 0 and gap < self._body.clearance(self._frames):
            self.hindrance = "a collision with itself"
        else:
            self.hindrance = "a singularity" if abs(inverse).max() > SINGULAR else ""
            return velocities
        return limiter.braking()

    def _following_error(self, age: float, tool_pose: Array) -> Array:
        """The measured pose against the one that the arm was then meant to have."""
        steps = max(age + self._lag - CONTROL_PERIOD, 0.0) / CONTROL_PERIOD
        if age < -self._lag or steps + 1 >= len(self._past):
            return np.zeros(6)
        index, share = int(steps), steps % 1
        return (1 - share) * self._past[index] + share * self._past[index + 1] - tool_pose
