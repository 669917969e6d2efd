"""Holds a stream of setpoints against an arm's limits, as its own controller would."""

from collections import Counter

import numpy as np

from gem_core.arm import Arm
from gem_core.values import Array


class LimitWatch:
    """Counts each broken limit in `faults`. Setpoints come `period` seconds apart."""

    def __init__(self, arm: Arm, period: float, faults: Counter[str]) -> None:
        self._chain, self._period, self._faults = arm.chain, period, faults
        self._limits = {"velocity": arm.chain.velocity, "acceleration": arm.acceleration, "jerk": arm.jerk}
        self._recent: Array | None = None

    def restart(self) -> None:
        """The stream was broken off, and the next setpoint is taken to be at rest."""
        self._recent = None

    def add(self, positions: Array) -> None:
        """Take the next (N, n) setpoints."""
        rates = np.concatenate([positions[[0, 0, 0]] if self._recent is None else self._recent, positions])
        self._recent = rates[-3:]
        if not ((self._chain.lower <= positions) & (positions <= self._chain.upper)).all():
            self._faults["position limit"] += 1
        for name, limit in self._limits.items():
            rates = np.diff(rates, axis=0) / self._period
            if (np.abs(rates[-len(positions) :]) > limit).any():
                self._faults[f"{name} limit"] += 1
