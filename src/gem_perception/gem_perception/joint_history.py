"""Recent joint states, looked up by time."""

from bisect import bisect_left
from collections import deque

from gem_core.values import Joints

SPAN = 2.0
MAX_GAP = 0.1  # Across a longer gap a straight line no longer says where the arm was.


class JointHistory:
    """Interpolates between samples and never extrapolates."""

    def __init__(self) -> None:
        self._samples: deque[Joints] = deque()

    @property
    def newest(self) -> float:
        """The latest stamp."""
        return self._samples[-1].stamp if self._samples else float("-inf")

    def add(self, joints: Joints) -> None:
        """Keep a sample. One that is no newer than the last is ignored."""
        if joints.stamp > self.newest:
            self._samples.append(joints)
            while self._samples[0].stamp < joints.stamp - SPAN:
                self._samples.popleft()

    def at(self, stamp: float) -> Joints | None:
        """The state at `stamp`, if samples close to it lie on both sides."""
        index = bisect_left(self._samples, stamp, key=lambda sample: sample.stamp)
        if index == len(self._samples):
            return None
        after = self._samples[index]
        if after.stamp == stamp:
            return after
        if index == 0 or after.stamp - (before := self._samples[index - 1]).stamp > MAX_GAP:
            return None
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        return Joints(
            stamp,
            before.positions + share * (after.positions - before.positions),
            before.opening + share * (after.opening - before.opening),
        )
