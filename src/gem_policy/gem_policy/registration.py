"""How well an object's points fit a reference cloud, at every yaw.

Two views of an object see different sides of it, and agree only on its top. So the reference is made solid
from its top down to the belt, and points are scored by their distance from that solid's surface.
"""

import math

import numpy as np
from numba import njit
from scipy import ndimage

from gem_core.geometry import middle
from gem_core.values import Array

FINEST, MAX_CELLS = 0.00125, 120_000
BORDER = 0.012
GAP = 0.009  # Holes in the reference up to this wide are taken for gaps between its points.
SCALE = 0.0025  # A point this far from the surface costs half as much as one that is nowhere near.
MAX_POINTS = 200
ITERATIONS = 6


class Reference:
    """The signed distance to the solid under (N, 3) points."""

    def __init__(self, points: Array) -> None:
        self._middle = middle(points)
        lower = np.append(points[:, :2].min(axis=0) - BORDER, 0)
        extent = points.max(axis=0) + BORDER - lower
        self._lower, self._cell = lower, max(FINEST, float(extent.prod() / MAX_CELLS) ** (1 / 3))
        shape = np.ceil(extent / self._cell).astype(int) + 1
        heights = np.zeros(shape[:2])
        np.maximum.at(
            heights, tuple(np.round((points - lower)[:, :2] / self._cell).astype(int).T), points[:, 2]
        )
        radius = GAP / 2 / self._cell
        offsets = np.arange(-math.floor(radius), math.floor(radius) + 1)
        heights = ndimage.grey_closing(heights, footprint=np.hypot(offsets, offsets[:, None]) <= radius)
        solid = heights[..., None] > np.arange(shape[2]) * self._cell
        distances = ndimage.distance_transform_edt(~solid) - ndimage.distance_transform_edt(solid)
        distances = ndimage.gaussian_filter(distances - np.sign(distances) / 2, 0.001 / self._cell)
        self._field = np.stack([distances, *np.gradient(distances)], -1).astype(np.float32)

    def costs(self, points: Array, centre: Array, yaws: Array) -> Array:
        """For each yaw, the misfit from 0 to 1 of (N, 3) points so turned, and then moved to fit best.

        `centre` (3,) is about where the `middle` of their object's underside is.
        """
        points = points[np.linspace(0, len(points) - 1, min(len(points), MAX_POINTS)).astype(int)]
        centred = (points - centre) / self._cell
        start = (np.append(self._middle, 0) - self._lower) / self._cell
        costs: Array = _costs(self._field, centred, start, yaws, SCALE / self._cell)
        return costs


@njit(cache=True, nogil=True, fastmath=True)
def _costs(field: Array, points: Array, start: Array, yaws: Array, scale: float) -> Array:
    costs = np.empty(len(yaws))
    last_x, last_y, last_z = field.shape[0] - 1, field.shape[1] - 1, field.shape[2] - 1
    for index in range(len(yaws)):
        cos, sin = math.cos(yaws[index]), math.sin(yaws[index])
        x0, y0, z0 = start
        for iteration in range(ITERATIONS + 1):  # Gauss-Newton on the shift, ever less tolerant of outliers.
            width = scale * max(3 / 1.5**iteration, 1)
            cost = xx = xy = yy = zz = bx = by = bz = 0.0
            for px, py, pz in points:
                x, y, z = x0 + cos * px - sin * py, y0 + sin * px + cos * py, z0 + pz
                i, j = min(max(int(x + 0.5), 0), last_x), min(max(int(y + 0.5), 0), last_y)
                k = min(max(int(z + 0.5), 0), last_z)
                gx, gy, gz = field[i, j, k, 1], field[i, j, k, 2], field[i, j, k, 3]
                distance = field[i, j, k, 0] + gx * (x - i) + gy * (y - j) + gz * (z - k)
                fit = 1 / (1 + (distance / width) ** 2)
                cost += 1 - fit
                xx, xy, yy, zz = (
                    xx + fit * gx * gx,
                    xy + fit * gx * gy,
                    yy + fit * gy * gy,
                    zz + fit * gz * gz,
                )
                bx, by, bz = bx + fit * gx * distance, by + fit * gy * distance, bz + fit * gz * distance
            xx, yy = xx + 0.3, yy + 0.3
            x0 -= (yy * bx - xy * by) / (xx * yy - xy * xy)
            y0 -= (xx * by - xy * bx) / (xx * yy - xy * xy)
            z0 -= bz / (zz + 3)
        costs[index] = cost / len(points)
    return costs
