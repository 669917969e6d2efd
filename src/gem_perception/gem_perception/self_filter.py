"""Takes the arm and the palm out of a cloud, so that the network sees nothing of one arm's shape."""

import numpy as np
from numba import njit

from gem_core.cell import Cell
from gem_core.values import Array

MARGIN = 0.012  # Depth noise and calibration error.
CAMERA_RADIUS = 0.045


class SelfFilter:
    """Capsules about the links and wrist cameras, and a box about the palm. The fingers stay in."""

    def __init__(self, cell: Cell) -> None:
        gripper = cell.gripper
        self._radius = cell.arm.link_radius
        self._palm = np.array([gripper.palm[0] / 2 + MARGIN, gripper.palm[1] / 2 + MARGIN, gripper.palm[2]])
        self._clearance = gripper.clearance
        mounted = [camera.pose.xyz for camera in cell.cameras.values() if camera.mount == "wrist"]
        self._cameras = np.array(mounted, float).reshape(-1, 3)

    def keep(self, points: Array, frames: Array) -> Array:
        """Which of the (N, 3) points are not the robot, given `Kinematics.frames`."""
        tool = frames[-1]
        # The last capsule ends inside the palm, clear of anything that is held.
        last = tool[:3, 3] - tool[:3, 2] * (self._clearance + self._radius)
        skeleton = np.vstack([frames[:-1, :3, 3], last])
        keep: Array = _keep(points, skeleton, self._radius, tool, self._palm, self._clearance, self._cameras)
        return keep


@njit(cache=True, nogil=True)
def _keep(
    points: Array, skeleton: Array, radius: float, tool: Array, palm: Array, clearance: float, cameras: Array
) -> Array:
    keep = np.ones(len(points), np.bool_)
    local = np.empty(3)
    for index in range(len(points)):
        x, y, z = points[index]
        if z < 0.02:  # Nearly all points are belt, and only fingers come this low.
            continue
        for axis in range(3):
            local[axis] = (
                (x - tool[0, 3]) * tool[0, axis]
                + (y - tool[1, 3]) * tool[1, axis]
                + (z - tool[2, 3]) * tool[2, axis]
            )
        behind = -local[2] - clearance
        robot = abs(local[0]) < palm[0] and abs(local[1]) < palm[1] and -0.005 < behind < palm[2] + MARGIN
        for cx, cy, cz in cameras:
            distance = (local[0] - cx) ** 2 + (local[1] - cy) ** 2 + (local[2] - cz) ** 2
            robot |= behind > 0 and distance < CAMERA_RADIUS**2
        for link in range(len(skeleton) - 1):
            ax, ay, az = skeleton[link]
            dx, dy, dz = skeleton[link + 1, 0] - ax, skeleton[link + 1, 1] - ay, skeleton[link + 1, 2] - az
            along = ((x - ax) * dx + (y - ay) * dy + (z - az) * dz) / (dx * dx + dy * dy + dz * dz + 1e-12)
            along = min(max(along, 0.0), 1.0)
            gap = (x - ax - along * dx) ** 2 + (y - ay - along * dy) ** 2 + (z - az - along * dz) ** 2
            robot |= gap < radius**2
        keep[index] = not robot
    return keep
