"""A PID loop with a bounded output."""

import numpy as np

from gem_core.values import CONTROL_PERIOD, Array


class Pid:
    """Turns a position error (3,) into a correction of at most `bound` metres on each axis."""

    def __init__(self, kp: float = 0.2, ki: float = 2.0, kd: float = 0.002, bound: float = 0.002) -> None:
        self._kp, self._ki, self._kd, self._bound = kp, ki, kd, bound
        self._integral = np.zeros(3)
        self._error = np.zeros(3)

    def step(self, error: Array) -> Array:
        """The correction after one more control period."""
        self._integral = self._bounded(self._integral + self._ki * CONTROL_PERIOD * error)
        change, self._error = (error - self._error) / CONTROL_PERIOD, error
        return self._bounded(self._kp * error + self._integral + self._kd * change)

    def _bounded(self, value: Array) -> Array:
        bounded: Array = np.minimum(np.maximum(value, -self._bound), self._bound)
        return bounded
