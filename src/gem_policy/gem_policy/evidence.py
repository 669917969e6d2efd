"""Adds up a sorter's logits over time, on a plan that rides along with the belt.

One look from afar can take a fork for a spoon, and the hand hides what it is about to grasp. The belt's
motion is found by laying each plan over the heights that are remembered.
"""

import numpy as np
from numba import njit
from scipy import ndimage

from gem_core.cell import Box
from gem_core.values import CLOCK_JUMP, Array, Cloud
from gem_policy.sorter import CELL, LOWEST, STEP, Sorter, plan

LOOK_EVERY = 0.09  # Seconds.
FIXED_WEIGHT, WRIST_WEIGHT = 0.25, 0.5
CERTAIN, PRIOR, ENOUGH = 8.0, -3.0, 1.0  # Logits.
LEAST_CELLS = 25
SMOOTHING = 0.3
ALONG, ACROSS = 8, 1  # The most cells that the belt moves between two clouds.
RAISED = (0.008 - LOWEST) / STEP
MISMATCH = 0.006 / STEP


@njit(cache=True, nogil=True)
def _shift(before: Array, now: Array) -> tuple[int, int]:
    """The move in cells that lays the heights `before` best over the raised ones of `now`. 0 is unknown."""
    costs = np.zeros((2, 2 * ALONG + 1, 2 * ACROSS + 1))
    for row in range(ALONG, now.shape[0] - ALONG):
        for column in range(ACROSS, now.shape[1] - ACROSS):
            if now[row, column] > RAISED:
                for along in range(2 * ALONG + 1):
                    for across in range(2 * ACROSS + 1):
                        height = before[row + ALONG - along, column + ACROSS - across]
                        if height > 0:
                            costs[0, along, across] += min(abs(height - now[row, column]), MISMATCH)
                            costs[1, along, across] += 1
    means = (costs[0] + MISMATCH) / (costs[1] + 1)
    means[ALONG, ACROSS] -= 1e-6  # Where nothing tells, nothing moves.
    best = int(means.argmin())
    return best // means.shape[1] - ALONG, best % means.shape[1] - ACROSS


class Evidence:
    """Give it every cloud, whole."""

    def __init__(self, sorter: Sorter, view: Box) -> None:
        self._sorter, self._view = sorter, view
        self._stamp = self._looked = -np.inf
        self._heights = self._logits = np.zeros(0, np.float32)

    def wanted(self, cloud: Cloud) -> Array:
        """(N, 3) points on the tops of the wanted objects, hidden parts included."""
        image = plan(cloud, self._view)
        heights = np.maximum(image[..., 0], image[..., 1]).astype(np.float32)
        if not 0 < cloud.stamp - self._stamp < CLOCK_JUMP / 2:
            self._heights, self._logits, self._looked = heights, np.full_like(heights, PRIOR), -np.inf
        self._stamp, move = cloud.stamp, _shift(self._heights, heights)
        self._heights, self._logits = _moved(self._heights, move, 0), _moved(self._logits, move, PRIOR)
        seen = heights > 0
        self._heights += np.where(self._heights > 0, SMOOTHING, 1) * seen * (heights - self._heights)
        if cloud.stamp - self._looked > LOOK_EVERY:
            weights = np.where(image[..., 1] > 0, WRIST_WEIGHT, FIXED_WEIGHT) * seen
            self._logits += weights * self._sorter.logits(image)
            self._logits, self._looked = self._logits.clip(-CERTAIN, CERTAIN), cloud.stamp

        groups = ndimage.label(self._logits > ENOUGH, np.ones((3, 3)))[0]
        rows, columns = np.nonzero(groups)
        kept = np.bincount(groups[rows, columns], minlength=1)[groups[rows, columns]] >= LEAST_CELLS
        cells = np.column_stack([rows + 0.5, columns + 0.5, self._heights[rows, columns]])[kept]
        return np.array(cells * (CELL, CELL, STEP) + np.array([*self._view.lower[:2], LOWEST]), np.float32)


def _moved(values: Array, move: tuple[int, int], blank: float) -> Array:
    (along, across), (rows, columns) = move, values.shape
    padded = np.pad(values, ((ALONG, ALONG), (ACROSS, ACROSS)), constant_values=blank)
    return padded[ALONG - along :][:rows, ACROSS - across :][:, :columns].copy()
