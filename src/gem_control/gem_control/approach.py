"""The way to a target: the tracking action, with the wrist and the fingers made ready as the network says."""

import math

from gem_control.composition import GRASP_TIME, combined_goal, tracking_goal
from gem_control.goal import Goal
from gem_control.situation import Situation
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import ActionChunk, Track

STABLE_DISTANCE = 0.015
STABLE_SPEED = 0.1
SHORT_OF_HOVER = 0.03  # Coming up for a second try, the tool need not rise all the way.
CARRY_CLEARANCE = 0.05  # Between the item in hand and the top of its container.
TURN_CLEARANCE = 0.03  # Between the item in hand and the belt.
SPARE_TURN, UNWOUND = 0.9, 0.6
LEAST_OPENING = 0.035


class Approach:
    """`hang` is as in `Task`. A wrist that begins near the end of its range is unwound first."""

    def __init__(self, cell: Cell, kinematics: Kinematics, hang: float, turning: bool) -> None:
        self._cell, self._kinematics = cell, kinematics
        self._hang, self._turning = hang, turning
        self._unwinding: bool | None = None
        self.arrived = False

    def step(self, seen: Situation, track: Track, chunk: ActionChunk | None, last: Goal) -> Goal:
        """The goal for this control period."""
        cell, kinematics, hang = self._cell, self._kinematics, self._hang
        effect = seen.now + cell.control.arm_lag
        goal = tracking_goal(kinematics, track, effect, 0.0 if hang else cell.gripper.stroke)
        twist = abs(seen.pose[5] - kinematics.neutral_yaw(track.at(effect + GRASP_TIME / 2)[0]))
        if self._unwinding is None:
            self._unwinding = not hang and twist > kinematics.max_turn - SPARE_TURN
        self._unwinding &= abs(goal.pose[5] - seen.pose[5]) > UNWOUND
        if (
            acted := chunk
            and not self._unwinding
            and combined_goal(kinematics, None, chunk, seen.now, effect)
        ):
            goal.pose[5] = acted.pose[5]
            goal = Goal(goal.pose, 0.0 if hang else max(acted.opening, LEAST_OPENING), goal.velocity)
        elif self._turning:
            goal.pose[5] = last.pose[5]

        distance = math.dist(goal.pose[:2], seen.pose[:2])
        in_step = abs(goal.velocity - seen.velocity)[:2].max() < STABLE_SPEED
        if self._turning:
            goal.pose[2] = hang + TURN_CLEARANCE
            self.arrived = (distance < 2 * STABLE_DISTANCE and in_step) or not seen.grip.holding
            return goal
        above = hang + CARRY_CLEARANCE if hang else cell.control.hover
        goal.pose[2] = min(track.position[2] + above, cell.workspace.upper[2])
        at_height = -STABLE_DISTANCE < goal.pose[2] - seen.pose[2] < SHORT_OF_HOVER
        self.arrived = distance < STABLE_DISTANCE and in_step and at_height and not self._unwinding
        if distance > 2 * STABLE_DISTANCE:  # Pass over taller neighbours.
            goal.pose[2] = max(other.position[2] for other in seen.tracks.tracks) + above
        return goal
