"""A smooth tool path towards a goal that may be moving."""

import math
from dataclasses import dataclass, field

import numpy as np
from ruckig import InputParameter, OutputParameter, Ruckig, Synchronization

from gem_core.cell import Cell
from gem_core.reach import Reach
from gem_core.values import CONTROL_PERIOD, Array

RAMP = 0.06  # Seconds to build up full acceleration.
TURN_TIME = 0.2  # Seconds to reach full turning speed.
MIN_SHARE = 0.2
MAX_TILT = 0.6
MAX_FOLLOW = 1.0  # m/s


@dataclass(frozen=True)
class Goal:
    """A tool pose (6,) that moves at `velocity` (3,), and a gripper command."""

    pose: Array
    opening: float
    velocity: Array = field(default_factory=lambda: np.zeros(3))


class Reference:
    """Plans in the goal's own frame, so the tool arrives at the goal's speed. It keeps to the workspace."""

    def __init__(self, cell: Cell, pose: Array, home_yaw: float) -> None:
        control = cell.control
        self.pose = pose.copy()
        self.rate = np.zeros(6)
        self._reach = Reach(cell)
        self._acceleration = control.acceleration
        self._least = np.array([-MAX_TILT, -MAX_TILT, home_yaw - control.max_turn])
        self._most = np.array([MAX_TILT, MAX_TILT, home_yaw + control.max_turn])
        self._ruckig = Ruckig(6, CONTROL_PERIOD)
        self._input, self._output = InputParameter(6), OutputParameter(6)
        accelerations = [control.acceleration] * 3 + [control.turn_speed / TURN_TIME] * 3
        self._input.synchronization = Synchronization.No
        self._speeds = [control.speed] * 3 + [control.turn_speed] * 3
        self._input.max_acceleration = accelerations
        self._input.max_jerk = [limit / RAMP for limit in accelerations]

    def step(self, goal: Goal) -> None:
        """Advance `pose` and `rate` by one control period. `goal` is for the end of that period."""
        target, rate = self._allowed(goal)
        target[:2] = self._reach.around_base(self.pose[:2], target[:2])
        behind = (self.pose - target + rate * CONTROL_PERIOD).tolist()
        distance = math.hypot(*behind[:2]) + 1e-9
        # Ruckig limits each axis alone. Sharing the speed between x and y keeps the path straight.
        shared = [self._speeds[0] * max(abs(part) / distance, MIN_SHARE) for part in behind[:2]]
        self._input.max_velocity = shared + self._speeds[2:]
        self._input.current_position = behind
        self._input.current_velocity = (self.rate - rate).tolist()
        self._ruckig.update(self._input, self._output)
        self._input.current_acceleration = self._output.new_acceleration
        self.pose = target + self._output.new_position
        self.rate = rate + self._output.new_velocity

    def _allowed(self, goal: Goal) -> tuple[Array, Array]:
        """The goal inside the workspace.

        It is judged a braking distance ahead. So the tool sets off early enough to meet an arriving object
        at speed, and brakes early enough to stop at the far edge.
        """
        speed = float(np.linalg.norm(goal.velocity))
        velocity = goal.velocity * min(1.0, MAX_FOLLOW / max(speed, 1e-9))
        lead = velocity * (min(speed, MAX_FOLLOW) / (2 * self._acceleration) + RAMP / 2)
        ahead = goal.pose[:3] + lead
        inside = self._reach.clamp(ahead)
        free = inside == ahead
        target, rate = np.empty(6), np.zeros(6)
        target[:3] = np.where(free, goal.pose[:3], inside)
        target[3:] = np.minimum(np.maximum(goal.pose[3:], self._least), self._most)
        rate[:3] = velocity * free
        return target, rate
