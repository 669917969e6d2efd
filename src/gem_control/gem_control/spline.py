"""Setpoints as short trajectories that end at rest.

The path is the cubic B-spline over the setpoints. Its velocity, acceleration and jerk are averages of their
differences, so it keeps their limits at any sampling rate. Each trajectory repeats the part of the one before
that is not yet past, so replacing one with the next is not felt. If no next one comes, the arm brakes.
"""

import math
from collections import deque

import numpy as np

from gem_core.hardware import TRAJECTORY_LEAD
from gem_core.values import CONTROL_PERIOD, Array

BRAKING_SHARE = 0.9
KEPT = TRAJECTORY_LEAD + 3


class Spline:
    """Starts at rest at `positions`. `accelerations` are the joints' limits."""

    def __init__(self, positions: Array, accelerations: Array) -> None:
        self._points = deque([positions] * KEPT, maxlen=KEPT)
        self._gain = BRAKING_SHARE * accelerations * CONTROL_PERIOD**2

    def add(self, positions: Array) -> None:
        """Take the next period's setpoint."""
        self._points.append(positions)

    def retract(self) -> None:
        """Take back the last setpoint. A `lapse` must follow."""
        self._points.pop()

    def _tail(self) -> Array:
        """The setpoints that brake to rest, with three more that stand."""
        stride = self._points[-1] - self._points[-2]
        count = math.ceil((np.abs(stride) / self._gain).max()) + 1
        shares = np.maximum(1 - np.arange(1, count + 4) / count, 0)
        tail: Array = self._points[-1] + np.outer(np.cumsum(shares), stride)
        return tail

    def lapse(self, periods: int) -> tuple[Array, Array]:
        """Nothing was sent for this long, so the arm has been braking. Gives its positions and velocities."""
        tail = self._tail()
        self._points.extend(tail[np.minimum(np.arange(max(periods - KEPT, 0), periods), len(tail) - 1)])
        return self._points[-1], (self._points[-1] - self._points[-2]) / CONTROL_PERIOD

    def knots(self) -> tuple[Array, Array, Array, Array]:
        """Periods (N,) after the last setpoint's own, and positions, velocities and accelerations (N, n)."""
        points = np.concatenate([self._points, self._tail()])
        last = len(points) - 2
        # Steady braking is one polynomial, so it needs knots at its ends only.
        at = np.unique([*range(1, KEPT + 1), *range(max(last - 4, KEPT), last + 1)])
        before, here, after = points[at - 1], points[at], points[at + 1]
        bend = before - 2 * here + after
        periods = at - (KEPT - 1) + TRAJECTORY_LEAD
        return periods, here + bend / 6, (after - before) / (2 * CONTROL_PERIOD), bend / CONTROL_PERIOD**2
