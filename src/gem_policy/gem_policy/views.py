"""Clouds to network inputs. Training and inference share every step.

A view is centred on the target (or, for the scene, on the tool) and turned to the tool's yaw, so the network
needs to learn each grasp for one heading only.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from gem_core.geometry import turn
from gem_core.values import Array, Cloud, Task
from gem_policy.config import Preprocessing

FEATURES = 20
COLOR = slice(3, 6)
STATE = 10
ACTION = 7
ACTION_UNITS = np.array([0.02, 0.02, 0.05, 0.3, 0.3, 0.5, 0.03])  # x, y, z, roll, pitch, yaw, opening
BELT_SHARE = 8  # One point in this many is belt, where there are enough.


@dataclass(frozen=True)
class View:
    """`features` (N, FEATURES) of the cloud's points at `indices` (N,), with neighbours together."""

    indices: Array
    features: Array


def thin(points: Array, settings: Preprocessing) -> Array:
    """The indices of the points worth keeping: all raised ones, and a sprinkling of the belt."""
    keep = points[:, 2] > settings.raised
    keep[:: settings.belt_stride] = True
    return np.flatnonzero(keep)


def make_view(
    cloud: Cloud, anchor: Array | None, settings: Preprocessing, seed: int, mirror: tuple[int, int] = (1, 1)
) -> View:
    """The crop about `anchor` of a thinned, non-empty cloud, or with no anchor the scene.

    `mirror` holds the signs of the view's x and y.
    """
    if anchor is None:
        centre, radius, count, scale = (
            cloud.tool_pose[:3],
            math.inf,
            settings.scene_points,
            settings.scene_scale,
        )
    else:
        centre, radius, count, scale = anchor, settings.crop_radius, settings.crop_points, settings.crop_scale
    indices = _choose(cloud.points, centre, radius, settings.raised, count, seed)
    scales = (scale, settings.crop_scale)
    features = _features(
        cloud.points[indices], cloud.colors[indices], centre, cloud.tool_pose, cloud.opening, scales, mirror
    )
    order = _tree_order(features[:, :3] * np.array((scale, scale, settings.crop_scale), np.float32))
    return View(indices[order], features[order])


def make_state(cloud: Cloud, anchor: Array, task: Task, mirror: tuple[int, int] = (1, 1)) -> Array:
    """(STATE,): the tool relative to the anchor, and the gripper. Nothing in it belongs to one arm."""
    tool = cloud.tool_pose
    x, y = turn(tool[:2] - anchor[:2], -tool[5]) * mirror / 0.05
    heights = (tool[2] - anchor[2]) / 0.05, tool[2] / 0.1
    tilt = tool[3] * mirror[1], tool[4] * mirror[0]
    fingers = cloud.opening / 0.04, task.commanded_opening / 0.04, task.gripping, task.holding
    return np.array((x, y, *heights, *tilt, *fingers), np.float32)


def encode_actions(poses: Array, openings: Array, tool: Array, mirror: tuple[int, int] = (1, 1)) -> Array:
    """Tool poses (..., 6) and openings (...) as network targets (..., ACTION).

    Targets are measured from the tool, so the network's error shrinks as the tool closes in.
    """
    actions = np.concatenate([poses - tool * (1, 1, 1, 0, 0, 1), openings[..., None]], axis=-1)
    actions[..., :2] = turn(actions[..., :2], -tool[5])
    x, y = mirror
    encoded: Array = actions * (x, y, 1, y, x, x * y, 1) / ACTION_UNITS
    return encoded


def decode_actions(encoded: Array, tool: Array) -> tuple[Array, Array]:
    """The inverse of `encode_actions`."""
    actions = encoded * ACTION_UNITS
    actions[..., :2] = turn(actions[..., :2], tool[5])
    return actions[..., :6] + tool * (1, 1, 1, 0, 0, 1), actions[..., 6]


@njit(cache=True, nogil=True)
def _choose(points: Array, centre: Array, radius: float, raised: float, count: int, seed: int) -> Array:
    """`count` indices at random, raised points first. Too few are repeated."""
    distances = (points[:, 0] - centre[0]) ** 2 + (points[:, 1] - centre[1]) ** 2
    inside = distances <= max(radius**2, distances.min())
    high, low = (
        np.flatnonzero(inside & (points[:, 2] > raised)),
        np.flatnonzero(inside & (points[:, 2] <= raised)),
    )
    from_high = min(len(high), count - min(len(low), count // BELT_SHARE))
    from_low = min(len(low), count - from_high)
    state = seed & 0x7FFFFFFF
    for pool, wanted in ((high, from_high), (low, from_low)):
        for place in range(wanted):
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF
            other = place + ((state * (len(pool) - place)) >> 31)
            pool[place], pool[other] = pool[other], pool[place]
    chosen = np.concatenate((high[:from_high], low[:from_low]))
    return chosen[np.arange(count) % len(chosen)]


@njit(cache=True, nogil=True)
def _soft(value: float) -> float:
    return value / math.sqrt(1 + value * value)


@njit(cache=True, nogil=True)
def _features(
    points: Array,
    colors: Array,
    centre: Array,
    tool: Array,
    opening: float,
    scales: tuple[float, float],
    mirror: tuple[int, int],
) -> Array:
    cos, sin = math.cos(tool[5]), math.sin(tool[5])
    features = np.empty((len(points), FEATURES), np.float32)
    for index in range(len(points)):
        px, py, height = points[index]
        x = mirror[0] * (cos * (px - centre[0]) + sin * (py - centre[1])) / scales[0]
        y = mirror[1] * (cos * (py - centre[1]) - sin * (px - centre[0])) / scales[0]
        tx = mirror[0] * (cos * (px - tool[0]) + sin * (py - tool[1]))
        ty = mirror[1] * (cos * (py - tool[1]) - sin * (px - tool[0]))
        tz = height - tool[2]
        row = features[index]
        row[0], row[1], row[2] = x, y, (height - centre[2]) / scales[1]
        for channel in range(4):
            row[3 + channel] = colors[index, channel] / 255
        row[7], row[8] = _soft(4 * x * y), _soft(2 * (x * x - y * y))
        row[9], row[10], row[11] = _soft(tx / 0.015), _soft(ty / 0.02), _soft(tz / 0.02)
        row[12], row[13], row[14] = 2 * _soft(tx / 0.08), 2 * _soft(ty / 0.08), 2 * _soft(tz / 0.1)
        row[15], row[16] = _soft((abs(ty) - opening / 2) / 0.01), _soft(abs(tx) / 0.015 - 1)
        row[17], row[18] = height / 0.1, _soft(height / 0.01 - 1)
        row[19] = scales[0] != scales[1]
    return features


@njit(cache=True, nogil=True)
def _tree_order(positions: Array) -> Array:
    """Serialise points by a balanced k-d tree: every aligned run of 4, 8, 16 and so on is a compact group."""
    order = np.arange(len(positions))
    size = len(positions)
    while size > 4:
        for start in range(0, len(positions), size):
            group = order[start : start + size]
            widest, extent = 0, -1.0
            for axis in range(3):
                low = high = positions[group[0], axis]
                for index in group:
                    low, high = min(low, positions[index, axis]), max(high, positions[index, axis])
                if high - low > extent:
                    widest, extent = axis, high - low
            order[start : start + size] = group[np.argpartition(positions[:, widest][group], size // 2)]
        size //= 2
    return order
