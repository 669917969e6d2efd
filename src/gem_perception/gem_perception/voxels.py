"""Depth images to voxel means: back-projection, transform, crop and averaging in one compiled pass."""

from typing import Any

import numpy as np
from numba import njit

from gem_core.cell import Box
from gem_core.values import Array, Frame

VOXEL = 0.005
# Sums of bytes are kept three to a word, so that a pixel takes three additions and not eight.
BITS = 21
FIELD, MOST = (1 << BITS) - 1, 1 << (BITS - 8)  # A voxel's pixels after that many are left out.
PLACE, COLOR, COUNT = range(3)  # x, y, z within the cell; red, green, blue; pixels, and 255 for a wrist's.


class VoxelGrid:
    """Collects frames with `add` and hands over the cloud with `take`. Its buffers are reused."""

    def __init__(self, view: Box, size: float = VOXEL) -> None:
        self._lower = np.array(view.lower)
        self._size = size
        self._extent = ((np.array(view.upper) - self._lower) / size).astype(np.float32)
        self._shape = np.floor(self._extent).astype(np.int32) + 1
        cells = int(self._shape.prod())
        # Only the pages that are touched take memory, so room for every cell costs nothing.
        self._slot_of_cell = np.zeros(cells, np.int32)
        self._cell_of_slot = np.zeros(cells + 1, np.int32)
        self._sums = np.zeros((cells + 1, 3), np.int64)
        self._used = 0

    def add(self, frame: Frame, camera_to_belt: Array, wrist: bool) -> None:
        """Add a frame's pixels. Zero, negative and non-finite depths are no reading."""
        rays = camera_to_belt[:3, :3] @ frame.intrinsics.inverse * (frame.depth_scale / self._size)
        origin = (camera_to_belt[:3, 3] - self._lower) / self._size
        self._used = _accumulate(
            np.ascontiguousarray(frame.depth),
            np.ascontiguousarray(frame.color).reshape(len(frame.color), -1),
            np.column_stack([rays, origin]).astype(np.float32),
            1 | (255 * wrist) << BITS,
            self._extent,
            self._shape,
            self._slot_of_cell,
            self._cell_of_slot,
            self._sums,
            self._used,
        )

    def take(self) -> tuple[Array, Array]:
        """Points (N, 3) and colours (N, 4), as in `Cloud`. The grid is left empty."""
        used, self._used = self._used, 0
        cloud: tuple[Array, Array] = _drain(
            self._slot_of_cell, self._cell_of_slot, self._sums, used, self._shape, self._lower, self._size
        )
        return cloud


@njit
def _pack(first: Any, second: Any, third: Any) -> Any:
    return np.int64(first) | np.int64(second) << BITS | np.int64(third) << 2 * BITS


@njit
def _within(place: Any) -> Any:
    return np.int32(place * np.float32(256)) & 255


@njit(cache=True, nogil=True, fastmath={"contract"})
def _accumulate(
    depth: Array,
    color: Array,
    pixel_to_grid: Array,
    tally: int,
    extent: Array,
    shape: Array,
    slot_of_cell: Array,
    cell_of_slot: Array,
    sums: Array,
    used: int,
) -> int:
    height, width = depth.shape
    cells, places, colors = np.empty(width, np.int32), np.empty(width, np.int64), np.empty(width, np.int64)
    flat = sums.reshape(-1)
    columns = np.arange(width).astype(np.float32)
    (xu, xv, xw, x0), (yu, yv, yw, y0), (zu, zv, zw, z0) = pixel_to_grid
    x_end, y_end, z_end = extent
    across, layer = shape[0], np.int32(shape[0] * shape[1])
    for row in range(height):
        v = np.float32(row)
        xr, yr, zr = xv * v + xw, yv * v + yw, zv * v + zw
        # Free of branches, so that it compiles to vector instructions.
        for u in range(width):
            d = np.float32(depth[row, u])
            x = (xu * columns[u] + xr) * d + x0
            y = (yu * columns[u] + yr) * d + y0
            z = (zu * columns[u] + zr) * d + z0
            inside = (d > 0) & (x >= 0) & (y >= 0) & (z >= 0) & (x < x_end) & (y < y_end) & (z < z_end)
            places[u] = _pack(_within(x), _within(y), _within(z))
            cells[u] = np.int32(z) * layer + np.int32(y) * across + np.int32(x) if inside else -1
        for u in range(width):
            colors[u] = _pack(color[row, 3 * u], color[row, 3 * u + 1], color[row, 3 * u + 2])
        for u in range(width):
            if cells[u] < 0:
                continue
            cell = np.uint32(cells[u])
            slot = np.uint32(slot_of_cell[cell])
            if slot == 0:
                used += 1
                slot = np.uint32(used)
                slot_of_cell[cell] = slot
                cell_of_slot[slot] = cell
            start = np.uint64(3) * slot
            count = flat[start + np.uint64(COUNT)]
            if count & FIELD < MOST:
                flat[start + np.uint64(PLACE)] += places[u]
                flat[start + np.uint64(COLOR)] += colors[u]
                flat[start + np.uint64(COUNT)] = count + tally
    return used


@njit(cache=True, nogil=True, error_model="numpy")
def _drain(
    slot_of_cell: Array, cell_of_slot: Array, sums: Array, used: int, shape: Array, lower: Array, size: float
) -> tuple[Array, Array]:
    points = np.empty((used, 3), np.float32)
    colors = np.empty((used, 4), np.uint8)
    across, deep = np.uint32(shape[0]), np.uint32(shape[1])
    for index in range(used):
        slot, cell = index + 1, np.uint32(cell_of_slot[index + 1])
        share, row = 1 / (sums[slot, COUNT] & FIELD), cell // across
        corner = float(cell % across), float(row % deep), float(row // deep)
        for axis in range(3):
            within = (sums[slot, PLACE] >> axis * BITS & FIELD) * share + 0.5
            points[index, axis] = (corner[axis] + within / 256) * size + lower[axis]
            colors[index, axis] = np.uint8((sums[slot, COLOR] >> axis * BITS & FIELD) * share + 0.5)
        colors[index, 3] = np.uint8((sums[slot, COUNT] >> BITS) * share + 0.5)
        slot_of_cell[cell] = 0
    sums[: used + 1] = 0
    return points, colors
