"""Separates masked points into objects."""

import numpy as np
from scipy import ndimage

from gem_core.values import Array

CELL = 0.015  # Objects two cells apart, seen from above, are always told apart.
MIN_POINTS = 4


def separate(points: Array, cell: float = CELL) -> list[Array]:
    """Connected groups of (N, 3) points, largest first."""
    if len(points) < MIN_POINTS:
        return []
    rows, columns = ((points[:, :2] - points[:, :2].min(axis=0)) / cell).astype(int).T
    occupied = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    occupied[rows, columns] = True
    labels = ndimage.label(occupied, np.ones((3, 3)))[0][rows, columns]
    sizes = np.bincount(labels)
    return [points[labels == label] for label in np.argsort(-sizes) if sizes[label] >= MIN_POINTS]


def top_centroid(points: Array) -> Array:
    """The paper's anchor: the mean in x and y, and the top in z, less the highest few points."""
    rank = len(points) - 1 - min(len(points) // 20, 4)
    return np.array([*points[:, :2].mean(axis=0), np.partition(points[:, 2], rank)[rank]], float)
