"""Convex solids as (N, 3) vertex arrays, and the ways to combine them into shapes."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gem_core.geometry import apply
from gem_core.values import Array

Shape = list[Array]
ROCKING = 0.15  # A pose that a smaller tilt upsets is not one that things are found in.


def box(x: float, y: float, z: float) -> Array:
    """A box of these sides, standing on the origin."""
    return np.array(list(product((-x / 2, x / 2), (-y / 2, y / 2), (0, z))))


def lathe(profile: Sequence[tuple[float, float]], sides: int = 20) -> Array:
    """The hull of rings, given as (radius, height), about the vertical."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in profile for a in angles])


def cylinder(diameter: float, height: float, sides: int = 20) -> Array:
    """A cylinder, or with few sides a prism, standing on the origin."""
    return lathe([(diameter / 2, 0), (diameter / 2, height)], sides)


def ellipsoid(x: float, y: float, z: float, roundness: float = 1.0) -> Array:
    """An ellipsoid of these diameters, standing on the origin. A roundness below 1 squares it off."""
    latitudes = np.linspace(-1.35, 1.35, 8)
    unit = lathe(list(zip(np.cos(latitudes), np.sin(latitudes) / np.sin(1.35), strict=True)), 16)
    solid: Array = (np.sign(unit) * np.abs(unit) ** roundness + (0, 0, 1)) * (x / 2, y / 2, z / 2)
    return solid


def stack(profile: Sequence[tuple[float, float]]) -> Shape:
    """A solid of revolution that need not be convex: one solid between each pair of rings."""
    return [lathe(pair) for pair in pairwise(profile)]


def wall(bottom: float, top: float, height: float, thickness: float, sides: int = 12) -> Shape:
    """A hollow wall between two outer diameters."""
    rings = [(d / 2 - inset, z) for d, z in ((bottom, 0.0), (top, height)) for inset in (0, thickness)]
    corners = lathe(rings, sides).reshape(4, sides, 3)
    return [corners[:, [side, (side + 1) % sides]].reshape(8, 3) for side in range(sides)]


def tube(path: Array, diameters: Array) -> Shape:
    """A bent rod along an (N, 2) path in the horizontal plane."""
    balls = [at(ellipsoid(d, d, d)[::2], x, y, -d / 2) for (x, y), d in zip(path, diameters, strict=True)]
    return [np.vstack(pair) for pair in pairwise(balls)]


def at(solid: Array, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> Array:
    """The solid turned about the vertical, then moved."""
    moved: Array = Rotation.from_euler("z", yaw).apply(solid) + np.array((x, y, z))
    return moved


def lying(shape: Shape) -> Shape:
    """The shape tipped over, so that its vertical runs along x."""
    return [solid[:, [2, 1, 0]] * (1, 1, -1) for solid in shape]


def triangles(solid: Array) -> Array:
    """The hull's (T, 3, 3) triangles, anticlockwise from outside."""
    hull = ConvexHull(solid)
    corners: Array = solid[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = (normals * hull.equations[:, :3]).sum(axis=1) < 0
    corners[inward] = corners[inward, ::-1]
    return corners


def volume_and_centre(shape: Shape) -> tuple[float, Array]:
    """The summed volume of the solids, and their centre of mass."""
    corners = np.concatenate([triangles(solid) for solid in shape])
    volumes = np.linalg.det(corners) / 6
    return float(volumes.sum()), volumes @ corners.sum(axis=1) / (4 * volumes.sum())


def _steady(vertices: Array, down: Array) -> bool:
    """Whether every tilt by ROCKING lifts the centre of mass, which is the origin."""
    across = np.linalg.svd(down[None])[2][1:]
    tilted = np.cos(ROCKING) * down + np.sin(ROCKING) * lathe([(1, 0)], 12)[:, :2] @ across
    return bool(((vertices @ tilted.T).max(axis=0) >= (vertices @ down).max()).all())


def resting_pose(shape: Shape) -> Array:
    """The transform that rests the shape on z = 0 on its nearest stable face, centred on its mass."""
    centre = volume_and_centre(shape)[1]
    vertices = np.concatenate(shape) - centre
    planes = ConvexHull(vertices).equations
    feet = -planes[:, 3:] * planes[:, :3]  # The centre, dropped onto each face's plane.
    stable = (feet @ planes[:, :3].T + planes[:, 3]).max(axis=1) < 1e-7
    normals = planes[stable][np.argsort(planes[stable, 2]), :3]
    normal = next((each for each in normals if _steady(vertices, each)), normals[0])
    pose = np.eye(4)
    pose[:3, :3] = Rotation.align_vectors([(0, 0, -1)], [normal])[0].as_matrix()
    pose[:3, 3] = -pose[:3, :3] @ centre
    pose[2, 3] -= apply(pose, np.concatenate(shape))[:, 2].min()
    return pose


def settle(shape: Shape) -> Shape:
    """The shape in its resting pose."""
    pose = resting_pose(shape)
    return [apply(pose, solid) for solid in shape]
