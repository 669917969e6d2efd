"""Where the tool is told to be, and the workspace's say in that."""

import math
from dataclasses import dataclass, field

import numpy as np

from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.values import Array

MAX_TILT = 0.3
MARGIN, FLOOR_MARGIN = 0.02, 0.0025
MAX_FOLLOW = 1.0  # m/s
LEAD_ACCELERATION = 1.5


@dataclass(frozen=True)
class Goal:
    """A tool pose (6,) that moves at `velocity` (3,), and a gripper command.

    A `transit` is a move to the ready pose or the bin, which a planner may take over. It then gives `joints`:
    positions and velocities.
    """

    pose: Array
    opening: float
    velocity: Array = field(default_factory=lambda: np.zeros(3))
    transit: bool = False
    joints: tuple[Array, Array] | None = None


class Fence:
    """Brings any finite goal inside the workspace."""

    def __init__(self, cell: Cell, kinematics: Kinematics) -> None:
        self._kinematics = kinematics
        self._reach = Reach(cell)
        self._floor, self._half_palm = cell.workspace.lower[2], cell.gripper.palm[1] / 2
        self._turns = np.array([MAX_TILT, MAX_TILT, kinematics.max_turn])

    def strays(self, tool: Array, ahead: Array) -> bool:
        """Whether going from `tool` to `ahead` leaves the workspace and its margins, or leaves it further."""
        after = self._excess(ahead)
        return max(after) > 0 and any(
            new > max(old, 0) for new, old in zip(after, self._excess(tool), strict=True)
        )

    def _excess(self, tool: Array) -> tuple[float, float, float]:
        outside = math.dist(tool[:3], self._reach.clamp(tool[:3])) - MARGIN
        sunk = self._floor - FLOOR_MARGIN - tool[2]
        tilted = max(abs(tool[3]), abs(tool[4])) - MAX_TILT - MARGIN
        return outside, sunk, tilted

    def allow(self, goal: Goal, tool: Array) -> tuple[Array, Array]:
        """The pose (6,) to head for from `tool`, and its velocity (3,).

        The goal is judged a braking distance ahead. So the tool sets off early enough to meet an arriving
        object at speed, and brakes early enough to stop at the far edge.
        """
        speed = math.hypot(*goal.velocity[:2])
        velocity = goal.velocity * (1, 1, 0) * min(1.0, MAX_FOLLOW / max(speed, 1e-9))  # Belts are level.
        ahead = goal.pose[:3] + velocity * min(speed, MAX_FOLLOW) / (2 * LEAD_ACCELERATION)
        inside = self._reach.clamp(ahead)
        free = inside == ahead
        target = np.empty(6)
        target[:3] = np.where(free, goal.pose[:3], inside)
        target[:2] = self._reach.around_base(tool[:2], target[:2])
        neutral = np.array([0, 0, self._kinematics.neutral_yaw(tool)])
        target[3:] = np.minimum(np.maximum(goal.pose[3:], neutral - self._turns), neutral + self._turns)
        # A tilted gripper reaches lower than its tool frame.
        tilt = max(math.hypot(*target[3:5]), math.hypot(*tool[3:5]))
        target[2] = max(target[2], self._floor + self._half_palm * max(tilt - 0.02, 0.0))
        return target, velocity * free
