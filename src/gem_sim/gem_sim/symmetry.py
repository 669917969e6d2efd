"""The turns that leave a shape as it was."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gem_core.values import Array
from gem_sim.grasps import sample_triangles
from gem_sim.solids import Shape, triangles, volume_and_centre

TOLERANCE, WIDTH_SHARE = 0.002, 0.05
STRAY = 0.01  # The share of the surface that may lie beyond the tolerance.
MAX_ORDER = 8
MANY = 25  # A shape that matches at this many steps matches at every angle.
ROUND = 0
VERTICAL = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Symmetry:
    """How many turns about the vertical, and about the long `axis`, match. ROUND means that all do."""

    yaws: int
    rolls: int
    axis: Array

    def error(self, rotation: Array, goal: Array) -> Array:
        """The rotation vector from a (3, 3) orientation to the nearest twin of the goal."""
        yaws, rolls = (
            np.arange(count) * 2 * np.pi / count for count in (self.yaws or 360, self.rolls or 360)
        )
        turns = Rotation.from_rotvec(np.outer(yaws, VERTICAL)).as_matrix()
        rolled = Rotation.from_rotvec(np.outer(rolls, self.axis)).as_matrix()
        changes = (goal @ turns[:, None] @ rolled @ rotation.T).reshape(-1, 3, 3)
        vector: Array = Rotation.from_matrix(changes[np.einsum("nii->n", changes).argmax()]).as_rotvec()
        return vector


def symmetry_of(shape: Shape, skin: Array | None = None) -> Symmetry:
    """A settled shape matches itself where it strays under 2 mm, or under 5% of its width if that is more.

    `skin` holds a scan's own (T, 3, 3) triangles, which its solids only approximate.
    """
    centre = volume_and_centre(shape)[1]
    solids = [solid - centre for solid in shape]
    planes = [np.unique(ConvexHull(solid).equations.round(7), axis=0) for solid in solids]
    corners = np.concatenate([triangles(solid) for solid in solids])
    points = sample_triangles(corners if skin is None else skin - centre, np.random.default_rng(0))[0][::3]
    angles = np.linspace(0, np.pi, 18, endpoint=False)
    width = np.ptp(points[:, :2] @ [np.cos(angles), np.sin(angles)], axis=0).min()

    spread = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    axes = np.linalg.eigh(np.einsum("t,tca,tcb->ab", np.linalg.det(corners), spread, spread))[1]
    along = np.concatenate(solids) @ axes
    # A heavy end moves the centre of mass off the middle.
    middle = axes @ (along.min(axis=0) + along.max(axis=0)) / 2

    def fits(turned: Array) -> bool:
        outside = np.min([(turned @ faces[:, :3].T + faces[:, 3]).max(axis=1) for faces in planes], axis=0)
        return bool(np.mean(outside > max(TOLERANCE, WIDTH_SHARE * width)) <= STRAY)

    def matches(axis: Array, angle: float) -> bool:
        rotation = Rotation.from_rotvec(angle * axis)
        return any(fits(rotation.apply(points - pivot) + pivot) for pivot in (np.zeros(3), middle))

    def order(axis: Array) -> int:
        for count in (MANY, *range(MAX_ORDER, 1, -1)):
            if all(matches(axis, 2 * np.pi * step / count) for step in range(count // 2, 0, -1)):
                return count if count <= MAX_ORDER else ROUND
        return 1

    axis = axes[:, -1]
    return Symmetry(order(VERTICAL), order(axis) if abs(axis[2]) < 0.7 else 1, axis)
