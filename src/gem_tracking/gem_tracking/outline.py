"""Measures an object's motion by matching its outline, seen from above.

The centroid of the visible points shifts whenever a finger hides some or a second camera adds some, and
that would read as velocity. The outline is kept as calliper readings in several directions instead. A
reading whose width has changed has lost or gained a side, so it counts for little until it settles.
"""

import numpy as np

from gem_core.geometry import HEADINGS, callipers
from gem_core.values import Array

EDGE_NOISE = 0.0015
ADAPTATION = 0.2


def edge_size(points: Array) -> int:
    """Several points make an edge, so that one stray point does not."""
    return max(len(points) // 25, 2)


class Outline:
    """An object's calliper readings about a reference point that is fixed to it."""

    def __init__(self, points: Array, reference: Array) -> None:
        middles, self._widths = callipers(points, edge_size(points))
        self._middles = middles - HEADINGS @ reference

    @property
    def radius(self) -> float:
        """Half of the greatest width."""
        return float(self._widths.max()) / 2

    def locate(self, middles: Array, widths: Array) -> tuple[Array, Array]:
        """The reference point (2,) that explains new readings, and its variance on each axis."""
        weighted = HEADINGS.T / (EDGE_NOISE**2 + (widths - self._widths) ** 2)
        covariance = np.linalg.inv(weighted @ HEADINGS)
        # Neighbouring directions share their edge points, so they are worth half as many readings.
        return covariance @ weighted @ (middles - self._middles), 2 * np.diag(covariance)

    def adapt(self, middles: Array, widths: Array, reference: Array) -> None:
        """Follow a lasting change of view. Unchanged readings keep their place, so nothing drifts."""
        change = widths - self._widths
        doubt = change**2 / (change**2 + (2 * EDGE_NOISE) ** 2)
        self._middles += ADAPTATION * doubt * (middles - HEADINGS @ reference - self._middles)
        self._widths += ADAPTATION * change
