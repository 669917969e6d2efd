"""Differential inverse kinematics that knows the arm's limits.

The tool's error has three parts: height, orientation, and horizontal place. Each is closed no faster than
the joints could brake in that direction from this posture, so a weak joint slows the tool down instead of
making it overshoot. The joints' acceleration is then handed out in that order, so height is the last thing
to give. The solution is local, so it cannot flip to another branch, and damping keeps it finite at a
singularity.
"""

import math

import numpy as np
from numba import njit

from gem_core.kinematics import Kinematics, jacobian
from gem_core.values import CONTROL_PERIOD, Array

GAIN = 20.0  # Close to the goal, the error decays at this rate.
RESPONSE = 0.5  # The share of a velocity error that one step takes out.
BRAKING_SHARE = 0.45  # Of the joints' acceleration, planned for stopping each part.
SPEED_SHARE = 0.92
PART_SHARE = 0.7  # Of the acceleration that is left, the most that height or orientation may take.
DAMPING = 0.015
SPIN_EASE = 100.0  # Where another joint lines up with the last, the last still does the spinning.
POSTURE_GAIN = 3.0  # For each metre that the tool travels, so an arm at rest is quite still.
TURN_LENGTH = 0.3  # A radian weighs as much as this many metres.
PARTS = np.array([[0, 0, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [1, 1, 0, 0, 0, 0]], float)
SPIN = np.eye(6)[5]


@njit(cache=True)
def linearise(frames: Array, axes: Array, pose: Array, target: Array) -> tuple[Array, Array, Array]:
    """The Jacobian (6, n), its damped inverse, and the error (6,) to `target`. Angles are weighted."""
    matrix = jacobian(frames, axes)
    matrix[3:] *= TURN_LENGTH
    eased = matrix.copy()
    eased[:, -1] *= SPIN_EASE
    inverse = np.linalg.solve(eased @ matrix.T + DAMPING**2 * np.eye(6), eased).T.copy()
    inverse += inverse @ (
        np.eye(6) - matrix @ inverse
    )  # Takes out the damping's bias, away from a singularity.
    error = target - pose
    roll, pitch, yaw = error[3:] * TURN_LENGTH
    cos, sin, level = math.cos(pose[5]), math.sin(pose[5]), math.cos(pose[4])
    error[3:] = (
        cos * level * roll - sin * pitch,
        sin * level * roll + cos * pitch,
        yaw - math.sin(pose[4]) * roll,
    )
    return matrix, inverse, error


@njit(cache=True)
def closing_twist(inverse: Array, error: Array, joint_limits: Array, tool_limits: Array) -> Array:
    """The velocity (6,) at which to close `error`.

    `joint_limits` (2, n) are speeds and accelerations, and `tool_limits` (2, 3) the same for each part.
    """
    twist = np.zeros(6)
    for part in range(3):
        distance = np.linalg.norm(error * PARTS[part])
        if distance > 1e-12:
            direction = error * PARTS[part] / distance
            effort = np.abs(inverse @ direction) + 1e-9
            braking = min(BRAKING_SHARE * (joint_limits[1] / effort).min(), 0.8 * tool_limits[1, part])
            speed = math.sqrt(2 * braking * distance + (braking / GAIN) ** 2) - braking / GAIN
            twist += direction * min(speed, tool_limits[0, part])
    return twist


@njit(cache=True)
def _fits(start: Array, change: Array, least: Array, most: Array) -> float:
    """The greatest share of `change`, up to all of it, that keeps `start` within bounds."""
    share = 1.0
    for joint in range(len(start)):
        if abs(change[joint]) > 1e-12:
            bound = most[joint] if change[joint] > 0 else least[joint]
            share = min(share, (bound - start[joint]) / change[joint])
    return max(share, 0.0)


@njit(cache=True)
def next_velocities(
    matrix: Array,
    inverse: Array,
    follow: Array,
    closing: Array,
    to_home: Array,
    velocities: Array,
    bounds: Array,
    speeds: Array,
    accelerations: Array,
) -> Array:
    """Joint velocities within `bounds` (2, n) for the next step.

    The tool should move at `follow` (6,), the feed-forward, plus `closing` (6,). `speeds` (2, n) are the
    joints' limits and `accelerations` (3,) the tool's. Spare joints drift towards home.
    """
    least, most = SPEED_SHARE * speeds[0], SPEED_SHARE * speeds[1]
    wanted = np.zeros(6)
    spin = closing * SPIN  # It comes last for speed, or the way across would wait for every turn to end.
    for twist in (follow, closing * PARTS[0], closing * PARTS[1] - spin, closing * PARTS[2], spin):
        wanted += twist * _fits(inverse @ wanted, inverse @ twist, least, most)
    present = matrix @ velocities
    result = np.minimum(np.maximum(velocities, bounds[0]), bounds[1])
    for part in range(3):
        change = RESPONSE * (wanted - present) * PARTS[part]
        change *= min(1.0, accelerations[part] * CONTROL_PERIOD / (np.linalg.norm(change) + 1e-12))
        step, room = inverse @ change, 1.0 if part == 2 else PART_SHARE
        result += step * _fits(result, step / room, bounds[0], bounds[1])

    posture = POSTURE_GAIN * np.linalg.norm(present[:3]) * to_home
    posture[0] = posture[-1] = 0  # The task decides where the base and the flange turn.
    spare = 0.1 * (posture - velocities)
    spare -= inverse @ (matrix @ spare)
    return result + spare * _fits(result, spare, bounds[0], bounds[1])


def solve(kinematics: Kinematics, start: Array, pose: Array) -> Array:
    """The positions that reach `pose`, on the same branch as `start`."""
    positions = start.copy()
    for _ in range(60):
        frames = kinematics.frames(positions)
        _, inverse, error = linearise(frames, kinematics.axes, kinematics.pose_of(frames), pose)
        step = inverse @ error
        positions += step * min(1.0, 0.15 / (np.abs(step).max() + 1e-12))
    return positions
