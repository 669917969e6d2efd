"""Rotate's yaw error, from registering the target to the goal over several frames."""

import numpy as np

from gem_core.errors import GemError
from gem_core.geometry import least_turn, middle, turn
from gem_core.orientation import MIN_POINTS, Orientation
from gem_core.values import NO_TARGET, Array, Cloud, Task
from gem_policy.registration import Reference

STEP = np.radians(3)
YAWS, SLIPS = STEP * np.arange(120), STEP * np.arange(-6, 7)
OVERVIEW = 0.04  # From this far over its top, the wrist camera sees the whole of a target.
SMOOTHING = 0.3
TWIN = 0.008  # A fit this little worse than the best is taken for a symmetric twin.
TWIN_GAP = 0.65
AS_FOUND = 0.3  # The weight, in a turn by an angle, of the target's not having moved by itself.
NO_SLIP = 1.2  # The weight of its not having moved in the fingers.


class Compass:
    """The fit is chosen from above. Closer in, it follows the hand, and part views only correct it a little.

    `goal` may be changed at any time. One that was to be captured is replaced by what was captured.
    """

    def __init__(self) -> None:
        self.goal: Orientation | None = None
        self._built_for: Orientation | None = None
        self._reference: Reference | None = None
        self._begin(NO_TARGET)

    def _begin(self, target_id: int) -> None:
        self._target_id = target_id
        self._costs: Array | None = None
        self._slip_costs: Array | None = None
        self._fits = np.zeros(0)  # The best yaw and its twins, for the target before it was `_carried`.
        self._carried = 0.0
        self._held_at: float | None = None  # The tool's height when the fingers took hold.
        self._yaw = 0.0
        self._middle = np.zeros(2)  # From the anchor.

    def read(self, target: Cloud, anchor: Array, task: Task, room: tuple[float, float]) -> float | None:
        """The turn that is left, from the target's points. None until there is something to go by."""
        if not (goal := self.goal) or not self._prepare(goal, target, task):
            return None
        tool = target.tool_pose
        self._follow(tool, task)
        if len(target.points) >= MIN_POINTS:
            if self._costs is None or (tool[2] > anchor[2] + OVERVIEW and not task.gripping):
                self._survey(target, anchor, relative=not len(goal.points) and not goal.capture)
            else:
                lifted = 0.0 if self._held_at is None else tool[2] - (task.hang or self._held_at)
                self._refine(target, anchor, lifted)
        if not len(self._fits):
            return None
        slip = 0.0 if self._slip_costs is None else _dips(self._slip_costs, SLIPS)[0][0]
        turns = self._fits + slip + goal.angle - self._carried
        return least_turn(turns, 2 * np.pi, room if task.holding else (np.pi, np.pi))

    def _prepare(self, goal: Orientation, target: Cloud, task: Task) -> bool:
        """Start afresh for a new goal or target. Says whether there is a reference."""
        if goal is self._built_for and task.target_id == self._target_id:
            return True
        try:
            source = (
                goal
                if len(goal.points)
                else Orientation(target.points, goal.angle, colors=target.colors[:, :3])
            )
        except GemError:  # Too little of the target is in view as yet.
            return False
        if not len(source.points):
            return False
        if source is not self._built_for:
            self._reference = Reference(source.points, source.colors)
        self.goal = self._built_for = source if goal.capture else goal
        self._begin(task.target_id)
        return True

    def _follow(self, tool: Array, task: Task) -> None:
        if not task.holding:
            self._held_at = None
        elif self._held_at is None:
            self._held_at = tool[2]
        else:
            self._carried += tool[5] - self._yaw
        self._yaw = tool[5]

    def _survey(self, target: Cloud, anchor: Array, relative: bool) -> None:
        assert self._reference
        centre = middle(target.points)
        costs = self._reference.costs(
            target.points, target.colors[:, :3], np.append(centre, 0), YAWS - self._carried
        )
        if relative:  # An angle is meant as it is given, whatever the object's symmetry.
            costs += AS_FOUND * (1 - np.cos(YAWS))
        self._costs = _smoothed(self._costs if self._slip_costs is None else None, costs)
        self._slip_costs, self._middle = None, turn(centre - anchor[:2], -self._carried)
        fits, depths = _dips(self._costs, YAWS)
        beaten = np.tril(np.cos(fits - fits[:, None]) > np.cos(TWIN_GAP), -1).any(axis=1)
        self._fits = fits[(depths <= depths[0] + TWIN) & ~beaten]

    def _refine(self, target: Cloud, anchor: Array, lifted: float) -> None:
        assert self._reference
        centre = np.append(anchor[:2] + turn(self._middle, self._carried), lifted)
        costs = self._reference.costs(
            target.points, target.colors[:, :3], centre, self._fits[0] + SLIPS - self._carried
        )
        self._slip_costs = _smoothed(self._slip_costs, costs + NO_SLIP * SLIPS**2)


def _smoothed(before: Array | None, costs: Array) -> Array:
    return costs if before is None else before + SMOOTHING * (costs - before)


def _dips(costs: Array, yaws: Array) -> tuple[Array, Array]:
    """The yaw and the cost of each local minimum, found between the steps. The lowest comes first."""
    before, after = np.roll(costs, 1), np.roll(costs, -1)
    dips = np.flatnonzero((costs <= before) & (costs <= after))
    slope, bend = (after - before)[dips] / 2, (after + before - 2 * costs)[dips] + 1e-9
    depths = costs[dips] - slope**2 / (2 * bend)
    order = np.argsort(depths)
    return (yaws[dips] - slope / bend * STEP)[order], depths[order]
