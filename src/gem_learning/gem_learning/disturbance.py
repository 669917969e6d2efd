"""Pushes a demonstration off the expert's path, so that the data shows how to get back."""

from dataclasses import replace

import numpy as np

from gem_control.goal import Goal
from gem_core.values import Array

SWAY = np.array([0.018, 0.018, 0.012, 0, 0, 0.7])
SLIP = np.array([0.008, 0.008, 0.008, 0, 0, 0.15])
SPELL = 0.3


class Disturbance:
    """First the tool may roam over the object. After that its goal is off, for a spell at a time."""

    def __init__(self, rng: np.random.Generator, skill: str, roam: bool) -> None:
        self._sway = SWAY * (1 if skill == "pick" else (0.6, 0.6, 0.5, 0, 0, 0.6))
        self._rng = rng
        self._roam_until = rng.uniform(0, 1.2) * roam
        self._level = rng.choice([0.0, 0.5, 1.0, 1.5], p=[0.25, 0.35, 0.3, 0.1]) * (
            0.3 if skill == "insert" else 1
        )
        self._snatch_at = rng.uniform(0.3, 1.5) if skill == "pick" and rng.random() < 0.08 else np.inf
        self._drift = rng.normal(0, 0.003 if skill == "insert" else 0.006, 3) * (
            1,
            1,
            0,
        )  # The tracker's error in velocity.
        self._offset = np.zeros(6)
        self._until = 0.0
        self._opening = 1.0 if skill == "pick" else 0.0

    def apply(self, goal: Goal, time: float, hover: Array) -> Goal:
        """The goal as the arm gets it. `hover` is the pose over the object at which the episode began."""
        roaming = time < self._roam_until
        if time >= self._until:
            self._until = time + SPELL * self._rng.uniform(0.6, 1.4)
            self._offset = self._rng.normal(size=6) * (
                self._sway if roaming else SLIP * self._level * (self._rng.random() < 0.5)
            )
        if roaming:
            return Goal(hover + self._offset, self._opening)
        snatching = 0 <= time - self._roam_until - self._snatch_at < 2 * SPELL
        return replace(
            goal,
            pose=goal.pose + self._offset,
            opening=0.0 if snatching else goal.opening,
            velocity=self._drift,
        )
