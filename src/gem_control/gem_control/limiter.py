"""The last step before the arm: joint motion inside position, velocity, acceleration and jerk limits."""

import numpy as np
from ruckig import ControlInterface, InputParameter, OutputParameter, Ruckig, Synchronization

from gem_core.arm import Arm
from gem_core.values import CONTROL_PERIOD, Array

SHARE = 0.95  # Of each limit.
END_MARGIN = 0.02
BRAKING_SHARE = 0.4  # Of the acceleration limit, planned for stopping at the end of a joint's range.
_SIDES = np.array([[-1.0], [1.0]])


class JointLimiter:
    """Follows wanted joint velocities as closely as the limits allow. It starts at rest."""

    def __init__(self, arm: Arm, positions: Array) -> None:
        chain, count = arm.chain, len(positions)
        self.positions = positions.copy()
        self.velocities = np.zeros(count)
        self._ends = np.array([chain.lower + END_MARGIN, chain.upper - END_MARGIN])
        self._gain = SHARE * CONTROL_PERIOD * np.array(arm.acceleration)
        self._speed = SHARE * chain.velocity
        self._braking = 2 * BRAKING_SHARE * np.array(arm.acceleration)
        self._ruckig = Ruckig(count, CONTROL_PERIOD)
        self._input, self._output = InputParameter(count), OutputParameter(count)
        self._input.control_interface = ControlInterface.Velocity
        self._input.synchronization = Synchronization.No
        self._input.current_position = positions.tolist()
        self._input.max_velocity = self._speed.tolist()
        self._input.max_acceleration = [SHARE * limit for limit in arm.acceleration]
        self._input.max_jerk = [SHARE * limit for limit in arm.jerk]

    def bounds(self) -> Array:
        """(2, n): the least and the greatest velocity that each joint can have after the next step."""
        room = np.maximum(_SIDES * (self._ends - self.positions), 0)
        fastest = _SIDES * np.minimum(np.sqrt(self._braking * room), self._speed)
        bounds: Array = np.minimum(
            np.maximum(fastest, self.velocities - self._gain), self.velocities + self._gain
        )
        return bounds

    def step(self, wanted: Array) -> None:
        """Advance `positions` and `velocities` by one control period."""
        least, greatest = self.bounds()
        self._input.target_velocity = np.minimum(np.maximum(wanted, least), greatest).tolist()
        self._ruckig.update(self._input, self._output)
        self._output.pass_to_input(self._input)
        self.positions = np.array(self._output.new_position)
        self.velocities = np.array(self._output.new_velocity)
