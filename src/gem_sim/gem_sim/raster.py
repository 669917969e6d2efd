"""A triangle rasteriser that gives depth, colour and geom ids together, with no OpenGL."""

import numpy as np
from numba import njit

from gem_core.values import Array

NEAR = 0.01


@njit(cache=True, fastmath=True, error_model="numpy")
def rasterise(
    corners: Array, owners: Array, to_camera: Array, lens: Array, height: int, width: int
) -> tuple[Array, Array]:
    """Inverse depth (0 for nothing) and the triangle seen (-1 for none) at each pixel.

    `corners` (T, 3, 3) are in the frames of their `owners`, which `to_camera` (G, 3, 4) maps to the optical
    frame. `lens` is fx, fy, cx, cy. Edges are tested as planes through the camera, so triangles that reach
    behind it need no clipping.
    """
    fx, fy, cx, cy = lens
    inverse = np.zeros((height, width), np.float32)
    seen = np.full((height, width), -1, np.int32)
    p, edges = np.empty((3, 3)), np.empty((3, 3))
    for index in range(len(corners)):
        m = to_camera[owners[index]]
        for corner in range(3):
            x, y, z = corners[index, corner]
            for axis in range(3):
                p[corner, axis] = m[axis, 0] * x + m[axis, 1] * y + m[axis, 2] * z + m[axis, 3]
        volume = 0.0
        for edge in range(3):
            a, b = (edge + 1) % 3, (edge + 2) % 3
            nx = p[b, 1] * p[a, 2] - p[b, 2] * p[a, 1]
            ny = p[b, 2] * p[a, 0] - p[b, 0] * p[a, 2]
            nz = p[b, 0] * p[a, 1] - p[b, 1] * p[a, 0]
            edges[edge, 0], edges[edge, 1], edges[edge, 2] = (
                nx / fx,
                ny / fy,
                nz - nx * cx / fx - ny * cy / fy,
            )
            volume = nx * p[edge, 0] + ny * p[edge, 1] + nz * p[edge, 2]
        if volume <= 1e-18 or max(p[0, 2], p[1, 2], p[2, 2]) < NEAR:  # Facing away, or behind.
            continue
        top, bottom = 0.0, height - 1.0
        if min(p[0, 2], p[1, 2], p[2, 2]) > NEAR:
            rows = (p[0, 1] / p[0, 2], p[1, 1] / p[1, 2], p[2, 1] / p[2, 2])
            top, bottom = max(top, np.ceil(min(rows) * fy + cy)), min(bottom, np.floor(max(rows) * fy + cy))
        per_column = (edges[0, 0] + edges[1, 0] + edges[2, 0]) / volume
        for row in range(int(top), int(bottom) + 1):
            left, right, at_zero = 0.0, width - 1.0, 0.0
            for edge in range(3):
                slope, offset = edges[edge, 0], edges[edge, 1] * row + edges[edge, 2]
                at_zero += offset / volume
                if slope > 0:
                    left = max(left, -offset / slope - 1e-6)
                elif slope < 0:
                    right = min(right, -offset / slope + 1e-6)
                elif offset < 0:
                    right = -1.0
            if left > right:
                continue
            depths, ids = inverse[row], seen[row]
            for column in range(np.uint32(np.ceil(left)), np.uint32(np.floor(right) + 1)):
                value = np.float32(at_zero + per_column * column)
                nearer = value > depths[column]
                ids[column] = index if nearer else ids[column]
                depths[column] = value if nearer else depths[column]
    return inverse, seen


@njit(cache=True, fastmath=True, error_model="numpy")
def illuminate(normals: Array, owners: Array, lights: Array, ambient: float, dyes: Array) -> Array:
    """(T, 3): each triangle's `dyes` under diffuse light, given as (G, 3) in its geom's frame."""
    lighting = dyes.copy()
    for index, geom in enumerate(owners):
        facing = 0.0
        for axis in range(3):
            facing += normals[index, axis] * lights[geom, axis]
        for channel in range(3):
            lighting[index, channel] *= ambient + max(facing, 0.0)
    return lighting


@njit(inline="always")
def _rows(matrices: Array, index: int) -> tuple[tuple[float, ...], ...]:
    m = matrices
    return (
        (m[index, 0, 0], m[index, 0, 1], m[index, 0, 2], m[index, 0, 3]),
        (m[index, 1, 0], m[index, 1, 1], m[index, 1, 2], m[index, 1, 3]),
        (m[index, 2, 0], m[index, 2, 1], m[index, 2, 2], m[index, 2, 3]),
    )


@njit(inline="always")
def _stir(patch: int, place: float) -> int:
    patch = (patch + int(place)) * 2654435761
    return patch ^ (patch >> 15)


@njit(inline="always")
def _swirl(swirl: float, place: float) -> float:
    phase = 0.3 * place + 1.7 * swirl
    return abs(2 * (phase - int(phase)) - 1)


@njit(cache=True, fastmath=True, error_model="numpy")
def shade(
    inverse: Array,
    seen: Array,
    owners: Array,
    lighting: Array,
    colors: Array,
    to_patches: Array,
    marbled: bool,
) -> Array:
    """The (H, W, 3) image: each geom's two `colors` (G, 2, 3) in patches or swirls, times `lighting` (T, 3).

    `to_patches` (G, 3, 4) maps (u, v, 1) times depth to a geom's patch coordinates.
    """
    height, width = seen.shape
    image = np.empty((height, 3 * width), np.uint8)
    shares, row = np.zeros(width, np.float32), np.empty((3, width), np.float32)
    for v in range(height):
        start, row[:] = 0, 0
        while start < width:  # A run of one triangle at a time, so that the loops along it vectorise.
            triangle, end = seen[v, start], start + 1
            while end < width and seen[v, np.uint32(end)] == triangle:
                end += 1
            if triangle >= 0:
                geom, run = owners[triangle], range(np.uint32(start), np.uint32(end))
                (xu, xv, xw, x0), (yu, yv, yw, y0), (zu, zv, zw, z0) = _rows(to_patches, geom)
                for u in run:
                    depth = 1 / inverse[v, u]
                    x = (xu * u + xv * v + xw) * depth + x0 + 65536.37
                    y = (yu * u + yv * v + yw) * depth + y0 + 65536.37
                    z = (zu * u + zv * v + zw) * depth + z0 + 65536.37
                    patch = _stir(_stir(_stir(0, x), y), z)
                    shares[u] = _swirl(_swirl(_swirl(0.0, x), y), z) if marbled else (patch >> 9) & 1
                for channel in range(3):
                    first, light = colors[geom, 0, channel], lighting[triangle, channel]
                    change = colors[geom, 1, channel] - first
                    for u in run:
                        row[channel, u] = (first + shares[u] * change) * light
            start = end
        for u in range(width):
            for channel in range(3):
                image[v, 3 * u + channel] = np.uint8(min(row[channel, u], np.float32(255)))
    return image.reshape(height, width, 3)
