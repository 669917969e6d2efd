"""Top-down grasps of a known shape, for the expert."""

import math

import numpy as np
from numba import njit

from gem_core.cell import Cell
from gem_core.values import Array
from gem_sim.solids import Shape, triangles

SPARE_STROKE = 0.008
YAWS = 45
PLACES = (
    np.array([-60, -45, -32, -20, -10, 0, 10, 20, 32, 45, 60]) / 1000
)  # Across the fingers' travel, from the centre of mass.
SPACING = 0.0022
ROOM = 0.028  # A gap this wide takes a finger.
CAMERA_CLEARANCE = 0.044
MAX_SKEW = 0.7  # The edge of the pads' friction cone.
GOOD_COST = 2.2


def sample_surface(shape: Shape, rng: np.random.Generator) -> tuple[Array, Array]:
    """Points spread over the solids' faces, and their normals."""
    return sample_triangles(np.concatenate([triangles(solid) for solid in shape]), rng)


def sample_triangles(corners: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Points spread over (T, 3, 3) triangles, and their normals."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2
    count = int(np.clip(areas.sum() / SPACING**2, 1200, 3200))
    chosen = np.searchsorted(np.cumsum(areas), (np.arange(count) + 0.5) / count * areas.sum())
    weights = rng.dirichlet(np.ones(3), count)
    return np.einsum("nc,nca->na", weights, corners[chosen]), normals[chosen] / (2 * areas[chosen, None])


def possible(shape: Shape, cell: Cell) -> bool:
    """Whether a settled shape has a grasp at least 8 mm narrower than the gripper's stroke."""
    vertices = np.concatenate(shape)
    if np.ptp(vertices[:, :2], axis=0).min() < cell.gripper.stroke - SPARE_STROKE:
        return True
    return len(plan(*sample_surface(shape, np.random.default_rng(0)), np.zeros(3), cell)) > 0


def plan(points: Array, normals: Array, centre: Array, cell: Cell) -> Array:
    """Rows of x, y, z, yaw, width, the widest opening that fits, and cost. The surface rests on z = 0."""
    gripper = cell.gripper
    floor = max(cell.workspace.lower[2], points[:, 2].max() - CAMERA_CLEARANCE)
    # A bowl is solid across its bottom, so fingers that stop short of it may find its wall.
    floors = (
        (floor, floor + 0.009) if floor == cell.workspace.lower[2] and points[:, 2].max() > 0.03 else (floor,)
    )
    upper = points[:, 2] > floor - gripper.tip
    hand = (gripper.stroke, *gripper.finger[:2], gripper.tip, gripper.clearance - 0.008, gripper.palm[0])
    found: list[Array] = []
    for height in floors:
        found.append(_search(points[upper] - (*centre[:2], 0), normals[upper], PLACES, height, hand))
        if found[-1][:, 6].min(initial=np.inf) < GOOD_COST:
            break
    grasps = np.concatenate(found)
    grasps[:, :2] += centre[:2]
    return grasps


@njit(cache=True)
def _search(points: Array, normals: Array, places: Array, floor: float, hand: tuple[float, ...]) -> Array:
    stroke, finger_width, thickness, tip, depth, palm_width = hand
    found = []
    for step in range(YAWS):
        yaw = math.pi * step / YAWS
        cos, sin = math.cos(yaw), math.sin(yaw)
        across = points[:, 0] * cos + points[:, 1] * sin
        order = np.argsort(across)
        across, heights = across[order], points[order, 2]
        travel = (points[:, 1] * cos - points[:, 0] * sin)[order]
        facing = (normals[:, 1] * cos - normals[:, 0] * sin)[order]
        upward = normals[order, 2]
        for place in places:
            first, last = np.searchsorted(across, (place - finger_width / 2, place + finger_width / 2))
            if last - first < 10:
                continue
            begin, end = np.searchsorted(
                across, (place - palm_width / 2 - 0.004, place + palm_width / 2 + 0.004)
            )
            z = max(floor, heights[begin:end].max() - depth)
            slab = first + np.flatnonzero(heights[first:last] > z - tip)
            slab = slab[np.argsort(travel[slab])]
            gaps = np.flatnonzero(np.diff(travel[slab]) > ROOM) + 1
            cuts = np.concatenate((np.array([0]), gaps, np.array([len(slab)])))
            for piece in range(len(cuts) - 1):
                start, stop = cuts[piece], cuts[piece + 1]
                if stop - start < 10:
                    continue
                part = slab[start:stop]
                low, high = travel[part[0]], travel[part[-1]]
                width, middle = high - low, (low + high) / 2
                overlap = heights[part].max() - (z - tip)
                if width > stroke - SPARE_STROKE or overlap < 0.005:
                    continue
                gap = min(
                    low - travel[slab[start - 1]] if start > 0 else 1.0,
                    travel[slab[stop]] - high if stop < len(slab) else 1.0,
                )
                skew_a, at_a = _contact(part[travel[part] < low + 0.001], across, facing, upward)
                skew_b, at_b = _contact(part[travel[part] > high - 0.001], across, facing, upward)
                if max(skew_a, skew_b) > MAX_SKEW:
                    continue
                cost = (
                    1.5 * (skew_a + skew_b)
                    + 15 * (abs(at_a - place) + abs(at_b - place))
                    + 15 * math.hypot(place, middle)
                    + 6 * width
                    + 1.2 * (gap < 0.08)  # A finger inside the object has less room for error.
                    + 40 * max(width - (stroke - 0.025), 0)
                    + 60 * max(0.014 - overlap, 0)
                )
                x, y = place * cos - middle * sin, place * sin + middle * cos
                found.append((x, y, z, yaw, width, width + 2 * (gap - thickness), cost))
    return np.array(found).reshape(-1, 7) if found else np.empty((0, 7))


@njit(cache=True)
def _contact(touching: Array, across: Array, facing: Array, upward: Array) -> tuple[float, float]:
    """How far a pad's contact is from square, in radians, and where across the pad it lies."""
    skew, count = 0.0, 0
    for index in touching:
        level = math.sqrt(max(1 - upward[index] ** 2, 0.0))
        if level > 0.5:
            skew += math.acos(min(1.0, abs(facing[index]) / level)) + max(upward[index] - 0.3, 0.0)
            count += 1
    return skew / count if count else 1.0, across[touching].mean()
