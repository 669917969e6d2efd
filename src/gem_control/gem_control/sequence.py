"""The phases of a job: wait, approach, interact, deliver, release, and the retreat from any of them."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gem_control.approach import Approach
from gem_control.composition import GRASP_TIME, combined_goal, tracking_goal
from gem_control.goal import LEAD_ACCELERATION, Goal
from gem_control.guidance import Guide
from gem_control.pairing import Pairing
from gem_control.set_down import Spot
from gem_control.situation import Situation
from gem_control.targets import Targets
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.values import (
    BINNED,
    NO_TARGET,
    PAIRED,
    SKILLS,
    ActionChunk,
    Array,
    Outcome,
    Phase,
    Status,
    Track,
)

ATTEMPT_TIME = 4.0
LOOK_TIME = 0.1  # For registration to see the whole item, before it can be said to lie right.
FINISH_TIME = 0.3
CONTAINER_WAIT = 15.0
PRESS, PRESS_TIME = 0.002, 0.4
SAG = 0.02
HARD_PRESS = 4  # Times the contact distance.
SECOND_THOUGHT = 0.08  # One chunk alone opens no grasp: closing and opening by turns would show no hold.
AJAR = 0.008
ARRIVED = 0.02
OVER_BIN = 0.04  # The tool is there by the time that the fingers have let go.
FREE, RELEASE_TIME = 0.01, 0.2  # The opening gained, or the time, after which the item has fallen.
LEAVE_TIME = 0.15  # An attempt with no hold yet ends this long before the target leaves reach.


class Sequence:
    """Turns each situation into a goal. `working` says whether there is a job. A `guide` does it by hand."""

    def __init__(
        self, cell: Cell, kinematics: Kinematics, tracking_action: bool, guide: Guide | None
    ) -> None:
        self._cell = cell
        self._kinematics = kinematics
        self._tracking_action = tracking_action
        self._reach = Reach(cell)
        self._targets = Targets(self._reach)
        self.working = False
        self.skill = SKILLS[0]
        self.hang = self.swing = 0.0  # As in `Task`.
        self.phase = Phase.IDLE
        self.target_id = NO_TARGET
        self.attempt = 0
        self.wait_until = -math.inf  # After a new start, nothing moves until then.
        self.outcomes: list[Outcome] = []
        self._since = self._opening_then = 0.0  # At the start of the phase.
        self._goal = self._at(cell.ready, cell.gripper.stroke)
        self._start = np.zeros(3)  # The anchor when the interaction began.
        self._checked = self._closed_at = -math.inf
        self._grasp_height = math.inf  # The tool's lowest since the fingers were told to close.
        self._grasped_height = self._grasped_at = 0.0
        self._spot: Spot | None = None
        self._way = Approach(cell, kinematics, 0.0, False)
        self._free_at = 0.0  # When nothing last held the tool up.
        self._pairing = Pairing()
        self._steps: dict[Phase, Callable[[Situation, Goal], Goal | None]] = {
            Phase.IDLE: self._rest,
            Phase.FAULT: self._rest,
            Phase.WAIT: self._wait,
            Phase.APPROACH: self._approach,
            Phase.INTERACT: self._interact,
            Phase.DELIVER: self._deliver,
            Phase.RELEASE: self._release,
            Phase.RETREAT: self._retreat,
        }
        if guide:
            self._steps |= {Phase.WAIT: self._hand_over, Phase.GUIDED: guide.step}

    def start(self, skill: str) -> None:
        """Begin a job. If it replaces one of another skill, whatever is in hand goes to the bin."""
        if skill != self.skill:
            self.skill, self.hang, self._pairing = skill, 0.0, Pairing()
            self._grasp_height = math.inf
            self.phase = Phase.RETREAT if self.phase in (Phase.APPROACH, Phase.INTERACT) else self.phase
        self.working = True

    def leap(self, seconds: float) -> None:
        """The clock has been set forward by this much. No wait is the shorter or the longer for it."""
        self.wait_until += seconds
        self._since += seconds
        self._grasped_at += seconds

    def step(self, seen: Situation) -> Goal:
        """The goal for this control period."""
        # A cancelled job still delivers what is in hand.
        cancelled = not self.working and not seen.grip.holding and self.phase != Phase.RELEASE
        cancelled |= not self.working and self.phase == Phase.GUIDED
        if (seen.fault or cancelled) and self.phase not in (Phase.IDLE, Phase.FAULT, Phase.RETREAT):
            self._enter(Phase.RETREAT, seen)
        self._free_at = self._free_at if seen.held_up > self._cell.control.contact else seen.now
        if self.working and seen.tracks.stamp != self._checked:
            self._checked = seen.tracks.stamp
            self._count_passed(seen)
        waited = self.phase == Phase.WAIT and seen.now - self._grasped_at > CONTAINER_WAIT
        if self._delivering and (waited or (not self.working and self.phase != Phase.INTERACT)):
            self._abandon(seen, "no container")
        self._goal = self._steps[self.phase](seen, self._goal) or self._goal
        return self._goal

    @property
    def _delivering(self) -> bool:
        """Whether the item in hand is for a container."""
        return self.hang > 0 and self.skill in PAIRED

    @property
    def _turning(self) -> bool:
        return self.hang > 0 and self.skill == "rotate"

    def _count_passed(self, seen: Situation) -> None:
        in_hand = self.target_id if seen.grip.gripping and not self._delivering else NO_TARGET
        others = replace(seen.tracks, tracks=tuple(t for t in seen.tracks.tracks if t.id != in_hand))
        for track, reason in self._targets.passed(others, seen.now):
            if self._delivering:
                self._abandon(seen, "its container passed")
            elif not self._pairing.orphaned(track):
                self.outcomes.append(Outcome(seen.now, track.id, False, reason))
                if self.skill in PAIRED:
                    self._pairing.miss(track)

    def _abandon(self, seen: Situation, reason: str) -> None:
        """Give up on placing. The item goes to the bin."""
        self._finish(seen, False, reason)
        self._enter(Phase.RETREAT, seen)

    def rest_at(self, pose: Array, opening: float) -> None:
        """Stand here, whatever was going on."""
        self._goal, self.phase = Goal(pose, opening), Phase.FAULT if self.working else Phase.IDLE

    def _enter(self, phase: Phase, seen: Situation) -> None:
        self.phase, self._since, self._opening_then = phase, seen.now, seen.grip.opening

    def _at(self, point: tuple[float, float, float], opening: float) -> Goal:
        return Goal(self._kinematics.neutral_pose(np.array(point)), opening, transit=True)

    def _rest(self, seen: Situation, last: Goal) -> Goal:
        if seen.fault:
            self._enter(Phase.FAULT if self.working else Phase.IDLE, seen)
        elif seen.now < self.wait_until:
            self._enter(Phase.IDLE, seen)
        elif seen.grip.holding:
            self._enter(Phase.RETREAT if self.working else Phase.IDLE, seen)
        elif self.working:
            self._enter(Phase.RETREAT, seen)  # Up first, wherever the arm was left.
        else:
            self._enter(Phase.IDLE, seen)
        return Goal(last.pose, last.opening)

    def _wait(self, seen: Situation, last: Goal) -> Goal:
        if self._turning:
            self._find_spot(seen)
            return last
        track = self._targets.choose(seen.tracks, seen.now)
        if seen.grip.holding and not self.hang:  # The job changed.
            self._enter(Phase.RETREAT, seen)
            return last
        self.target_id = track.id if track else NO_TARGET
        if self.hang and not seen.grip.holding:
            self.target_id = NO_TARGET
            self._targets.finish(self._pairing.drop())
            self._finish(seen, False, "dropped on the way")
        elif track and self._pairing.orphaned(track):
            self._targets.finish(track.id)
        elif track and not seen.en_route:
            (self._pairing.meet if self.hang else self._pairing.take)(track)
            self._begin_attempt(seen)
            return last
        return self._at(self._cell.ready, self._opening)

    def _hand_over(self, seen: Situation, last: Goal) -> None:
        self._enter(Phase.GUIDED, seen)

    def _begin_attempt(self, seen: Situation) -> None:
        self.attempt += 1
        self._way = Approach(self._cell, self._kinematics, self.hang, self._turning)
        self._enter(Phase.APPROACH, seen)

    def _find_spot(self, seen: Situation) -> None:
        """Begin the second half of Rotate, or begin it again."""
        track = seen.tracks.find(self.target_id)
        if not seen.grip.holding:
            self.hang = 0.0
        elif track and seen.now - self._grasped_at < CONTAINER_WAIT:
            self._spot = Spot(track, self._reach, seen.now)
            self._begin_attempt(seen)
        else:
            self._abandon(seen, "not set down")

    @property
    def _opening(self) -> float:
        return 0.0 if self.hang else self._cell.gripper.stroke

    def _target(self, seen: Situation) -> Track | None:
        """The target's track, while going on with it makes sense."""
        track = seen.tracks.find(self.target_id)
        in_hand = seen.grip.holding and not self.hang
        if track and self._spot and self._turning and self.phase == Phase.APPROACH:
            track = self._spot.track(seen.tracks, seen.now)
        enters, leaves = self._targets.window(track, seen.now) if track else (0.0, 0.0)
        if not track or (leaves <= LEAVE_TIME and not in_hand):
            self._enter(Phase.RETREAT, seen)
            return None
        spent = seen.now - self._since if self.phase == Phase.INTERACT else -max(enters, 0.0)
        left = max((GRASP_TIME / 2 if self._turning else GRASP_TIME) - spent, FINISH_TIME)
        end = self._reach.clamp(track.at(seen.now + left)[0])
        self.swing = self._kinematics.neutral_yaw(end) - self._kinematics.neutral_yaw(seen.pose)
        return track

    def _approach(self, seen: Situation, last: Goal) -> Goal | None:
        if not (track := self._target(seen)):
            return None
        if self._targets.window(track, seen.now)[0] > 0:
            self._since = seen.now
        elif seen.now - self._since > ATTEMPT_TIME:  # It may be a part of the arm that shows in the cloud.
            self._targets.attempted(track.id)
            self._enter(Phase.RETREAT, seen)
            return None
        goal = self._way.step(seen, track, self._chunk(seen), last)
        if self._spot and self._turning:
            wanted = np.append(seen.pose[:5], goal.pose[5])
            self._spot.spare_wrist(self._kinematics, wanted, self.swing, seen.now)
        if self._way.arrived and self._delivering and not self._pairing.fits(track):
            self.target_id = NO_TARGET  # That is the next item, and not finished with.
            self._abandon(seen, "the next object is too small to be its container")
        elif self._way.arrived:
            if not self._turning:
                self._targets.attempted(track.id)
            self._start = track.at(seen.now + self._cell.control.arm_lag)[0]
            self._grasp_height = math.inf
            self._enter(Phase.INTERACT, seen)
        return goal

    def _chunk(self, seen: Situation) -> ActionChunk | None:
        chunk = seen.chunk
        return chunk if chunk and (chunk.target_id, chunk.attempt) == (self.target_id, self.attempt) else None

    def _interact(self, seen: Situation, last: Goal) -> Goal | None:
        if not (track := self._target(seen)):
            return None
        chunk, effect = self._chunk(seen), seen.now + self._cell.control.arm_lag
        if self._turning and seen.now > self._free_at and seen.pose[2] < self._grasped_height + SAG:
            self.hang = float(seen.pose[2] + seen.held_up)  # The item has sunk in the fingers, and is down.
        # A peg that is pressed on the rim tips in the fingers. Other things may slide into place.
        patience = 0.0 if self.hang and self.skill == "insert" else PRESS_TIME
        pressed = (
            seen.now - self._free_at > patience or seen.held_up > HARD_PRESS * self._cell.control.contact
        )
        missed = seen.grip.empty and not self.hang
        if pressed or missed or seen.now - self._since > ATTEMPT_TIME:
            self._enter(Phase.RETREAT, seen)
            return None
        if not chunk:
            hovering = tracking_goal(self._kinematics, track, effect, last.opening)
            hovering.pose[2:] = last.pose[2:]
            return hovering
        self._grasp_height = min(self._grasp_height, seen.pose[2]) if seen.grip.gripping else math.inf
        if self._tracking_action:
            goal = combined_goal(self._kinematics, track, chunk, seen.now, effect)
        else:
            goal = combined_goal(self._kinematics, None, replace(chunk, anchor=self._start), seen.now, effect)
        if goal is None:
            self._enter(Phase.RETREAT, seen)
            return None
        if not goal.opening:
            self._closed_at = seen.now
        elif not self.hang and 0 < seen.now - self._closed_at < SECOND_THOUGHT:
            goal = replace(goal, opening=0.0)
        if seen.grip.holding:  # Whatever the network says, the item is not pressed into the belt.
            goal.pose[2] = max(goal.pose[2], self.hang - PRESS)
        looking = self.skill == "rotate" and not self.hang and chunk.stamp < self._since + LOOK_TIME
        if chunk.status != Status.RUNNING and not looking:
            # A turned item is best seen from above, so it gets a second look when there is time.
            doubt = self._turning and not seen.grip.holding and self._targets.can_retry(track, seen.now)
            # And only from there can it be said to need no turn.
            doubt |= not (self.hang or seen.grip.gripping) and seen.pose[2] < track.position[2] + ARRIVED
            self._conclude(seen, track, chunk.status == Status.DONE and not doubt)
        return goal

    def _conclude(self, seen: Situation, track: Track, done: bool) -> None:
        """Act on the network's word that this half of the skill is done, or has failed."""
        holding = seen.grip.holding
        if not holding and (self._delivering or (done and self.skill == "rotate" and not seen.grip.gripping)):
            self._finish(seen, done, "placed" if done else "not placed")
            self._enter(Phase.RETREAT, seen)
        elif (
            not done and self._turning and not seen.grip.gripping and self._targets.can_retry(track, seen.now)
        ):
            self.hang = 0.0  # The way to a second look is straight up.
            self._begin_attempt(seen)
        elif not done:
            self._enter(Phase.RETREAT, seen)
        elif holding and self.skill in BINNED:
            self._enter(Phase.DELIVER, seen)
        elif holding and not self.hang:
            self._begin_second_half(seen)

    def _begin_second_half(self, seen: Situation) -> None:
        self.hang = self._grasped_height = float(self._grasp_height)
        self._grasped_at = seen.now
        if self._turning:
            self._find_spot(seen)
        else:
            self._targets.finish(self.target_id)
            self._enter(Phase.RETREAT, seen)

    def _deliver(self, seen: Situation, last: Goal) -> Goal:
        pose = seen.pose
        goal = self._at(self._cell.bin, 0.0)
        goal.pose[5] += pose[5] - self._kinematics.neutral_yaw(pose)  # The wrist stays as it is.
        if not seen.grip.holding:  # If it has fallen back on the belt, it gets another try.
            self.outcomes.append(Outcome(seen.now, self.target_id, False, "dropped on the way"))
            self.target_id = NO_TARGET
            self._enter(Phase.RETREAT, seen)
        elif abs(goal.pose[:3] - pose[:3]).max() < OVER_BIN:
            self._enter(Phase.RELEASE, seen)
        elif pose[2] < min(self._cell.control.hover, goal.pose[2] - ARRIVED):
            goal.pose[:2] = pose[:2]
            return replace(goal, transit=False)
        return goal

    def _release(self, seen: Situation, last: Goal) -> Goal:
        gripper, spent = self._cell.gripper, seen.now - self._since
        if seen.grip.opening > self._opening_then + FREE or spent > RELEASE_TIME + gripper.reaction:
            if self.target_id != NO_TARGET:  # An abandoned item has been counted already.
                self._finish(seen, self.skill in BINNED, "delivered to the bin")
            self._enter(Phase.RETREAT, seen)
        return Goal(last.pose, gripper.stroke)

    def _finish(self, seen: Situation, delivered: bool, reason: str) -> None:
        self.outcomes.append(Outcome(seen.now, self.target_id, delivered, reason))
        self._targets.finish(self.target_id)
        self.target_id, self.hang, self._grasp_height = NO_TARGET, 0.0, math.inf

    def _retreat(self, seen: Situation, last: Goal) -> Goal:
        """Stopping dead over a running belt is a collision: go along with it until the tool is clear."""
        cell = self._cell
        clear = cell.clear_height
        if self.working and not seen.fault and (self.hang or not seen.grip.holding):
            # The scene is known, so clear of what is in it will do.
            tops = [track.position[2] + cell.control.hover + self.hang for track in seen.tracks.tracks]
            clear = min(clear, max(tops, default=clear))
        pose: Array = seen.pose.copy()
        opening = 0.0 if seen.grip.holding else cell.gripper.stroke
        if self._turning and not seen.grip.gripping:
            self.hang = 0.0
        taken = seen.grip.holding and not self.hang and self._grasp_height < math.inf
        if (
            taken and self.skill not in BINNED and self.working and not seen.fault
        ):  # Just as the attempt ended.
            self._begin_second_half(seen)
            return last
        if pose[2] < clear - ARRIVED:
            pose[2] = clear
            # Fingers that have let go open little further while they are beside the item.
            ajar = max(last.opening, self._opening_then + AJAR)
            return Goal(pose, opening if seen.grip.gripping else ajar, last.velocity)
        pose[:3] += seen.velocity * np.abs(seen.velocity) / (2 * LEAD_ACCELERATION)
        pose[2] = max(pose[2], clear)
        if seen.grip.holding and not seen.fault and not self.hang:
            self._enter(Phase.DELIVER, seen)
        elif seen.fault or not (self.working or self._turning):
            self._enter(Phase.FAULT if seen.fault else Phase.IDLE, seen)
        else:
            self._enter(Phase.WAIT, seen)
        return Goal(pose, opening)
