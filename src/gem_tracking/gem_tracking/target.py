"""The history of one tracked object."""

from collections import deque

import numpy as np

from gem_core.values import Array, Track
from gem_tracking import gaussian_process
from gem_tracking.instances import top_centroid
from gem_tracking.outline import Outline, callipers

WINDOW = 40
SMOOTHING = 0.3


class Target:
    """Motion comes from the outline. The top centroid rides on it as a smoothed offset."""

    def __init__(self, track_id: int, stamp: float, points: Array) -> None:
        anchor = top_centroid(points)
        self.id = track_id
        self.seen = stamp
        self.sightings = 1
        self.outline = Outline(points, anchor[:2])
        self._history = deque([(stamp, *anchor[:2], 1e-6, 1e-6)], maxlen=WINDOW)
        self._anchor_offset = np.array([0, 0, anchor[2]])
        self._size = float(len(points))
        self.track = self._track(stamp, *self._fit(stamp))

    def observe(self, stamp: float, points: Array) -> None:
        """Take the object's (N, 3) points."""
        middles, widths = callipers(points)
        position, variance = self.outline.locate(middles, widths)
        self._history.append((stamp, *position, *variance))
        motion, sigmas = self._fit(stamp)
        self.outline.adapt(middles, widths, motion[0, :2])

        visibility = min(len(points) / self._size, 1.0)
        self._size += SMOOTHING * (len(points) - self._size)
        self._anchor_offset += (
            SMOOTHING * visibility**2 * (top_centroid(points) - motion[0] - self._anchor_offset)
        )
        self.seen = stamp
        self.sightings += 1
        self.track = self._track(stamp, motion, sigmas)

    def coast(self, stamp: float) -> None:
        """Move on by prediction alone."""
        self.track = self._track(stamp, *self._fit(stamp))

    def _fit(self, stamp: float) -> tuple[Array, Array]:
        """Rows of position, velocity and acceleration (3, 3), and the first two's uncertainty."""
        history = np.array(self._history).T.copy()
        motion, sigmas = np.zeros((3, 3)), np.empty((2, 2))
        for axis in range(2):
            motion[:, axis], sigmas[axis] = gaussian_process.predict(
                history[0], history[1 + axis], history[3 + axis], stamp
            )
        return motion, sigmas.max(axis=0)

    def _track(self, stamp: float, motion: Array, sigmas: Array) -> Track:
        return Track(self.id, stamp, motion[0] + self._anchor_offset, motion[1], motion[2], *sigmas.tolist())
