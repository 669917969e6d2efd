"""The control stage: tracks, action chunks and joint states in, joint commands out."""

import math

import numpy as np

from gem_control.grip import Grip
from gem_control.sequence import Sequence
from gem_control.servo import Servo
from gem_control.situation import Situation
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import (
    CLOCK_JUMP,
    ActionChunk,
    Command,
    Joints,
    Outcome,
    Phase,
    Task,
    Tracks,
    check_skill,
)

MOVED = 0.02  # Radians between command and arm, at rest, that mean something else has moved it.


class Control:
    """Call `step` once every control period. `tracking_action=False` is the paper's ablation."""

    def __init__(self, cell: Cell, tracking_action: bool = True) -> None:
        self._cell = cell
        self._kinematics = Kinematics(cell)
        self._sequence = Sequence(cell, self._kinematics, tracking_action)
        self._grip = Grip(cell.gripper, cell.control.arm_lag)
        self._servo: Servo | None = None
        self._joints: Joints | None = None
        self._tracks = Tracks(-math.inf, ())
        self._chunk: ActionChunk | None = None
        self._command: Command | None = None
        self.fault = ""

    def start(self, skill: str) -> None:
        """Take objects until `stop`."""
        check_skill(skill)
        self._sequence.start(skill)

    def stop(self) -> None:
        """End the job: deliver what is held, lift clear of the belt and stand still."""
        self._sequence.working = False

    def add_joints(self, joints: Joints) -> None:
        """Take a joint state. One with a non-finite number counts as not received."""
        if math.isfinite(joints.opening + joints.positions.sum()):
            self._joints = joints

    def add_tracks(self, tracks: Tracks) -> None:
        """Take the newest tracks. A set with a non-finite number counts as not received."""
        if all(math.isfinite((t.position + t.velocity + t.acceleration).sum()) for t in tracks.tracks):
            self._tracks = tracks

    def add_chunk(self, chunk: ActionChunk) -> None:
        """Take the newest actions. A chunk with a non-finite number counts as not received."""
        if chunk.finite:
            self._chunk = chunk

    @property
    def task(self) -> Task:
        """The state after the last step, for the policy and the tracker."""
        sequence, command = self._sequence, self._command
        return Task(
            command.stamp if command else 0.0,
            sequence.skill,
            sequence.phase,
            sequence.target_id,
            sequence.attempt,
            command.opening if command else self._cell.gripper.stroke,
            self._grip.gripping,
            self._grip.holding,
            sequence.hang,
            sequence.swing,
        )

    def take_outcomes(self) -> list[Outcome]:
        """Outcomes since the last call."""
        outcomes, self._sequence.outcomes = self._sequence.outcomes, []
        return outcomes

    def step(self, now: float) -> Command | None:
        """The next command, or None before the first joint state."""
        if self._command and now < self._command.stamp - CLOCK_JUMP:
            self._tracks, self._chunk = Tracks(-math.inf, ()), None
            self._grip.forget_time()
        self.fault = self._stale(now)
        joints = self._joints
        if joints is None:
            return None
        if self._servo is None or self._displaced(self._servo, joints, now):
            self._servo = Servo(self._cell, self._kinematics, joints)
            opening = self._command.opening if self._command else joints.opening
            self._sequence.rest_at(self._servo.pose, opening)
        if self._command:
            self._grip.update(now, joints, self._command.opening)
        servo = self._servo
        seen = Situation(
            now, servo.pose, servo.velocity, servo.held_up, self._tracks, self._chunk, self._grip, self.fault
        )
        goal = self._sequence.step(seen)
        self._command = servo.step(now, goal, self._kinematics.tool_pose(joints.positions), joints.stamp)
        return self._command

    def _stale(self, now: float) -> str:
        limits = self._cell.control
        inputs = (
            ("joint states", self._joints.stamp if self._joints else -math.inf, limits.joint_timeout),
            ("tracks from the cameras", self._tracks.stamp, limits.sensing_timeout),
        )
        for name, stamp, timeout in inputs:
            if now - stamp > timeout:
                return f"no {name} for over {timeout:g} s"
            if stamp - now > timeout:
                return f"{name} are stamped in the future; they are on another clock"
        return ""

    def _displaced(self, servo: Servo, joints: Joints, now: float) -> bool:
        """Whether the resting arm is not where it was left. Commanding the old pose would make it jump."""
        return (
            self._sequence.phase in (Phase.IDLE, Phase.FAULT)
            and abs(now - joints.stamp) <= self._cell.control.joint_timeout
            and np.abs(servo.limiter.velocities).max() < 1e-2
            and np.abs(servo.limiter.positions - joints.positions).max() > MOVED
        )


def warm_up(cell: Cell) -> None:
    """Compile everything now, so that the first real step is not late."""
    control = Control(cell)
    control.add_joints(Joints(0.0, np.array(cell.arm.home), 0.0))
    control.step(0.0)
