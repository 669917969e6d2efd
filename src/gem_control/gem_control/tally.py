"""Counters of the work done."""

from collections import deque

from gem_core.values import CONTROL_PERIOD, Outcome

WINDOW = 300.0  # Seconds of work that the rate is taken over.
LEAST = 10.0


class Tally:
    """Objects as the controller saw them. One that the cameras never found is in neither count."""

    def __init__(self) -> None:
        self.picked = self.missed = 0
        self._worked, self._recent = 0.0, deque[float]()

    def step(self, working: bool, outcomes: list[Outcome]) -> None:
        """Take one control period, and the outcomes that it brought."""
        self._worked += CONTROL_PERIOD * working
        for outcome in outcomes:
            self.picked, self.missed = self.picked + outcome.delivered, self.missed + (not outcome.delivered)
            self._recent.extend([self._worked] * outcome.delivered)
        while self._recent and self._recent[0] < self._worked - WINDOW:
            self._recent.popleft()

    @property
    def per_minute(self) -> float:
        """Picks a minute, lately."""
        return 60 * len(self._recent) / min(max(self._worked, LEAST), WINDOW)

    def __str__(self) -> str:
        return f"{self.picked} picked, {self.missed} missed, {self.per_minute:.1f} a minute"
