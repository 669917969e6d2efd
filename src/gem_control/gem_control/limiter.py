"""The last step before the arm: joint motion inside position, velocity, acceleration and jerk limits."""

import numpy as np
from ruckig import ControlInterface, InputParameter, OutputParameter, Ruckig, Synchronization

from gem_core.arm import Arm
from gem_core.values import CONTROL_PERIOD, Array

SHARE = 0.95  # Of each limit.
END_MARGIN = 0.02
BRAKING_SHARE = 0.2  # Of the acceleration limit, planned for stopping at the end of a joint's range.
GAIN = 20.0
REST = 0.01
_SIDES = np.array([[-1.0], [1.0]])


class JointLimiter:
    """Follows wanted joint velocities as closely as the limits allow. It starts at rest.

    `fastest` (2, n) are the least and greatest velocities from which each joint can still stop within its
    range, and `bounds` (2, n) the nearest to them that the next step can reach.
    """

    def __init__(self, arm: Arm, positions: Array, share: float = SHARE) -> None:
        chain, count = arm.chain, len(positions)
        self._ends = np.array([chain.lower + END_MARGIN, chain.upper - END_MARGIN])
        self.accelerations = share * np.array(arm.acceleration)
        self._gain = CONTROL_PERIOD * self.accelerations
        self.speeds = share * chain.velocity
        self._braking = 2 * BRAKING_SHARE * np.array(arm.acceleration)
        self._ruckig = Ruckig(count, CONTROL_PERIOD)
        self._input, self._output = InputParameter(count), OutputParameter(count)
        self._input.control_interface = ControlInterface.Velocity
        self._input.synchronization = Synchronization.No
        self._input.max_velocity = self.speeds.tolist()
        self._input.max_acceleration = self.accelerations.tolist()
        self._input.max_jerk = [share * limit for limit in arm.jerk]
        self.restart(positions, np.zeros(count))

    def restart(self, positions: Array, velocities: Array) -> None:
        """Go on from this state."""
        self.positions, self.velocities = positions.copy(), velocities.copy()
        self._input.current_position, self._input.current_velocity = positions.tolist(), velocities.tolist()
        self._input.current_acceleration = [0.0] * len(positions)
        self._look_ahead()

    @property
    def resting(self) -> bool:
        """Whether every joint stands still."""
        return bool(np.abs(self.velocities).max() < REST)

    def _look_ahead(self) -> None:
        self.stopping_time = float((np.abs(self.velocities) / self.accelerations).max())
        room = np.maximum(_SIDES * (self._ends - self.positions), 0)
        self.fastest = _SIDES * np.minimum(np.sqrt(self._braking * room), self.speeds)
        self.bounds = np.minimum(
            np.maximum(self.fastest, self.velocities - self._gain), self.velocities + self._gain
        )

    def planning_limits(self) -> tuple[Array, Array]:
        """`bounds` and `fastest` as if the last joint had no ends.

        It only spins the tool, so its stopping at an end is no reason to hold the other joints back.
        """
        bounds, fastest = self.bounds.copy(), self.fastest.copy()
        speed, velocity, gain = self.speeds[-1], self.velocities[-1], self._gain[-1]
        fastest[:, -1] = -speed, speed
        bounds[:, -1] = [min(max(each, velocity - gain), velocity + gain) for each in (-speed, speed)]
        return bounds, fastest

    def braking(self) -> Array:
        """The velocities for the quickest stop that keeps the joints in step with each other."""
        return self.velocities * (1 - CONTROL_PERIOD / max(self.stopping_time, CONTROL_PERIOD))

    def following(self, positions: Array, velocities: Array) -> Array:
        """The velocities that keep to a motion which has this state after the next step."""
        error = positions - self.positions - CONTROL_PERIOD * (self.velocities + velocities) / 2
        closing = np.minimum(GAIN * np.abs(error), np.sqrt(self._braking * np.abs(error)))
        wanted: Array = velocities + np.sign(error) * closing
        return wanted

    def step(self, wanted: Array) -> None:
        """Advance `positions` and `velocities` by one control period."""
        least, greatest = self.bounds
        self._input.target_velocity = np.minimum(np.maximum(wanted, least), greatest).tolist()
        self._ruckig.update(self._input, self._output)
        self._output.pass_to_input(self._input)
        self.positions = np.array(self._output.new_position)
        self.velocities = np.array(self._output.new_velocity)
        self._look_ahead()
