"""The workspace as geometry: what is inside it, and for how long."""

import math

import numpy as np

from gem_core.cell import Cell
from gem_core.values import Array

SWING_AHEAD = 0.5


class Reach:
    """A cell's workspace in the belt frame."""

    def __init__(self, cell: Cell) -> None:
        self.lower, self.upper = cell.workspace.lower, cell.workspace.upper
        self.inner_radius, self.radius = cell.workspace.inner_radius, cell.workspace.radius
        self.base_x, self.base_y = map(float, np.linalg.inv(cell.belt.pose.matrix)[:2, 3])

    def span(self, y: float) -> tuple[float, float]:
        """The stretch of x within reach on the lane at `y`."""
        half = math.sqrt(max(self.radius**2 - (y - self.base_y) ** 2, 0.0))
        return max(self.base_x - half, self.lower[0]), min(self.base_x + half, self.upper[0])

    def clamp(self, point: Array) -> Array:
        """The point moved into the workspace, staying on its lane where that is within reach."""
        x, y, z = point.tolist()
        y = min(max(y, self.lower[1], self.base_y - self.radius), self.upper[1], self.base_y + self.radius)
        start, end = self.span(y)
        x = min(max(x, start), end)
        if math.hypot(x - self.base_x, y - self.base_y) < self.inner_radius:  # Out, on the belt's side.
            y = self.base_y - math.copysign(
                math.sqrt(self.inner_radius**2 - (x - self.base_x) ** 2), self.base_y
            )
        return np.array((x, y, min(max(z, self.lower[2]), self.upper[2])))

    def around_base(self, start: Array, end: Array) -> Array:
        """The point (2,) to head for next. A straight line to `end` could fold the arm against its base."""
        x0, y0, x1, y1 = (
            start[0] - self.base_x,
            start[1] - self.base_y,
            end[0] - self.base_x,
            end[1] - self.base_y,
        )
        swing = math.atan2(x0 * y1 - y0 * x1, x0 * x1 + y0 * y1)
        if abs(swing) <= SWING_AHEAD:
            return end
        bearing = math.atan2(y0, x0) + math.copysign(SWING_AHEAD, swing)
        radius = max(math.hypot(x0, y0), math.hypot(x1, y1))
        return self.clamp(
            np.array((self.base_x + radius * math.cos(bearing), self.base_y + radius * math.sin(bearing), 0))
        )[:2]

    def window(self, position: Array, speed: float) -> tuple[float, float]:
        """Seconds until an object that moves along x at `speed` enters reach, and until it leaves."""
        x, y = float(position[0]), float(position[1])
        start, end = self.span(y)
        if start >= end or not self.lower[1] <= y <= self.upper[1]:
            return math.inf, -math.inf
        speed = math.copysign(max(abs(speed), 1e-6), speed)
        first, second = (start - x) / speed, (end - x) / speed
        return min(first, second), max(first, second)
