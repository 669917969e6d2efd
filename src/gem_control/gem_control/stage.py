"""The control stage: tracks, action chunks and joint states in, joint commands out."""

from dataclasses import replace

import numpy as np

from gem_control import ik
from gem_control.grip import Grip
from gem_control.guidance import Guide
from gem_control.limiter import JointLimiter
from gem_control.router import Planner, Router
from gem_control.sequence import Sequence
from gem_control.servo import Servo
from gem_control.situation import Situation
from gem_control.tally import Tally
from gem_control.watchdog import Watchdog
from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.hardware import EASING
from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.values import (
    CLOCK_JUMP,
    CONTROL_PERIOD,
    Array,
    Command,
    Joints,
    Outcome,
    Phase,
    Task,
    check_skill,
)

MOVED = 0.02  # Radians between command and arm, at rest, that mean something else has moved it.
AT_REST = (Phase.IDLE, Phase.FAULT)
START_OUTSIDE, START_TILT, START_POSTURE = 0.05, 0.5, 1.0
BEGINNING = (EASING + 6) * CONTROL_PERIOD
SETTLING = 10  # Control periods.
DISARMED = "disarmed"
WIDE_OPEN = 0.003  # Fingers this near their stroke hold nothing.


class Control:
    """Call `step` once every control period. `tracking_action=False` is the paper's ablation.

    `fault` says why no work is being done. A fault in an input ends when the input is back; `halted` is one
    that lasts until `arm`. A `guided` one follows what is added to its `guide`, not the network.
    """

    def __init__(
        self, cell: Cell, tracking_action: bool = True, planner: Planner | None = None, guided: bool = False
    ) -> None:
        self._cell = cell
        self.guide = Guide(cell) if guided else None
        self._kinematics = Kinematics(cell)
        self._sequence = Sequence(cell, self._kinematics, tracking_action, self.guide)
        self._router = planner and Router(cell, self._kinematics, planner)
        self._grip = Grip(cell.gripper, cell.control.arm_lag)
        self._inputs = inputs = Watchdog(cell.control)
        self.add_joints, self.add_tracks, self.add_chunk = (
            inputs.add_joints,
            inputs.add_tracks,
            inputs.add_chunk,
        )
        self._servo: Servo | None = None
        self._stuck_at: Array | None = None
        self._now, self._opening = 0.0, cell.gripper.stroke
        self._still = 0
        self._job = self._parking = False
        self.fault = self.halted = ""
        self.tally = Tally()

    def start(self, skill: str) -> None:
        """Take objects until `stop`."""
        check_skill(skill)
        self._sequence.start(skill)
        self._job = True

    def stop(self) -> None:
        """End the job: deliver what is held, lift clear of the belt and stand still."""
        self._job = False

    def halt(self, cause: str) -> None:
        """Get clear of the belt now, keep hold of any object, and give no more commands."""
        self.halted = self.halted or cause

    def disarm(self) -> None:
        """Finish as for `stop`, and give no more commands. The job goes on after `arm`."""
        self._parking = True

    def arm(self) -> None:
        """Give commands again, or say what stands in the way."""
        if self.halted:
            if self._servo:
                raise GemError("the arm is still on its way to a stop")
            if problem := self._inputs.fault(self._now) or self._bad_start():
                raise GemError(problem)
        self.halted, self._parking = "", False

    @property
    def released(self) -> bool:
        """Whether a halt is complete."""
        return bool(self.halted) and not self._servo

    @property
    def hindrance(self) -> str:
        """What the arm is being held back by, if anything."""
        return self._servo.hindrance if self._servo else ""

    @property
    def task(self) -> Task:
        """The state after the last step, for the policy and the tracker."""
        sequence, grip = self._sequence, self._grip
        return Task(
            self._now,
            sequence.skill,
            sequence.phase,
            sequence.target_id,
            sequence.attempt,
            self._opening,
            grip.gripping,
            grip.holding,
            sequence.hang,
            sequence.swing,
            not self.released,
        )

    def take_outcomes(self) -> list[Outcome]:
        """Outcomes since the last call."""
        outcomes, self._sequence.outcomes = self._sequence.outcomes, []
        return outcomes

    def step(self, now: float) -> Command | None:
        """The next command. There is none before the first joint state, or once a halt is complete."""
        inputs, sequence, servo = self._inputs, self._sequence, self._servo
        if now < self._now - CLOCK_JUMP:
            inputs.forget()
        if abs(now - self._now) > CLOCK_JUMP:
            sequence.leap(now - self._now)
        self._now, sequence.working = now, self._job and not self._parking
        self._still = self._still + 1 if servo and sequence.phase in AT_REST and servo.limiter.resting else 0
        resting = not servo or self._still > SETTLING
        if self._parking and resting:
            self.halt(DISARMED)
        trouble, joints = inputs.fault(now), inputs.joints
        self.fault = self.halted or trouble
        if not joints or (resting and self.halted) or (not servo and inputs.joints_fault(now)):
            self._servo = None
            sequence.rest_at(np.zeros(6), self._opening)
            return None

        tool = self._kinematics.tool_pose(joints.positions)
        if not servo or (resting and self._moved(servo, joints, now)):
            servo = self._take_over(joints)
        elif servo.astray and sequence.phase not in AT_REST:  # To push on, or to lift blindly, would do harm.
            self.halt("the arm is not following its commands")
            self.fault, self._stuck_at = self.halted, joints.positions
            sequence.rest_at(tool, self._opening)
        self._grip.update(now, joints, self._opening)
        en_route = bool(self._router and self._router.busy)
        motion = servo.pose, servo.velocity, servo.held_up
        known = len(sequence.outcomes)
        goal = sequence.step(
            Situation(now, *motion, inputs.tracks, inputs.chunk, self._grip, self.fault, en_route)
        )
        self.tally.step(sequence.working, sequence.outcomes[known:])
        if self._router:
            goal = self._router.steer(goal, servo.limiter, servo.pose)
            if self._router.problem:
                self.halt(self._router.problem)
        if self._stuck_at is not None:  # Joint for joint, or the next start would begin with a jerk.
            goal = replace(goal, joints=(self._stuck_at, 0 * self._stuck_at))
        command = servo.step(now, goal, tool, joints.stamp)
        self._opening = command.opening
        return command

    def _take_over(self, joints: Joints) -> Servo:
        """Begin from where the arm is. Fingers that are found part open may have something between them."""
        gripper, self._stuck_at = self._cell.gripper, None
        if not self._servo:
            ajar = gripper.thinnest < joints.opening < gripper.stroke - WIDE_OPEN
            self._opening = 0.0 if ajar else joints.opening
        # The guard needs a moment to begin, and closed fingers need longer to show whether they hold.
        self._sequence.wait_until = self._now + BEGINNING + (0 if self._opening else self._grip.patience)
        self._servo = Servo(self._cell, self._kinematics, JointLimiter(self._cell.arm, joints.positions))
        self._sequence.rest_at(self._servo.pose, self._opening)
        return self._servo

    def _moved(self, servo: Servo, joints: Joints, now: float) -> bool:
        """Whether the resting arm is not where it was left. Commanding the old pose would make it jump."""
        apart = np.abs(servo.limiter.positions - joints.positions).max()
        return bool(apart > MOVED and not self._inputs.joints_fault(now))

    def _bad_start(self) -> str:
        """The controller moves the tool in straight lines, which is safe only from a working posture."""
        assert self._inputs.joints
        cell, positions = self._cell, self._inputs.joints.positions
        tool = self._kinematics.tool_pose(positions)
        usual = ik.solve(self._kinematics, np.array(cell.arm.home), self._kinematics.neutral_pose(tool[:3]))
        if (
            np.linalg.norm(tool[:3] - Reach(cell).clamp(tool[:3])) > START_OUTSIDE
            or np.abs(tool[3:5]).max() > START_TILT
            or np.abs(usual - positions)[:-1].max() > START_POSTURE
        ):
            return f"the arm is not pointing down in its workspace; move it near to {list(cell.arm.home)}"
        return ""


def warm_up(cell: Cell) -> None:
    """Compile everything now, so that the first real step is not late."""
    control = Control(cell)
    control.add_joints(Joints(0.0, np.array(cell.arm.home), 0.0))
    control.step(0.0)
