"""RGB-D cameras with the benchmark's noise, mounted a little off where the cell file says."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from numba import njit
from scipy.special import ndtri

from gem_core.values import Array, Frame, Intrinsics
from gem_sim.renderer import Renderer
from gem_sim.world import World

HOLES = 0.02
EDGE_STEP = 0.01  # A depth edge: a neighbour that differs by this much.
LUMP_SIZE = 0.025  # Radians, as on a D435.
MIN_RANGE, MAX_RANGE = 0.07, 4.0
_TIMES, _PLUS, _ONE = np.array([6364136223846793005, 1442695040888963407, 1], np.uint64)
_NORMALS = ndtri((np.arange(4096) + 0.5) / 4096).astype(np.float32)


def pinhole(width: int, height: int, degrees_across: float) -> Intrinsics:
    """A centred lens with square pixels."""
    focal = width / 2 / math.tan(math.radians(degrees_across) / 2)
    return Intrinsics(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def lenses_of(width: int, height: int) -> dict[str, Intrinsics]:
    """A lens for each kind of mount."""
    return {"wrist": pinhole(width, height, 80), "fixed": pinhole(width, height, 87)}


LENSES = lenses_of(320, 240) | {"fixed": lenses_of(424, 240)["fixed"]}


@njit(cache=True, fastmath=True, error_model="numpy")
def measure(inverse: Array, seed: int, normals: Array) -> Array:
    """Depth in millimetres from exact inverse depth, with noise, holes and ragged edges."""
    height, width = inverse.shape
    exact = np.empty((height, width + 2), np.float32)  # With the first and last columns twice.
    for v in range(height):
        for u in range(width):
            exact[v, u + 1] = np.float32(1) / max(inverse[v, u], np.float32(1e-3))
        exact[v, 0], exact[v, -1] = exact[v, 1], exact[v, -2]
    # A congruential generator, leaping a row at a time so that the loops along a row vectorise.
    states, state, times, plus = np.empty(width, np.uint64), np.uint64(seed) | np.uint64(1), _ONE, _ONE - _ONE
    for u in range(width):
        states[u] = state = state * _TIMES + _PLUS
        times, plus = times * _TIMES, plus * _TIMES + _PLUS
    depth, errors = np.empty((height, width), np.uint16), np.empty(width, np.float32)
    for v in range(height):
        above, here, below = exact[max(v - 1, 0)], exact[v], exact[min(v + 1, height - 1)]
        for u in range(width):
            errors[u] = normals[states[u] >> np.uint64(52)]
        for u in range(width):
            bits, z = np.int64(states[u] >> np.uint64(32)), here[u + 1]
            step = max(abs(z - above[u + 1]), abs(z - below[u + 1]), abs(z - here[u]), abs(z - here[u + 2]))
            lost = ((bits & 0xFFFF) < HOLES * 0x10000) | ((step > EDGE_STEP) & ((bits >> 16) & 1 == 1))
            millimetres = 1000 * z + (0.5 + 2 * z * z) * errors[u] + 0.5
            depth[v, u] = 0 if lost | (z < MIN_RANGE) | (z > MAX_RANGE) else np.uint16(millimetres)
        for u in range(width):
            states[u] = states[u] * times + plus
    return depth


@cache
def _blur(pixels: int, focal: float) -> Array:
    """(pixels, knots): spreads independent values along one side of an image, keeping their variance."""
    places = np.arange(pixels)[:, None] / (LUMP_SIZE * focal)
    weights = np.exp(-((places - np.arange(-1, places.max() + 2)) ** 2))
    return np.array(weights / np.linalg.norm(weights, axis=1, keepdims=True), np.float32)


def lumpy(inverse: Array, lens: Intrinsics, size: float, rng: np.random.Generator) -> Array:
    """Inverse depth with a stereo camera's lumps, of a spread of `size` at 1 m. Voxels do not smooth them."""
    down, across = _blur(lens.height, lens.fy), _blur(lens.width, lens.fx)
    knots = size * rng.standard_normal((down.shape[1], across.shape[1]), np.float32)
    bent: Array = inverse + down @ knots @ across.T
    return bent


class Cameras:
    """All of a cell's cameras, exposed together."""

    def __init__(self, world: World, lenses: dict[str, Intrinsics] = LENSES) -> None:
        self.world = world
        self._lenses = lenses
        self._renderer = Renderer(world)
        self._rng = np.random.default_rng(world.conditions.noise_seed)
        self._base = np.linalg.inv(world.cell.belt.pose.matrix)
        self._mounts = {
            name: camera.pose.matrix @ world.conditions.camera_errors[name]
            for name, camera in world.cell.cameras.items()
        }
        self._last: list[tuple[Frame, Array]] = []

    def capture(self) -> list[Frame]:
        """One frame from each camera, in the cell file's order."""
        world = self.world
        self._last = []
        for name, camera in world.cell.cameras.items():
            parent = world.pose("tool") if camera.mount == "wrist" else self._base
            lens = self._lenses[camera.mount]
            inverse, color, seen = self._renderer.render(parent @ self._mounts[name], lens)
            if world.scenario.depth_lumps:
                inverse = lumpy(inverse, lens, world.scenario.depth_lumps, self._rng)
            if world.scenario.ideal:
                in_range = (inverse > 1 / MAX_RANGE) & (inverse < 1 / MIN_RANGE)
                depth, scale = np.divide(1, inverse, out=np.zeros_like(inverse), where=in_range), 1.0
            else:
                depth, scale = measure(inverse, int(self._rng.integers(1 << 62)), _NORMALS), 0.001
            self._last.append((Frame(name, world.time, depth, scale, color, lens), seen))
        return [frame for frame, _ in self._last]

    def labels(self) -> list[Frame]:
        """The last frames again, white where an item is and black elsewhere. For training only."""
        return [
            replace(
                frame,
                color=np.repeat(self._renderer.items(seen).astype(np.uint8)[..., None] * 255, 3, axis=2),
            )
            for frame, seen in self._last
        ]
