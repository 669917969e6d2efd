"""Tells from the finger positions whether the gripper has hold of something."""

from collections import deque

from gem_core.cell import Gripper
from gem_core.values import CLOCK_JUMP, Joints

CLOSE = 0.01  # A command below this means close on the object.
STARTED = 0.006  # Fingers that have closed this far have reacted.
STALL_TIME = 0.04


class Grip:
    """Fingers that are told to close and stand still are `holding`, or `empty` if they have met."""

    def __init__(self, gripper: Gripper, lag: float) -> None:
        self.gripping = False
        self.holding = self.empty = False
        self.opening = 0.0
        self._still, self._thinnest = 0.25 * gripper.speed, gripper.thinnest
        self._delay = lag + gripper.reaction
        self.patience = (
            self._delay + 3 * STALL_TIME
        )  # By then, fingers that were closed on something show it.
        self._since = self._opening_then = 0.0
        self._recent: deque[Joints] = deque()

    def update(self, now: float, joints: Joints, commanded: float) -> None:
        """Take the newest joint state and the command in force."""
        if self._recent and joints.stamp < self._recent[-1].stamp - CLOCK_JUMP:
            self._recent.clear()  # The hold is kept through a reset of the clock.
            self._since = float("-inf")
        if not self._recent or joints.stamp > self._recent[-1].stamp:
            self._recent.append(joints)
        while len(self._recent) > 1 and self._recent[1].stamp <= joints.stamp - STALL_TIME:
            self._recent.popleft()
        if not self.gripping:
            self._since, self._opening_then = now, joints.opening
        self.gripping, self.opening = commanded < CLOSE, joints.opening
        before = self._recent[0]
        stalled = abs(joints.opening - before.opening) < self._still * (joints.stamp - before.stamp)
        stalled &= joints.stamp - self._since > self._delay or joints.opening < self._opening_then - STARTED
        self.holding = self.gripping and joints.opening > self._thinnest and (self.holding or stalled)
        self.empty = self.gripping and stalled and not self.holding
