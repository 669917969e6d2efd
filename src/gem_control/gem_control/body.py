"""The arm and the hand as capsules, to keep them off each other."""

import numpy as np
from numba import njit

from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import Array

LINK_SHARE = 0.9  # `link_radius` has a margin for the cameras' errors.
CAMERA_RADIUS = 0.032
NEAR = 0.02  # Parts that are nearer than this at home are neighbours, which the joints' ranges keep apart.


class Body:
    """Capsules along the links, the palm and the fingers, and a ball about each wrist camera."""

    def __init__(self, cell: Cell, kinematics: Kinematics) -> None:
        gripper, links = cell.gripper, len(cell.arm.home)
        back, across = -gripper.clearance - gripper.palm[2] / 2, gripper.palm[1] / 2
        thickness = max(gripper.palm[0], gripper.palm[2]) / 2
        across = max(across - thickness / 2, 0.0)
        cameras = [camera.pose.xyz for camera in cell.cameras.values() if camera.mount == "wrist"]
        hand = [
            ((0, -across, back), (0, across, back)),
            ((0, 0, back), (0, 0, 0)),
            *((c, c) for c in cameras),
        ]
        self._hand = np.array(hand, float)
        self._base = kinematics.base_to_belt[:3, 3].copy()
        radii = thickness, gripper.stroke / 2 + gripper.finger[1], *[CAMERA_RADIUS] * len(cameras)
        self._radii = np.array([*[LINK_SHARE * cell.arm.link_radius] * links, *radii])
        # The links next to the wrist move with the hand, so only the first four can be met.
        pairs = np.array([(a, b) for a in range(4) for b in range(a + 3, len(self._radii))])
        at_home = self._gaps(kinematics.frames(np.array(cell.arm.home)), pairs)
        self._pairs = pairs[at_home > NEAR]

    def clearance(self, frames: Array) -> float:
        """The least gap between two parts, given `Kinematics.frames`. It is negative where they overlap."""
        return float(self._gaps(frames, self._pairs).min())

    def _gaps(self, frames: Array, pairs: Array) -> Array:
        gaps: Array = _gaps(self._base, frames, self._hand, self._radii, pairs)
        return gaps


@njit(cache=True)
def _gaps(base: Array, frames: Array, hand: Array, radii: Array, pairs: Array) -> Array:
    links, tool = len(frames) - 1, frames[-1]
    ends = np.empty((len(radii), 2, 3))
    ends[0, 0], ends[1:links, 0], ends[:links, 1] = base, frames[: links - 1, :3, 3], frames[:links, :3, 3]
    for axis in range(3):
        turned = hand[..., 0] * tool[axis, 0] + hand[..., 1] * tool[axis, 1] + hand[..., 2] * tool[axis, 2]
        ends[links:, :, axis] = turned + tool[axis, 3]
    gaps = np.empty(len(pairs))
    for index, (a, b) in enumerate(pairs):
        gaps[index] = _distance(ends[a], ends[b]) - radii[a] - radii[b]
    return gaps


@njit(cache=True)
def _distance(first: Array, second: Array) -> float:
    """Between two (2, 3) segments."""
    uu = uv = vv = uw = vw = ww = 1e-12
    for axis in range(3):
        u, v = first[1, axis] - first[0, axis], second[1, axis] - second[0, axis]
        w = first[0, axis] - second[0, axis]
        uu, uv, vv, uw, vw, ww = uu + u * u, uv + u * v, vv + v * v, uw + u * w, vw + v * w, ww + w * w
    s = min(max((uv * vw - vv * uw) / (uu * vv - uv * uv + 1e-18), 0.0), 1.0)
    t = min(max((uv * s + vw) / vv, 0.0), 1.0)
    s = min(max((uv * t - uw) / uu, 0.0), 1.0)
    return float(np.sqrt(max(ww + s * (s * uu + 2 * uw) + t * (t * vv - 2 * vw) - 2 * s * t * uv, 0.0)))
