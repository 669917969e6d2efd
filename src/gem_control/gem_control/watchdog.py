"""The controller's inputs, and whether they can be trusted."""

import math

import numpy as np

from gem_core.cell import Control
from gem_core.values import ActionChunk, Joints, Tracks

MAX_OFFSET = np.array([1.0, 1.0, 1.0, 4 * np.pi, 4 * np.pi, 4 * np.pi])
WARY = 0.3  # Seconds for which nonsense from the network stays a fault.


class Watchdog:
    """Keeps the newest usable value of each input."""

    def __init__(self, limits: Control) -> None:
        self._limits = limits
        self.joints: Joints | None = None
        self.chunk: ActionChunk | None
        self.forget()

    def forget(self) -> None:
        """Drop all that came from the cameras, as after a reset of the clock."""
        self.tracks, self.chunk = Tracks(-math.inf, ()), None
        self._now = self._tracked_at = self._nonsense_at = -math.inf
        self._fresh = False

    def add_joints(self, joints: Joints) -> None:
        """A state with a non-finite number counts as not received."""
        if math.isfinite(joints.opening + joints.positions.sum()):
            self.joints = joints

    def add_tracks(self, tracks: Tracks) -> None:
        """A set with a non-finite number counts as not received."""
        if all(math.isfinite((t.position + t.velocity + t.acceleration).sum()) for t in tracks.tracks):
            self.tracks, self._fresh = tracks, True

    def add_chunk(self, chunk: ActionChunk) -> None:
        """A chunk with a non-finite or absurd number is a fault."""
        if chunk.finite and (np.abs(chunk.offsets) < MAX_OFFSET).all():
            self.chunk = chunk
        else:
            self._nonsense_at = self._now

    def fault(self, now: float) -> str:
        """What is wrong, or nothing. Call it every step."""
        limits, self._now = self._limits, now
        if self._fresh:
            self._tracked_at, self._fresh = now, False
        silent = now - self._tracked_at > limits.silence
        return (
            self.joints_fault(now)
            or f"no tracks from the cameras for over {limits.silence:g} s" * silent
            or _stale("tracks from the cameras", now - self.tracks.stamp, limits.sensing_timeout)
            or "the network's actions are not finite, or absurd" * (now - self._nonsense_at < WARY)
        )

    def joints_fault(self, now: float) -> str:
        """What is wrong with the joint states, or nothing."""
        return _stale(
            "joint states", now - self.joints.stamp if self.joints else math.inf, self._limits.joint_timeout
        )


def _stale(name: str, age: float, timeout: float) -> str:
    if age < -timeout:
        return f"{name} are stamped in the future; they are on another clock"
    return f"no {name} from the last {timeout:g} s" * (age > timeout)
