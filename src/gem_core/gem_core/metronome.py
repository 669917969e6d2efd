"""Control periods on an even grid, whenever the timer happens to fire."""

import math

from gem_core.values import CONTROL_PERIOD


def tick_at(time: float) -> int:
    """The number of the period that `time` lies in."""
    return math.floor(time / CONTROL_PERIOD + 0.01)


class Metronome:
    """Counts periods from the clock's zero, so that two processes agree on them.

    `skew` is what must be added to a tick's time for the beat to be even across each `leap`.
    """

    def __init__(self) -> None:
        self._last: int | None = None
        self.skew = 0.0

    def leap(self, seconds: float) -> None:
        """The clock has been set forward by this much, with no time passing."""
        whole = round((self.skew + seconds) / CONTROL_PERIOD)
        self.skew += seconds - whole * CONTROL_PERIOD
        self._last = None if self._last is None else self._last + whole

    def rewind(self, tick: int) -> None:
        """Make this tick, and those after it, due again."""
        self._last = tick - 1

    def due(self, now: float) -> range:
        """The ticks since the last call. After the clock has gone back, the present one."""
        tick, last = tick_at(now), self._last
        self._last = tick
        return range(tick if last is None or tick < last else last + 1, tick + 1)
