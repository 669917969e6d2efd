"""Picks one mixture component for each step of a chunk."""

import numpy as np
from numba import njit

from gem_core.values import Array

SAME_YAW, SAME_PLACE = 0.4, 0.025
OVERTURN = 0.15  # A yaw this little out of range is as good as reached.
SWITCH_COST = 1.5  # In log probability.


@njit(cache=True, nogil=True)
def choose(log_weights: Array, offsets: Array, previous: Array, beyond: Array) -> Array:
    """The component (steps,) to take, from log weights (steps, K) and pose offsets (steps, K, 6).

    The most probable wins, but leaving the grasp of the step before has a cost, because hopping between
    symmetric grasps reaches neither. `previous` is the last chunk's first offset, or NaN. One that is
    `beyond` the wrist's range is taken only when there is no other.
    """
    chosen = np.empty(len(log_weights), np.int64)
    for step in range(len(log_weights)):
        scores = log_weights[step] - 100.0 * beyond[step]
        if np.isfinite(previous[0]):
            change = offsets[step] - previous
            distance = (change[:, 0] ** 2 + change[:, 1] ** 2) / SAME_PLACE**2 + (
                change[:, 5] / SAME_YAW
            ) ** 2
            scores -= np.minimum(distance, SWITCH_COST)
        chosen[step] = np.argmax(scores)
        previous = offsets[step, chosen[step]]
    return chosen
