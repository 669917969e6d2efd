"""A handle's poses and a gamepad's sticks as the operator's travel."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from gem_core.errors import GemError
from gem_core.values import Array, Guidance

MAX_GAP = 0.25  # After a longer one, what the device did meanwhile is not made up.
GLITCH = (0.1, 0.5)  # Metres and radians between two poses, past which the handle has relocalised.
STICK_SPEEDS = np.array([0.25, 0.25, 0.15, 0, 0, 1.2])
# As the joy package's game_controller_node has them. Left and up are positive.
LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, _, TRIGGER = range(6)
CLUTCH = 9  # The left shoulder button.
BUTTONS = {"start": 0, "discard": 1, "keep": 2}


class Travel:
    """Sums the moves that are made with the clutch held.

    `heading` is the way that the operator faces, and the handle's x axis points, in the belt frame.
    """

    def __init__(self, heading: float) -> None:
        self._to_belt = Rotation.from_euler("z", heading)
        self._sum, self._stamp = np.zeros(6), -math.inf
        self._pose: tuple[Array, Rotation] | None = None

    def handle(self, stamp: float, position: Array, quaternion: Array, clutch: bool, pull: float) -> Guidance:
        """Take a pose in a frame with z up."""
        if not (np.isfinite([*position, *quaternion]).all() and abs(np.linalg.norm(quaternion) - 1) < 0.1):
            raise GemError("the handle's pose is not finite, or its quaternion is not a unit one")
        before, self._pose = self._pose, (position, Rotation.from_quat(quaternion))
        move = np.zeros((2, 3))
        if before:
            move[:] = position - before[0], (self._pose[1] * before[1].inv()).as_rotvec()
        steady = (np.linalg.norm(move, axis=1) < GLITCH).all()
        return self._add(stamp, move * (clutch and steady), pull)

    def gamepad(self, stamp: float, axes: Sequence[float], buttons: Sequence[int]) -> Guidance:
        """The left stick moves the tool over the belt. The right one lifts and turns it."""
        if len(axes) != TRIGGER + 1 or len(buttons) <= CLUTCH or not np.isfinite(axes).all():
            raise GemError("the Joy messages are not laid out as game_controller_node's are")
        sticks = np.clip([axes[LEFT_Y], axes[LEFT_X], axes[RIGHT_Y], 0, 0, axes[RIGHT_X]], -1, 1)
        move = sticks * STICK_SPEEDS * min(stamp - self._stamp, MAX_GAP) * bool(buttons[CLUTCH])
        return self._add(stamp, move.reshape(2, 3), abs(axes[TRIGGER]))

    def _add(self, stamp: float, move: Array, squeeze: float) -> Guidance:
        if 0 < stamp - self._stamp <= MAX_GAP:
            self._sum = self._sum + self._to_belt.apply(move).ravel()
        self._stamp = stamp
        return Guidance(stamp, self._sum, squeeze)
