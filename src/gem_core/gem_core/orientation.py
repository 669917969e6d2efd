"""Rotate's goal."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from gem_core.errors import GemError
from gem_core.values import BELT_HEIGHT, Array

MIN_POINTS, MAX_POINTS = 10, 200_000
MAX_SIZE = 0.5
MAX_SPACING = 0.008


@dataclass(frozen=True, eq=False)
class Orientation:
    """(N, 3) `points` of an object as it should lie, anywhere on the belt, turned further by `angle`.

    With `capture`, the first object gives the points. With neither, each object is turned by `angle`.
    The points' (N, 3) byte `colors` may be left out. They help with objects that are nearly round.
    """

    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    angle: float = 0.0
    capture: bool = False
    colors: Array | None = None

    def __post_init__(self) -> None:
        if not abs(self.angle) <= 2 * np.pi:
            raise GemError(f"goal: the angle {self.angle:g} is beyond a full turn; the unit is radians")
        if not len(self.points):
            if not (self.angle or self.capture):
                raise GemError("goal: Rotate needs a cloud, an angle or a capture")
        elif self.capture:
            raise GemError("goal: give a cloud or ask for a capture, not both")
        else:
            points = np.asarray(self.points, float)
            kept = _object_in(points)
            object.__setattr__(self, "points", points[kept])
            if self.colors is not None:
                if np.shape(self.colors) != points.shape or np.asarray(self.colors).dtype != np.uint8:
                    raise GemError("goal: the colours must be red, green and blue bytes, one row a point")
                object.__setattr__(self, "colors", np.asarray(self.colors)[kept])


def _object_in(points: Array) -> Array:
    """The indices of a cloud's points, without the belt's, repeats, and those that are no reading."""
    if points.shape[1:] != (3,) or len(points) > MAX_POINTS:
        raise GemError(f"goal: the cloud must be at most {MAX_POINTS} points of x, y and z")
    raised = np.flatnonzero(np.isfinite(points).all(axis=1) & (points[:, 2] > BELT_HEIGHT))
    points = points[raised]
    if len(points) < MIN_POINTS:
        raise GemError(f"goal: the cloud needs {MIN_POINTS} or more finite points above the belt, at z = 0")
    if max(*np.ptp(points, axis=0), points[:, 2].max()) > MAX_SIZE:
        raise GemError(f"goal: the cloud must be one object under {MAX_SIZE} m across, in metres, on z = 0")
    points, firsts = np.unique(points, axis=0, return_index=True)
    if np.median(KDTree(points).query(points[:: len(points) // 100 + 1], 2)[0][:, 1]) > MAX_SPACING:
        raise GemError("goal: the cloud is too sparse; sample the surface every 5 mm or closer")
    return raised[firsts]
