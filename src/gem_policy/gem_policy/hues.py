"""How well an object's colours agree with a reference cloud's. Only hue counts, since shading turns too."""

import numpy as np
from scipy import ndimage

from gem_core.values import Array

BLUR = 0.0018
FINEST, MAX_CELLS = 0.00125, 120_000
NOISE = 3e-5  # A variance in hue. Plain objects have less, and agree at no yaw.


def cell_size(extent: Array) -> float:
    """For a grid over a reference cloud of this extent (3,)."""
    return max(FINEST, float(extent.prod() / MAX_CELLS) ** (1 / 3))


def _hues(colors: Array) -> Array:
    return (colors + 0.5) / (colors + 0.5).sum(axis=1, keepdims=True)


class Hues:
    """The hue near each of (N, 3) points with (N, 3) byte colours."""

    def __init__(self, points: Array, colors: Array) -> None:
        self._lower = points.min(axis=0) - 4 * BLUR
        extent = points.max(axis=0) + 4 * BLUR - self._lower
        self._cell = cell_size(extent)
        self._last = np.ceil(extent / self._cell).astype(int)
        sums = np.zeros((*self._last + 1, 4), np.float32)
        np.add.at(sums, self._cells(points), np.column_stack([_hues(colors), np.ones(len(points))]))
        sums = ndimage.gaussian_filter(sums, BLUR / self._cell, axes=(0, 1, 2))
        self._hues = sums[..., :3] / (sums[..., 3:] + 1e-9)
        self._known = np.minimum(2 * sums[..., 3:] / np.median(sums[self._cells(points)][:, 3]), 1)

    def _cells(self, points: Array) -> tuple[Array, ...]:
        cells = np.clip(np.round((points - self._lower) / self._cell).astype(int), 0, self._last)
        return tuple(np.moveaxis(cells, -1, 0))

    def agreement(self, placed: Array, colors: Array) -> Array:
        """The concordance, 1 at best, of (N, 3) colours in each of their placings (P, N, 3)."""
        cells = self._cells(placed)
        weights = self._known[cells] + 1e-9
        weights /= weights.sum(axis=1, keepdims=True)
        ours, theirs = (
            hues - (weights * hues).sum(axis=1, keepdims=True) for hues in (self._hues[cells], _hues(colors))
        )
        spread = (weights * (ours**2 + theirs**2 + NOISE)).sum(axis=(1, 2))
        return 2 * (weights * ours * theirs).sum(axis=(1, 2)) / spread
