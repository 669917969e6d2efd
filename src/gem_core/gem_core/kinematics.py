"""Forward kinematics of a cell's arm, in the belt frame."""

import math

import numpy as np
from numba import njit

from gem_core.cell import Cell
from gem_core.geometry import matrix_to_pose, wrap
from gem_core.values import Array


class Kinematics:
    """The chain from the belt frame to the tool frame."""

    def __init__(self, cell: Cell) -> None:
        chain = cell.arm.chain
        self.base_to_belt = np.linalg.inv(cell.belt.pose.matrix)
        self.origins = chain.origins.copy()
        self.origins[0] = self.base_to_belt @ self.origins[0]
        self.origins[-1] = self.origins[-1] @ cell.gripper.tool.matrix
        self.axes, self.stroke = chain.axes, cell.gripper.stroke
        self._hover = cell.control.hover
        self._base = self.base_to_belt[:2, 3].tolist()
        home = matrix_to_pose(self.frames(np.array(cell.arm.home))[-1])
        self._home_bearing, self._home_yaw = self._bearing(home), float(home[5])
        room = min(chain.upper[-1] - cell.arm.home[-1], cell.arm.home[-1] - chain.lower[-1])
        self.max_turn = min(float(room) - 0.1, cell.control.max_turn)  # Either side of neutral.

    def _bearing(self, point: Array) -> float:
        return math.atan2(point[1] - self._base[1], point[0] - self._base[0])

    def neutral_yaw(self, point: Array) -> float:
        """The tool's yaw over a point with the last joint as at home. It swings with the arm."""
        return self._home_yaw + wrap(self._bearing(point) - self._home_bearing)

    def room(self, pose: Array, swing: float = 0.0) -> tuple[float, float]:
        """How much further the tool can turn, clockwise and anticlockwise, once the arm has swung so far."""
        twist = float(pose[5]) - self.neutral_yaw(pose) - swing
        return self.max_turn + twist, self.max_turn - twist

    def neutral_pose(self, point: Array) -> Array:
        """The tool at a point (3,), fingers down, at the neutral yaw."""
        return np.array([*point, 0, 0, self.neutral_yaw(point)])

    def frames(self, positions: Array) -> Array:
        """(n + 1, 4, 4): every joint's frame, then the tool's."""
        frames: Array = chain_frames(self.origins, self.axes, positions)
        return frames

    def tool_pose(self, positions: Array) -> Array:
        """The tool's pose, with its yaw within half a turn of neutral."""
        return self.pose_of(self.frames(positions))

    def pose_of(self, frames: Array) -> Array:
        """`tool_pose`, from frames that are at hand."""
        pose: Array = matrix_to_pose(frames[-1])
        neutral = self.neutral_yaw(pose)
        pose[5] = neutral + wrap(pose[5] - neutral)
        return pose

    def tracking_pose(self, anchor: Array) -> Array:
        """The pose that the tracking action holds over an anchor. Interaction offsets add to it."""
        pose = self.neutral_pose(anchor)
        pose[2] += self._hover
        return pose


@njit
def _compose(first: Array, second: Array, into: Array) -> None:
    """Two rigid transforms as one. A call to BLAS would take ten times as long."""
    for row in range(3):
        x, y, z, shift = first[row]
        for column in range(4):
            into[row, column] = x * second[0, column] + y * second[1, column] + z * second[2, column]
        into[row, 3] += shift


@njit(cache=True)
def chain_frames(origins: Array, axes: Array, positions: Array) -> Array:
    """(n + 1, 4, 4) frames of a chain of revolute joints."""
    frames, rotation = origins.copy(), np.eye(4)
    for index in range(len(axes)):
        x, y, z = axes[index]
        cos, sin = math.cos(positions[index]), math.sin(positions[index])
        rest = 1 - cos
        rotation[0, :3] = cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin
        rotation[1, :3] = x * y * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin
        rotation[2, :3] = x * z * rest - y * sin, y * z * rest + x * sin, cos + z * z * rest
        _compose(frames[index], rotation, frames[index])
        _compose(frames[index], origins[index + 1], frames[index + 1])
    return frames


@njit(cache=True)
def jacobian(frames: Array, axes: Array) -> Array:
    """(6, n): the tool's linear, then angular, velocity per joint velocity."""
    result = np.empty((6, len(axes)))
    for index in range(len(axes)):
        frame = frames[index]
        axis = frame[:3, 0] * axes[index, 0] + frame[:3, 1] * axes[index, 1] + frame[:3, 2] * axes[index, 2]
        result[:3, index] = np.cross(axis, frames[-1, :3, 3] - frame[:3, 3])
        result[3:, index] = axis
    return result
