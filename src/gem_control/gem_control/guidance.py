"""An operator's moves as goals. They meet the same limits as the network's."""

import math

import numpy as np

from gem_control.goal import Goal
from gem_control.grip import CLOSE
from gem_control.situation import Situation
from gem_core.cell import Cell
from gem_core.geometry import turn
from gem_core.values import Guidance

TIMEOUT = 0.12
LEASH = np.array([0.06, 0.06, 0.06, 0.3, 0.3, 0.5])  # How far the goal may run ahead of the tool.


class Guide:
    """Only changes count, so nothing jumps when guidance begins or comes back. Without it the tool stops."""

    def __init__(self, cell: Cell) -> None:
        self._stroke, self._contact = cell.gripper.stroke, cell.control.contact
        self._newest: Guidance | None = None
        self._used: Guidance | None = None
        self._heard = self._stepped = -math.inf
        self._has_grip = False
        self.lost = True

    def add(self, guidance: Guidance) -> None:
        """Guidance with a non-finite number counts as not received."""
        if math.isfinite(guidance.travel.sum() + guidance.squeeze):
            self._newest = guidance

    def step(self, seen: Situation, last: Goal) -> Goal:
        """The goal for this control period."""
        away, self._stepped = abs(seen.now - self._stepped) > TIMEOUT, seen.now
        newest, self._newest = self._newest, None
        if away:
            self._heard, newest = -math.inf, None
        self.lost = seen.now - self._heard > TIMEOUT
        pose, opening = (seen.pose if self.lost else last.pose).copy(), last.opening
        if self.lost:
            self._used, self._has_grip = None, False
        if newest:
            change = newest.travel - (self._used or newest).travel
            change[3:5] = turn(change[3:5], -pose[5])
            pose = np.clip(pose + change, seen.pose - LEASH, seen.pose + LEASH)
            wanted = self._stroke * (1 - min(max(newest.squeeze, 0.0), 1.0))
            # What was in hand already is let go only by a squeeze and a release.
            self._has_grip |= wanted < CLOSE or not seen.grip.holding
            opening = wanted * (wanted >= CLOSE) if self._has_grip else opening
            self._used, self._heard = newest, seen.now
        if seen.held_up > self._contact:
            pose[2] = max(pose[2], seen.pose[2])
        return Goal(pose, opening)
