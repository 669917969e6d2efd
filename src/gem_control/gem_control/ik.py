"""Differential inverse kinematics by damped least squares, within bounds on each joint's velocity."""

import math

import numpy as np
from numba import njit

from gem_core.geometry import pose_to_matrix
from gem_core.kinematics import Kinematics, chain_frames, jacobian
from gem_core.values import Array

GAIN = 20.0
MAX_CORRECTION = 0.4  # m/s. Without a cap, catching up after a saturated joint would overshoot.
DAMPING = 0.015
POSTURE_GAIN = 8.0  # For each metre that the tool travels, so an arm at rest is quite still.
HEIGHT_WEIGHT = 3.0
TURN_LENGTH = 0.3  # A radian of orientation error weighs as much as this many metres.


@njit(cache=True)
def joint_velocities(
    origins: Array, axes: Array, positions: Array, home: Array, pose: Array, rate: Array, bounds: Array
) -> Array:
    """Velocities that follow `pose` (6,), which changes at `rate` (6,). Spare joints drift towards home.

    The solution is local, so it cannot flip to another branch, and the damping keeps it finite at a
    singularity. A joint that would leave its `bounds` (2, n) is pinned there and the others make up for it.
    When they cannot, the tool's height is the last thing to give.
    """
    frames = chain_frames(origins, axes, positions)
    wanted, tool = pose_to_matrix(pose), frames[-1]
    error = np.zeros(6)
    error[:3] = wanted[:3, 3] - tool[:3, 3]
    for column in range(3):
        error[3:] += 0.5 * TURN_LENGTH * np.cross(tool[:3, column], wanted[:3, column])
    twist = error * min(GAIN, MAX_CORRECTION / (np.linalg.norm(error) + 1e-12))

    cos, sin, level = math.cos(pose[5]), math.sin(pose[5]), math.cos(pose[4])
    twist[:3] += rate[:3]
    twist[3] += TURN_LENGTH * (cos * level * rate[3] - sin * rate[4])
    twist[4] += TURN_LENGTH * (sin * level * rate[3] + cos * rate[4])
    twist[5] += TURN_LENGTH * (rate[5] - math.sin(pose[4]) * rate[3])

    matrix = jacobian(frames, axes)
    matrix[3:] *= TURN_LENGTH
    posture = POSTURE_GAIN * np.linalg.norm(rate[:3]) * (home - positions)
    posture[0] = posture[-1] = 0  # The task decides where the base and the flange turn.
    matrix[2] *= HEIGHT_WEIGHT
    twist[2] *= HEIGHT_WEIGHT
    free = matrix.copy()
    velocities: Array = posture
    for pinned in range(len(positions) + 1):
        damping = DAMPING if pinned == 0 else 3 * DAMPING
        solved = np.linalg.solve(free @ free.T + damping**2 * np.eye(6), twist - matrix @ posture)
        velocities = posture + free.T @ solved
        allowed = np.minimum(np.maximum(velocities, bounds[0]), bounds[1])
        worst = np.argmax(np.abs(velocities - allowed))
        if velocities[worst] == allowed[worst]:
            break
        posture[worst], free[:, worst] = allowed[worst], 0.0
    return velocities


def solve(kinematics: Kinematics, start: Array, pose: Array) -> Array:
    """The positions that reach `pose`, on the same branch as `start`."""
    positions, bounds = start.copy(), np.outer((-10.0, 10.0), np.ones(len(start)))
    for _ in range(150):
        positions += (
            joint_velocities(kinematics.origins, kinematics.axes, positions, start, pose, np.zeros(6), bounds)
            / GAIN
        )
    return positions
