"""Spreads the network's labels from the points that it saw to the rest."""

import numpy as np
from numba import njit

from gem_core.values import Array


@njit(cache=True, nogil=True, fastmath=True)
def spread(points: Array, seen: Array, labels: Array) -> Array:
    """For each of (N, 3) points, the label of the nearest of (M, 3) `seen` points."""
    nearest = np.empty((2, len(points)), np.float32)
    nearest[:] = 1e6
    xs, ys, zs = points[:, 0].copy(), points[:, 1].copy(), points[:, 2].copy()
    for other in range(len(seen)):
        x, y, z = seen[other]
        best = nearest[int(labels[other])]
        for index in range(len(points)):  # The inner loop is over the points, so that it vectorises.
            best[index] = min(best[index], (xs[index] - x) ** 2 + (ys[index] - y) ** 2 + (zs[index] - z) ** 2)
    closer: Array = nearest[1] < nearest[0]
    return closer
