"""Corrects a fixed camera's height and tilt against the belt that it sees.

A fifth of a degree of calibration error lifts the far belt by millimetres, which is most of a flat object.
"""

import numpy as np
from numba import njit

from gem_core.cell import Belt, Box
from gem_core.values import Array, Frame

SAMPLES_ACROSS = 64
MIN_POINTS = 100


def level(frame: Frame, camera_to_belt: Array, belt: Belt, view: Box) -> Array:
    """The camera's pose, moved so that the belt lies at z = 0. Unchanged if too little belt is in sight."""
    lens = frame.intrinsics
    corrected: Array = _level(
        frame.depth,
        frame.depth_scale,
        (lens.fx, lens.fy, lens.cx, lens.cy),
        camera_to_belt,
        (view.lower[0], view.upper[0], belt.width / 2 - 0.02),
    )
    return corrected


@njit(cache=True, nogil=True)
def _level(
    depth: Array, scale: float, lens: tuple[float, ...], pose: Array, region: tuple[float, ...]
) -> Array:
    fx, fy, cx, cy = lens
    stride = max(depth.shape[1] // SAMPLES_ACROSS, 1)
    samples = np.empty(((depth.shape[0] // stride + 1) * (depth.shape[1] // stride + 1), 3))
    count = 0
    for v in range(0, depth.shape[0], stride):
        for u in range(0, depth.shape[1], stride):
            d = depth[v, u] * scale
            for axis in range(3):
                ray = pose[axis, 0] * (u - cx) / fx + pose[axis, 1] * (v - cy) / fy + pose[axis, 2]
                samples[count, axis] = ray * d + pose[axis, 3]
            x, y, z = samples[count]
            count += d > 0 and region[0] < x < region[1] and abs(y) < region[2] and abs(z) < 0.025

    heights = samples[:count, 2].copy()
    design = np.ones((count, 3))
    design[:, :2] = samples[:count, :2] - pose[:2, 3]
    plane: Array = np.zeros(3)
    for band in (0.025, 0.008, 0.005):  # Narrowing, so that objects drop out of the fit.
        near = np.abs(heights - design @ plane) < band
        if near.sum() < MIN_POINTS:
            return pose
        rows = design[near]
        plane = np.linalg.solve(rows.T @ rows + 0.01 * np.eye(3), rows.T @ heights[near])

    # Turning about the camera itself also undoes the sideways shift that a tilt causes.
    a, b, c = plane
    corrected = pose.copy()
    corrected[:3, :3] = np.array(((1.0, 0.0, a), (0.0, 1.0, b), (-a, -b, 1.0))) @ pose[:3, :3].copy()
    corrected[2, 3] -= c
    return corrected
