"""Says which target a group of points belongs to."""

import math
from collections.abc import Iterable

from gem_core.values import Array
from gem_tracking.target import Target

MARGIN = 0.02


class Gates:
    """A circle about where each target should be at `stamp`."""

    def __init__(self, stamp: float, targets: Iterable[Target]) -> None:
        self._stamp = stamp
        self._circles: dict[Target, tuple[list[float], float]] = {}
        for target in targets:
            self.add(target)

    def add(self, target: Target) -> None:
        """Take a new target."""
        track = target.track
        doubt = track.position_sigma + track.velocity_sigma * (self._stamp - track.stamp)
        self._circles[target] = (
            track.at(self._stamp)[0][:2].tolist(),
            target.outline.radius + MARGIN + 2 * doubt,
        )

    def owner(self, instance: Array) -> Target | None:
        """The nearest target that could have these points as a part."""
        return self._nearest(instance)[0]

    def one_each(self, instances: list[Array]) -> dict[int, Target]:
        """Each target keeps its nearest instance only. A sorter's objects are whole, and close together."""
        best: dict[Target, tuple[float, int]] = {}
        for index, (target, distance) in enumerate(map(self._nearest, instances)):
            if target:
                best[target] = min(best.get(target, (math.inf, 0)), (distance, index))
        return {index: target for target, (_, index) in best.items()}

    def _nearest(self, instance: Array) -> tuple[Target | None, float]:
        centre, best, nearest = instance[:, :2].mean(axis=0).tolist(), None, math.inf
        for target, (place, radius) in self._circles.items():
            if (distance := math.dist(place, centre)) < min(radius, nearest):
                best, nearest = target, distance
        return best, nearest
