"""How the belt's surface moves."""

import math
from typing import Literal

import numpy as np

from gem_core.values import Array

Motion = Literal["linear", "s-curve", "random", "speed-change", "stop-start"]

SWERVE, SWERVE_PERIOD = 0.05, 4.0
SPELLS = 20  # Of steady speed, before the pattern repeats.
RAMP = 0.3  # Seconds to change speed.


class Belt:
    """`speed` is the nominal one. Changes go between half and twice that, and stops last 0.5 to 2 s."""

    def __init__(self, speed: float, motion: Motion, rng: np.random.Generator) -> None:
        self.steady = motion == "linear"
        self._waves: list[list[float]] = []  # Sideways: amplitude, angular frequency and phase.
        shares, lengths = np.ones(SPELLS), rng.uniform(1, 3, SPELLS)
        if motion == "s-curve":
            self._waves = [[SWERVE, 2 * np.pi / SWERVE_PERIOD, rng.uniform(0, 2 * np.pi)]]
        elif motion == "random":
            self._waves = rng.uniform((0.005, 0.6, 0), (0.02, 2.4, 2 * np.pi), (3, 3)).tolist()
        elif motion == "speed-change":
            shares = 2 ** rng.uniform(-1, 1, SPELLS)
        elif motion == "stop-start":
            shares[1::2], lengths[1::2] = 0, rng.uniform(0.5, 2, SPELLS // 2)
        spans = np.column_stack([lengths, np.full(SPELLS, RAMP)]).ravel()
        self._times = np.append(0, np.cumsum(spans))
        self._speeds = speed * np.append(np.repeat(shares, 2), shares[0])
        self._distances = np.append(0, np.cumsum(spans * (self._speeds[1:] + self._speeds[:-1]) / 2))

    def at(self, time: float) -> tuple[Array, Array]:
        """The surface's displacement (3,) and velocity (3,)."""
        laps, within = divmod(time, self._times[-1])
        knot = np.searchsorted(self._times, within, "right") - 1
        speed = np.interp(within, self._times, self._speeds)
        along = self._distances[knot] + (within - self._times[knot]) * (self._speeds[knot] + speed) / 2
        across = sum(size * math.sin(rate * time + phase) for size, rate, phase in self._waves)
        drift = sum(size * rate * math.cos(rate * time + phase) for size, rate, phase in self._waves)
        return np.array([laps * self._distances[-1] + along, across, 0]), np.array([speed, drift, 0])
