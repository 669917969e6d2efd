"""Findings about the cell, as diagnostics and `gem doctor` give them."""

from collections import deque
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

SILENCE = 1.0  # Real seconds.
WINDOW = 200
AHEAD = 0.02  # A stamp may lie this far in the future.
LOSSES = 0.01


class Level(IntEnum):
    """As in diagnostic_msgs. An error bars arming."""

    OK = 0
    WARNING = 1
    ERROR = 2


@dataclass(frozen=True)
class Finding:
    """What is known of one thing. A problem says what to do about it."""

    subject: str
    level: Level
    text: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}"


class Pulse:
    """The rate, the losses and the latency of a stream of stamped messages."""

    def __init__(self, subject: str, topic: str, least_rate: float, most_age: float) -> None:
        self._subject, self._topic = subject, topic
        self._least_rate, self._most_age = least_rate, most_age
        self._stamps: deque[float] = deque(maxlen=WINDOW)
        self._ages: deque[float] = deque(maxlen=9)
        self._heard = -np.inf

    def add(self, stamp: float, now: float | None, wall: float) -> None:
        """A message came at `now` on the cell's clock, if that is known, and at `wall` on a steady one."""
        if self._stamps and not 0 <= stamp - self._stamps[-1] < SILENCE:
            self._stamps.clear()
        self._stamps.append(stamp)
        self._heard = wall
        if now is not None:
            self._ages.append(now - stamp)

    def finding(self, wall: float) -> Finding:
        """The worst that can be said of the stream."""
        return Finding(self._subject, *self._judge(wall))

    def _judge(self, wall: float) -> tuple[Level, str]:
        topic, gaps = self._topic, np.diff(self._stamps)
        if wall - self._heard > SILENCE:
            return (
                Level.ERROR,
                f"nothing comes on {topic}; start its driver, or mend the name in the cell file",
            )
        age = float(np.median(self._ages)) if self._ages else 0.0
        if abs(age) > 2:
            return Level.ERROR, f"{topic} is on another clock, {age:.3g} s behind; check use_sim_time"
        if not -AHEAD <= age <= self._most_age:
            when = f"{1000 * abs(age):.0f} ms {'old' if age > 0 else 'in the future'}"
            return Level.ERROR, f"stamps on {topic} are {when}; check the clocks, the load and time_offset"
        if len(gaps) < 3 or not (period := float(np.median(gaps))):
            return Level.ERROR, f"the stamps on {topic} do not advance"
        rate, lost = len(gaps) / gaps.sum(), np.maximum(np.round(gaps / period) - 1, 0).sum()
        text = f"{rate:.0f} Hz, {1000 * age:.0f} ms old, {lost / (lost + len(gaps)):.1%} lost"
        if rate < self._least_rate:
            return Level.ERROR, f"{text}; {topic} must come at {self._least_rate:g} Hz or more"
        if lost > LOSSES * len(gaps):
            return Level.WARNING, f"{text}; start its driver with GEM's Fast DDS profile"
        return Level.OK, text
