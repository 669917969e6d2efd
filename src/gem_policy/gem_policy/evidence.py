"""Averages a sorter's logits over time, on a plan that rides along with the belt.

One look from afar can take a fork for a spoon, and the hand hides what it is about to grasp. The belt's
motion is found by laying each plan over the heights that are remembered.
"""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy import ndimage

from gem_core.cell import Box
from gem_core.values import CLOCK_JUMP, Array, Cloud
from gem_policy.sorter import CELL, LOWEST, STEP, STRIDE, plan

LOOK_EVERY = 0.14  # Seconds.
FIXED_WEIGHT, WRIST_WEIGHT = 0.13, 0.22  # Of a new look in the average.
LEAST, PRIOR = -6.0, -3.0  # Logits.
DOUBT = 1.5  # Added to a fixed camera's logits, so that the wrist comes to look at what is doubtful.
HAND, FINGERTIPS = 0.06, 0.014  # What is this near the tool, and no further below it, may be a finger.
LEAST_CELLS, LADEN = 25, 6
SMOOTHING = 0.3
ALONG, ACROSS = 8, 1  # The most cells that the belt moves between two clouds.
RAISED = (0.008 - LOWEST) / STEP
MISMATCH = 0.006 / STEP


@njit(cache=True, nogil=True)
def _shift(before: Array, now: Array) -> tuple[int, int]:
    """The move in cells that lays the heights `before` best over the raised ones of `now`. 0 is unknown."""
    costs = np.zeros((2, 2 * ALONG + 1, 2 * ACROSS + 1))
    for row in range(ALONG, now.shape[0] - ALONG):
        for column in range(ACROSS + row % 2, now.shape[1] - ACROSS, 2):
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


@njit(cache=True, nogil=True)
def _carried(heights: Array, logits: Array, along: int, across: int, now: Array) -> tuple[Array, Array]:
    """The remembered heights and logits after a move, with the heights of `now` mixed in."""
    rows, columns = heights.shape
    new_heights, new_logits = now.copy(), np.full_like(logits, PRIOR)
    for row in range(max(along, 0), rows + min(along, 0)):
        for column in range(max(across, 0), columns + min(across, 0)):
            before, seen = heights[row - along, column - across], now[row, column]
            if before > 0:
                new_heights[row, column] = before + SMOOTHING * (seen - before) * (seen > 0)
            new_logits[row, column] = logits[row - along, column - across]
    return new_heights, new_logits


def _laden(heights: Array) -> list[slice]:
    """The stretches of the belt that have something on them, in whole strides of the sorter."""
    counts = np.count_nonzero(heights.reshape(len(heights) // STRIDE, -1) > RAISED, axis=1)
    blocks = ndimage.binary_dilation(counts >= LADEN)
    found = ndimage.find_objects(ndimage.label(blocks)[0])
    return [slice(STRIDE * each.start, STRIDE * each.stop) for (each,) in found]


class Evidence:
    """Give it every cloud, whole."""

    def __init__(self, sorter: Callable[[Array], Array], view: Box) -> None:
        self._sorter, self._view = sorter, view
        self._stamp = self._looked = -np.inf
        self._heights = self._logits = np.zeros(0, np.float32)

    def wanted(self, cloud: Cloud) -> Array:
        """(N, 3) points on the tops of the wanted objects, hidden parts included."""
        image = plan(cloud, self._view)
        heights = np.maximum(image[..., 0], image[..., 1]).astype(np.float32)
        ends = (cloud.tool_pose[:2] - self._view.lower[:2] + [[-HAND], [HAND]]) / CELL
        near = heights[tuple(slice(*each) for each in ends.T.clip(0).astype(int))]
        near[near > (cloud.tool_pose[2] - FINGERTIPS - LOWEST) / STEP] = 0
        if not 0 < cloud.stamp - self._stamp < CLOCK_JUMP / 2:
            self._heights, self._logits, self._looked = heights, np.full_like(heights, PRIOR), -np.inf
        self._stamp, move = cloud.stamp, _shift(self._heights, heights)
        self._heights, self._logits = _carried(self._heights, self._logits, *move, heights)
        if cloud.stamp - self._looked > LOOK_EVERY:
            self._looked = cloud.stamp
            for part in _laden(heights):
                wrist, before = image[part, :, 1] > 0, self._logits[part]
                weights = np.where(wrist, WRIST_WEIGHT, FIXED_WEIGHT) * (heights[part] > 0)
                look = self._sorter(image[part]) + DOUBT * ~wrist
                self._logits[part] = np.maximum(before + weights * (look - before), LEAST)

        enough = self._logits > 0
        rows, columns = np.divmod(np.flatnonzero(enough), enough.shape[1])
        used = np.zeros(len(enough) + 1, bool)  # To label the empty rows too would take most of the time.
        used[rows] = used[rows + 1] = used[0] = True
        few = enough[used[:-1]]
        groups = ndimage.label(few, np.ones((3, 3)))[0][few]
        kept = np.bincount(groups, minlength=1)[groups] >= LEAST_CELLS
        cells = np.column_stack([rows + 0.5, columns + 0.5, self._heights[rows, columns]])[kept]
        return np.array(cells * (CELL, CELL, STEP) + np.array([*self._view.lower[:2], LOWEST]), np.float32)
