"""Finds the cavity of a scanned container, from the solids that it collides with."""

from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from gem_core.errors import ConfigError
from gem_core.values import Array
from gem_sim.items import Cavity, Item

MIN_DEPTH = 0.02
INSET = 0.006  # The opening is measured this far under the rim, and the floor's width this far over it.
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
OUTWARDS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])


def _cast(hulls: list[Array], origin: Array, directions: Array) -> Array:
    """How far each ray goes before it meets a solid. Each solid is given as its planes."""
    hits = []
    for planes in hulls:
        closing = directions @ planes[:, :3].T + 1e-12
        distances = -(planes[:, :3] @ origin + planes[:, 3]) / closing
        enters = np.where(closing < 0, distances, 0).max(axis=1).clip(0)
        hits.append(np.where(enters <= np.where(closing > 0, distances, np.inf).min(axis=1), enters, np.inf))
    nearest: Array = np.min(hits, axis=0)
    return nearest


def as_container(item: Item) -> Item:
    """The item with its cavity."""
    hulls, vertices = [ConvexHull(solid).equations for solid in item.solids], np.concatenate(item.solids)
    rim = float(vertices[:, 2].max())
    middle = np.array([0, 0, rim - INSET])
    for _ in range(3):
        radii = _cast(hulls, middle, OUTWARDS)
        walled = np.isfinite(radii)
        depth = _cast(hulls, middle, np.array([[0, 0, -1.0]]))[0] + INSET
        if walled.mean() < 0.8 or not MIN_DEPTH < depth < np.inf:
            raise ConfigError(
                f"container {item.name}: it needs a floor, a wall all round and {1000 * MIN_DEPTH:g} mm of "
                "depth, and must stand with its opening up"
            )
        outline = middle + radii[walled, None] * OUTWARDS[walled]
        middle = (outline.min(axis=0) + outline.max(axis=0)) / 2
    at_floor = _cast(hulls, np.array([*middle[:2], rim - depth + INSET]), OUTWARDS)
    taper = max(float(np.median(radii) - np.median(at_floor)), 0.0)
    return replace(item, cavity=Cavity(outline[:, :2], rim - depth, rim, 0, taper))
