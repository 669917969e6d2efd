"""Pushes a demonstration off the expert's path, so that the data shows how to get back."""

from dataclasses import dataclass, replace

import numpy as np

from gem_control.goal import Goal
from gem_core.values import Array

SLIP = np.array([0.008, 0.008, 0.008, 0, 0, 0.15])
SPELL = 0.3


@dataclass(frozen=True)
class Habit:
    """How one half of a skill is disturbed."""

    sway: tuple[float, ...]  # The spread of the poses that the tool roams to.
    sink: float  # How far under its starting height it may roam.
    roam_time: float
    slip: float  # A share of SLIP.
    drift: float  # The spread of the tracker's error in velocity.


HABITS = {
    "pick": Habit((0.018, 0.018, 0.012, 0, 0, 0.7), 0.03, 1.0, 1.0, 0.006),
    "put": Habit((0.011, 0.011, 0.006, 0, 0, 0.4), 0.0, 0.8, 1.0, 0.006),
    "rotate": Habit((0, 0, 0.004, 0, 0, 0.6), 0.0, 0.6, 0.4, 0.006),
    # Without a peg that is just over the rim and askew, the network takes being low for being lined up.
    "insert": Habit((0.005, 0.005, 0.001, 0, 0, 0.6), 0.042, 2.0, 0.3, 0.004),
}


class Disturbance:
    """First the tool may roam over the object. After that its goal is off, for a spell at a time."""

    def __init__(self, rng: np.random.Generator, skill: str, roam: bool) -> None:
        habit = HABITS[skill]
        self._rng, self._sway = rng, np.array(habit.sway)
        self._sunk = np.array([0, 0, habit.sink * rng.random() ** 0.3, 0, 0, 0])
        self._roam_until = rng.uniform(0, habit.roam_time) * roam
        self._level = rng.choice([0.0, 0.5, 1.0, 1.5], p=[0.25, 0.35, 0.3, 0.1]) * habit.slip
        self._snatch_at = rng.uniform(0.3, 1.5) if skill == "pick" and rng.random() < 0.08 else np.inf
        self._drift = np.append(rng.normal(0, habit.drift, 2), 0)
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
            return Goal(hover - self._sunk + self._offset, self._opening)
        snatching = 0 <= time - self._roam_until - self._snatch_at < 2 * SPELL
        return replace(
            goal,
            pose=goal.pose + self._offset,
            opening=0.0 if snatching else goal.opening,
            velocity=self._drift,
        )
