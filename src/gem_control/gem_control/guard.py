"""Stands between the controller and a driver, and gets the arm clear if the controller falls silent."""

from collections import deque

import numpy as np

from gem_control.goal import Goal
from gem_control.limiter import JointLimiter
from gem_control.servo import Servo
from gem_core.cell import Cell
from gem_core.hardware import EASING, GUARD_DELAY
from gem_core.kinematics import Kinematics
from gem_core.metronome import tick_at
from gem_core.values import CONTROL_PERIOD, Array, Command, Joints

HEARTBEAT = 0.06
SHARE = 0.99  # Of the limits. The controller has less, so that the guard can catch up.
COASTING = 2  # Control periods for which a missing command is made up. After that the arm brakes.
NEAR, SLOW = 0.05, 0.3  # The first command must be this near the arm, in radians, and this slow.
FAR = 0.3  # A later one this far from the setpoint is a jump.
STILL = 1e-6
ARRIVED = 0.02
SETTLING = 0.2  # Beyond its lag, for an arm that was just let go to be where its readings say.


class Guard:
    """Its own limiter makes every setpoint, so late and lost commands break no limit.

    `now` is the cell's clock. `steady` is one that never jumps, for the heartbeat.
    """

    def __init__(self, cell: Cell) -> None:
        self._cell, self._kinematics = cell, Kinematics(cell)
        self._commands: deque[Command] = deque(maxlen=64)
        self._heard, self._drove, self._age = -np.inf, -np.inf, 0
        self._escape: tuple[Servo, Goal] | None = None
        self.limiter: JointLimiter | None = None  # None while the arm is left alone.
        self._opening, self.problem = 0.0, ""

    def add_command(self, command: Command | None, now: float, steady: float) -> None:
        """Take a command. None is the controller's word that it has let go of the arm."""
        if not command:
            self._commands.clear()
        elif not (
            abs(command.stamp - now) < 0.25 and np.isfinite([*command.positions, *command.velocities]).all()
        ):
            return  # From a replayed bag, say.
        elif not self._escape:
            if self._commands and command.stamp < self._commands[-1].stamp:
                self._commands.clear()
            self._commands.append(command)
        self._heard = steady

    def step(self, tick: int, steady: float, joints: Joints | None) -> Command | None:
        """The driver's setpoint for this control period, if the arm is being driven."""
        now, alive = tick * CONTROL_PERIOD, steady - self._heard <= HEARTBEAT
        settled = steady - self._drove > self._cell.control.arm_lag + SETTLING
        if not self.limiter and not (alive and settled and self._begin(now, joints)):
            return None
        assert self.limiter
        self._drove = steady
        limiter, last = self.limiter, self._commands[-1] if self._commands else None
        if (
            last
            and not self._escape
            and (not alive or np.abs(last.positions - limiter.positions).max() > FAR)
        ):
            self.problem = "the controller's command jumped" if alive else "the controller fell silent"
            self._escape = (
                Servo(self._cell, self._kinematics, limiter),
                Goal(np.zeros(6), last.opening, np.append(last.drift, 0)),
            )
        self._age += 1
        if self._escape and self._age > EASING + 2:
            return self._get_clear(now, *self._escape)

        due = next(
            (each for each in reversed(self._commands) if tick_at(each.stamp) <= tick - GUARD_DELAY), last
        )
        late = tick - GUARD_DELAY - tick_at(due.stamp) if due else np.inf
        if self._age <= EASING + 2:
            limiter.step(limiter.velocities)
        elif due and abs(late) <= COASTING:
            limiter.step(
                limiter.following(due.positions + late * CONTROL_PERIOD * due.velocities, due.velocities)
            )
        else:
            limiter.step(limiter.braking())
            self.limiter = limiter if due or np.abs(limiter.velocities).max() > STILL else None
        self._opening = due.opening if due else self._opening
        return Command(now, limiter.positions, limiter.velocities, self._opening)

    def unheard(self, steady: float) -> None:
        """No driver listens. One that came in the middle of a motion would make the arm jump."""
        self.limiter = self._escape = None
        self._drove = steady

    def lapse(self, periods: int, positions: Array, velocities: Array) -> bool:
        """This process was held up, and meanwhile the driver's setpoint has come to this state.

        After a long stop that state is not sure to the last step. Then the driver must be eased into a new
        start, and the result is True.
        """
        assert self.limiter
        self.limiter.restart(positions, velocities)
        self._escape = self._escape and (Servo(self._cell, self._kinematics, self.limiter), self._escape[1])
        if periods * CONTROL_PERIOD < HEARTBEAT:
            return False
        self._heard = -np.inf
        self._age = 0 if self.limiter.resting else self._age
        return self.limiter.resting

    def _begin(self, now: float, joints: Joints | None) -> bool:
        """Take up the arm, if the command is for where it stands."""
        if not (self._commands and joints and abs(now - joints.stamp) < self._cell.control.joint_timeout):
            return False
        command = self._commands[-1]
        if (
            np.abs(command.positions - joints.positions).max() > NEAR
            or np.abs(command.velocities).max() > SLOW
        ):
            self.problem = self.problem or "the controller's command is far from the arm"
            return False
        self._commands.clear()
        self._commands.append(command)
        self.limiter, self.problem = JointLimiter(self._cell.arm, joints.positions, SHARE), ""
        self._opening, self._age = command.opening, 0
        return True

    def _get_clear(self, now: float, servo: Servo, leaving: Goal) -> Command:
        """Go with the belt and up, then stop. The fingers stay as they were told."""
        clear, pose = self._cell.clear_height, servo.pose.copy()
        if pose[2] < clear - ARRIVED:
            pose[2] = clear
            return servo.step(now, Goal(pose, leaving.opening, leaving.velocity), servo.pose, -np.inf)
        limiter = servo.limiter
        limiter.step(limiter.braking())
        if np.abs(limiter.velocities).max() < STILL:
            self.limiter = self._escape = None
            self._commands.clear()
        return Command(now, limiter.positions, limiter.velocities, leaving.opening)
