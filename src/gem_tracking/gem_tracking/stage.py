"""The tracking stage: masks in, tracks out."""

import itertools

import numpy as np

from gem_core.cell import Cell
from gem_core.values import CLOCK_JUMP, NO_TARGET, Array, Mask, Phase, Task, Tracks
from gem_tracking.gates import Gates
from gem_tracking.instances import separate
from gem_tracking.target import Target

NEW_POINTS = 8  # Fewer points than this start no track.
CONFIRMATIONS = 4
PATIENCE = 0.5  # How long a confirmed track outlives its last sighting.
HAND_RADIUS = 0.15  # What is held mostly lies this near the tool.
ITEM_RADIUS = 0.22
HANG_MARGIN, RIM_MARGIN = 0.006, 0.003
EDGE = 0.01
SORTED_CELL = 0.0075


class Tracking:
    """Keeps one track for each object in view."""

    def __init__(self, cell: Cell) -> None:
        self._view = cell.view
        self._ids = itertools.count()
        self._targets: list[Target] = []
        self._stamp, self._sorting = float("-inf"), False

    def update(self, mask: Mask, task: Task | None) -> Tracks:
        """Take a mask, and the controller's latest task if there is one."""
        sorting = task is not None and task.skill == "canteen"  # Its masks are of other things.
        if mask.stamp < self._stamp - CLOCK_JUMP or sorting != self._sorting:
            self._targets, self._sorting = [], sorting
        if task and task.phase == Phase.RELEASE:  # Its track would pass to whatever lay under it.
            self._targets = [each for each in self._targets if each.id != task.target_id]
        self._stamp = stamp = mask.stamp
        gripped, container, points = NO_TARGET, None, mask.points
        aim = next((each for each in self._targets if task and each.id == task.target_id), None)
        over_container = task is not None and task.placing and not task.turning
        in_hand = task is not None and (task.gripping or over_container)
        if task and over_container:
            # The item is cut away down to the rim. What is left of it lies within the container's outline.
            cut = aim.track.position[2] + RIM_MARGIN if aim else mask.tool_pose[2] - task.hang - HANG_MARGIN
            container = aim
            points = points[~self._near_hand(points, mask) | (points[:, 2] < cut)]
        elif task and in_hand:  # Following an object that the fingers move would make the arm chase its hand.
            points, gripped = points[~self._near_hand(points, mask)], task.target_id
            if aim and task.turning:
                aim.carry(stamp, mask.tool_pose)

        gates = Gates(stamp, (target for target in self._targets if target.id != gripped))
        pieces: dict[int, list[Array]] = {}
        instances = separate(points, SORTED_CELL) if sorting else separate(points)
        owners = gates.one_each(instances) if sorting else None
        for index, instance in enumerate(instances):
            owner = gates.owner(instance) if owners is None else owners.get(index)
            hidden = self._cut_off(instance) or (in_hand and self._of_item(instance, mask))
            if owner is None and len(instance) >= NEW_POINTS and not hidden:
                owner = Target(next(self._ids), stamp, instance)
                gates.add(owner)
                self._targets.append(owner)
            if owner:
                pieces.setdefault(owner.id, []).append(instance)

        for target in self._targets:
            if target.seen >= stamp:
                continue
            if target.id in pieces and not self._cut_off(whole := np.concatenate(pieces[target.id])):
                hollow = target is container
                target.observe(
                    stamp, whole, hollow, covered=hollow and bool(self._near_hand(whole, mask).any())
                )
            else:
                target.coast(stamp)
        self._targets = [t for t in self._targets if t.id == gripped or self._alive(t, stamp)]
        return Tracks(stamp, tuple(t.track for t in self._targets if t.sightings >= CONFIRMATIONS))

    @staticmethod
    def _near_hand(points: Array, mask: Mask) -> Array:
        return np.linalg.norm(points[:, :2] - mask.tool_pose[:2], axis=1) < HAND_RADIUS

    @staticmethod
    def _of_item(points: Array, mask: Mask) -> bool:
        """Whether they could all be the far end of what is in hand. Tracked, that would be chased."""
        return bool(np.linalg.norm(points[:, :2] - mask.tool_pose[:2], axis=1).max() < ITEM_RADIUS)

    @staticmethod
    def _alive(target: Target, stamp: float) -> bool:
        return stamp - target.seen <= (PATIENCE if target.sightings >= CONFIRMATIONS else PATIENCE / 4)

    def _cut_off(self, points: Array) -> bool:
        """An object across an end of the view seems to move at half its speed."""
        along = points[:, 0]
        return bool(along.min() < self._view.lower[0] + EDGE or along.max() > self._view.upper[0] - EDGE)


def warm_up() -> None:
    """Compile everything now, so that the first real object is not late."""
    Target(0, 0.0, np.eye(3, dtype=np.float32)).observe(0.05, np.eye(3, dtype=np.float32))
