"""What every policy is shown and what it answers, be it GEM's network, an expert, a baseline or a user's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gem_core.kinematics import Kinematics
from gem_core.values import ActionChunk, Array, Cloud, Frame, Status, Task


@dataclass(frozen=True)
class Observation:
    """One exposure near a target.

    `cloud` has every point above the belt and a few of the belt. `anchor` (3,) is the target's tracked top
    centroid, and `to_turn` is Rotate's yaw error. `frames` are in the cell file's order.
    """

    cloud: Cloud
    anchor: Array
    task: Task
    to_turn: float = 0.0
    frames: Sequence[Frame] = ()


@dataclass(frozen=True)
class Advice:
    """Tool poses (steps, 6) in the belt frame as the object stands now, and gripper commands (steps,)."""

    poses: Array
    openings: Array
    status: Status = Status.RUNNING

    def chunk(self, stamp: float, task: Task, anchor: Array, kinematics: Kinematics) -> ActionChunk:
        """The advice as the policy sends it."""
        offsets = self.poses - kinematics.tracking_pose(anchor)
        return ActionChunk(stamp, task.target_id, task.attempt, anchor, offsets, self.openings, self.status)


Adviser = Callable[[Observation], Advice | None]  # None leaves the last advice to run on.
