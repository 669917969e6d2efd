"""A stand-in for ros2_control's trajectory controller, with its default rules."""

from collections import Counter
from typing import Any

import numpy as np

from gem_core.cell import Cell
from gem_core.values import CONTROL_PERIOD, Array
from gem_sim_bridge.limit_watch import LimitWatch

CYCLE = 0.001
_POWERS = np.arange(6)
_DERIVED = np.diag(_POWERS[1:], 1).astype(float)  # Takes a quintic's coefficients to its derivative's.
_ORDERS = np.array([np.linalg.matrix_power(_DERIVED, order) for order in range(3)])
_FROM_ENDS = np.linalg.inv(np.concatenate([end**_POWERS @ _ORDERS for end in (0.0, 1.0)]))


class TrajectoryController:
    """Joins a trajectory's points by quintics, at 1 kHz. Rejections and broken limits go into `faults`."""

    def __init__(self, cell: Cell, positions: Array, faults: Counter[str]) -> None:
        self._names, self._faults = cell.driver_joints, faults
        self._watch = LimitWatch(cell.arm, CYCLE, faults)
        self._time = 0.0
        self._times, self._states = np.zeros(1), np.array([[positions, 0 * positions, 0 * positions]])

    def receive(self, message: Any, now: float) -> None:
        """Take a JointTrajectory in place of the last."""
        start = message.header.stamp.sec + message.header.stamp.nanosec / 1e9 or now
        times = np.array(
            [each.time_from_start.sec + each.time_from_start.nanosec / 1e9 for each in message.points]
        )
        times = times + (start - now)
        rules = {
            "it is empty": not len(times),
            "joints are missing": sorted(message.joint_names) != sorted(self._names),
            "it ends in motion": len(times) and np.abs(message.points[-1].velocities).max(initial=0) > 1.2e-7,
            "its times do not increase": (np.diff(times) <= 0).any(),
            "it ends in the past": len(times) and times[-1] < 0,
        }
        if broken := next((rule for rule, holds in rules.items() if holds), None):
            self._faults[f"trajectory rejected: {broken}"] += 1
            return
        order = [message.joint_names.index(name) for name in self._names]
        states = np.array([(each.positions, each.velocities, each.accelerations) for each in message.points])[
            ..., order
        ]
        if times[0] > 0:
            times, states = np.append(0, times), np.concatenate([[self._at(self._time)], states])
        self._times, self._states = times + self._time, states

    def step(self) -> Array:
        """The setpoint after one more control period."""
        cycles = round(CONTROL_PERIOD / CYCLE)
        positions = np.array([self._at(self._time + CYCLE * (1 + cycle))[0] for cycle in range(cycles)])
        self._time += CONTROL_PERIOD
        self._watch.add(positions)
        setpoint: Array = positions[-1]
        return setpoint

    def _at(self, time: float) -> Array:
        """Positions, velocities and accelerations (3, n)."""
        after = int(np.searchsorted(self._times, time, side="right"))
        if after == len(self._times):
            return self._states[-1] * [[1], [0], [0]]
        length = self._times[after] - self._times[after - 1]
        scales = length ** np.arange(3)[:, None]
        coefficients = _FROM_ENDS @ np.concatenate(self._states[after - 1 : after + 1] * scales)
        state: Array = ((time - self._times[after - 1]) / length) ** _POWERS @ _ORDERS @ coefficients / scales
        return state
