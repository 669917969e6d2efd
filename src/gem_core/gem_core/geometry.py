"""Rigid transforms as 4x4 matrices, and tool poses as `[x, y, z, roll, pitch, yaw]`."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.spatial.transform import Rotation

from gem_core.values import Array

HEADINGS = np.array([(math.cos(step * math.pi / 8), math.sin(step * math.pi / 8)) for step in range(8)])


def transform(xyz: Sequence[float] | Array, rpy: Sequence[float] | Array) -> Array:
    """The matrix of a URDF-style origin."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", rpy).as_matrix()
    matrix[:3, 3] = xyz
    return matrix


def apply(matrix: Array, points: Array) -> Array:
    """Transform (N, 3) points."""
    moved: Array = points @ matrix[:3, :3].T + matrix[:3, 3]
    return moved


def project(lens: Array, camera: Array, points: Array) -> Array:
    """(N, 3) points as rows of u, v and 1, each times its depth, for a camera's 3x3 matrix and its pose."""
    return apply(np.linalg.inv(camera), points) @ lens.T


def wrap(angle: float, period: float = 2 * math.pi) -> float:
    """The equivalent angle nearest to zero."""
    return (angle + period / 2) % period - period / 2


def least_turn(angles: float | Array, period: float, room: tuple[float, float]) -> float:
    """The least turn equivalent to any of the angles within `room`, or the least if none fits.

    `room` is clockwise, then anticlockwise.
    """
    options = [wrap(angle, period) + shift for angle in np.ravel(angles) for shift in (0, -period, period)]
    return float(min(options, key=lambda turn: abs(turn) + 10 * (not -room[0] <= turn <= room[1])))


def turn(xy: Array, yaw: float) -> Array:
    """Rotate (..., 2) vectors about the vertical."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return xy @ np.array([[cos, sin], [-sin, cos]])


def callipers(points: Array, edge: int) -> tuple[Array, Array]:
    """The middle and the width of (N, 3) points along each of the HEADINGS. `edge` points make an edge."""
    along = np.sort(HEADINGS @ points[:, :2].T, axis=1)
    low, high = along[:, :edge].mean(axis=1), along[:, -edge:].mean(axis=1)
    return (low + high) / 2, high - low


def middle(points: Array, edge: int = 1) -> Array:
    """The middle (2,) of the outline from above, which depends little on the view."""
    centre: Array = 2 * callipers(points, edge)[0] @ HEADINGS / len(HEADINGS)
    return centre


@njit(cache=True)
def pose_to_matrix(pose: Array) -> Array:
    """The tool frame of a pose: z along the fingers, y along their travel."""
    cr, sr = math.cos(pose[3]), math.sin(pose[3])
    cp, sp = math.cos(pose[4]), math.sin(pose[4])
    cy, sy = math.cos(pose[5]), math.sin(pose[5])
    return np.array(
        (
            (cy * cp, sy * cr - cy * sp * sr, -cy * sp * cr - sy * sr, pose[0]),
            (sy * cp, -sy * sp * sr - cy * cr, cy * sr - sy * sp * cr, pose[1]),
            (-sp, -cp * sr, -cp * cr, pose[2]),
            (0.0, 0.0, 0.0, 1.0),
        )
    )


@njit(cache=True)
def matrix_to_pose(matrix: Array) -> Array:
    """The inverse of `pose_to_matrix`."""
    roll = math.atan2(-matrix[2, 1], -matrix[2, 2])
    pitch = math.asin(min(1.0, max(-1.0, -matrix[2, 0])))
    yaw = math.atan2(matrix[1, 0], matrix[0, 0])
    return np.array((matrix[0, 3], matrix[1, 3], matrix[2, 3], roll, pitch, yaw))
