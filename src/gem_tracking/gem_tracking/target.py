"""The history of one tracked object."""

from collections import deque
from dataclasses import replace

import numpy as np

from gem_core.geometry import callipers, middle, turn
from gem_core.values import Array, Track
from gem_tracking import gaussian_process
from gem_tracking.instances import top_centroid
from gem_tracking.outline import Outline, edge_size

WINDOW = 60
SMOOTHING = 0.3
JUMP, SETTLED, LATELY = 0.025, 8, 0.11  # Metres, sightings and seconds.


class Target:
    """Motion comes from the outline. The top centroid rides on it as a smoothed offset."""

    def __init__(self, track_id: int, stamp: float, points: Array) -> None:
        anchor = top_centroid(points)
        self.id = track_id
        self.seen = stamp
        self.sightings = 1
        self.outline = Outline(points, anchor[:2])
        self._history: deque[tuple[float, ...]] = deque([(stamp, *anchor[:2], 1e-6, 1e-6)], maxlen=WINDOW)
        self._anchor_offset = np.array([0, 0, anchor[2]])
        self._grasp: Array | None = None  # While it is carried, the anchor in the frame of the tool.
        self._size, self._length = float(len(points)), 0.0
        self.track = self._track(stamp, *self._fit(stamp))

    def observe(self, stamp: float, points: Array, hollow: bool = False, covered: bool = False) -> None:
        """Take the object's (N, 3) points. The top of a `covered` one has been cut away.

        A `hollow` one shows mostly its far wall, so its anchor is the middle of its outline.
        """
        if self._grasp is not None:  # It has been set down, and lies another way round.
            self._shift_history(*self._anchor_offset[:2])
            self._anchor_offset[:2] = 0
            self.outline, self._grasp = Outline(points, self._fit(stamp)[0][0, :2]), None
        middles, widths = callipers(points, edge_size(points))
        position, variance = self.outline.locate(middles, widths)
        jump = position + self._anchor_offset[:2] - self.track.at(stamp)[0][:2]
        doubt = np.sqrt(variance.max()) + self.track.position_sigma
        if self.sightings > SETTLED and stamp - self.seen < LATELY and np.hypot(*jump) > JUMP + 3 * doubt:
            self._shift_history(*jump)  # It was pushed. Taken for velocity, that would swing the arm past it.
        self._history.append((stamp, *position, *variance))
        motion, sigmas = self._fit(stamp)
        self.outline.adapt(middles, widths, motion[0, :2])

        visibility = min(len(points) / self._size, 1.0)
        self._size += SMOOTHING * (len(points) - self._size)
        anchor = top_centroid(points)
        if hollow:
            anchor[:2] = middle(points, edge_size(points))
        if covered:
            anchor[2] = self._anchor_offset[2]
        self._anchor_offset += SMOOTHING * visibility**2 * (anchor - motion[0] - self._anchor_offset)
        self.seen = stamp
        self.sightings += 1
        self.track = self._track(stamp, motion, sigmas)

    def coast(self, stamp: float) -> None:
        """Move on by prediction alone."""
        self.track = self._track(stamp, *self._fit(stamp))

    def carry(self, stamp: float, tool: Array) -> None:
        """Go where the hand goes, and keep the belt's velocity for when the object is set down."""
        position = (
            self.track.at(stamp)[0][:2] if self._grasp is None else tool[:2] + turn(self._grasp, tool[5])
        )
        self._grasp = turn(position - tool[:2], -tool[5])
        self.coast(stamp)
        shift = position - self.track.position[:2]
        self._anchor_offset[:2] += shift
        self.seen, self.track = stamp, replace(self.track, position=self.track.position + np.append(shift, 0))

    def _shift_history(self, x: float, y: float) -> None:
        self._history = deque(((t, a + x, b + y, *rest) for t, a, b, *rest in self._history), WINDOW)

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
        self._length = max(self._length, 2 * self.outline.radius)
        position, (position_sigma, velocity_sigma) = motion[0] + self._anchor_offset, sigmas.tolist()
        return Track(
            self.id, stamp, position, motion[1], motion[2], position_sigma, velocity_sigma, self._length
        )
