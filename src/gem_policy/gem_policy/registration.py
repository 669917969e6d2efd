"""How well an object's points fit a reference cloud, at every yaw.

Two views of an object see different sides of it, and agree only on its top. So the reference is made solid
from its top down to the belt, and points are scored by their distance from that solid's surface.
Where the shape is nearly round, colour decides.
"""

import math
from functools import cached_property

import numpy as np
from numba import njit
from scipy import ndimage
from scipy.spatial.transform import Rotation

from gem_core.geometry import middle
from gem_core.values import Array
from gem_policy.hues import Hues, cell_size

BORDER = 0.012
GAP = 0.009  # Holes in the reference up to this wide are taken for gaps between its points.
SCALE = 0.0025  # A point this far from the surface costs half as much as one that is nowhere near.
MAX_POINTS = 200
ITERATIONS = 6
ROUNDISH = (0.1, 0.2)  # From the best misfit to the median. Colour counts fully below this, and not above.
COLOR_WEIGHT, SAME_PRINT = 0.3, 0.5


class Reference:
    """The signed distance to the solid under (N, 3) points, which may have byte `colors`."""

    def __init__(self, points: Array, colors: Array | None) -> None:
        self._points, self._colors = points, colors
        self._color_weight = 0.0
        self._middle = middle(points)
        lower = np.append(points[:, :2].min(axis=0) - BORDER, 0)
        extent = points.max(axis=0) + BORDER - lower
        self._lower, self._cell = lower, cell_size(extent)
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

    @cached_property
    def _hues(self) -> Hues | None:
        """Only nearly round objects need it."""
        return None if self._colors is None else Hues(self._points, self._colors)

    def costs(self, points: Array, colors: Array, centre: Array, yaws: Array) -> Array:
        """For each yaw, the misfit, up to 1, of (N, 3) points so turned, and then moved to fit best.

        `centre` (3,) is about where the `middle` of their object's underside is. Yaws that go right round
        also decide how much colour counts, until the next such call.
        """
        taken = np.linspace(0, len(points) - 1, min(len(points), MAX_POINTS)).astype(int)
        centred, start = points[taken] - centre, np.append(self._middle, 0) - self._lower
        costs, shifts = _costs(
            self._field, centred / self._cell, start / self._cell, yaws, SCALE / self._cell
        )
        if right_round := np.ptp(yaws) > np.pi:
            self._color_weight = float(np.interp(np.median(costs) - costs.min(), ROUNDISH, (COLOR_WEIGHT, 0)))
        if not (self._color_weight and self._hues):
            return costs
        turned = centred @ Rotation.from_rotvec(np.outer(-yaws, (0, 0, 1))).as_matrix()
        agreement = self._hues.agreement(turned + self._lower + self._cell * shifts[:, None], colors[taken])
        if right_round and agreement.max() < SAME_PRINT:
            self._color_weight = 0.0
        return costs - self._color_weight * np.maximum(agreement, 0) ** 2


@njit(cache=True, nogil=True, fastmath=True)
def _costs(field: Array, points: Array, start: Array, yaws: Array, scale: float) -> tuple[Array, Array]:
    costs, shifts = np.empty(len(yaws)), np.empty((len(yaws), 3))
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
        costs[index], shifts[index] = cost / len(points), (x0, y0, z0)
    return costs, shifts
