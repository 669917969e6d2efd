"""Cuts a teleoperated recording into takes, each about one grasp, and follows the objects in it."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gem_core.cell import Cell
from gem_core.geometry import apply, pose_to_matrix
from gem_core.values import BELT_HEIGHT, Array, Cloud, Mask, Task, Track
from gem_policy import views
from gem_policy.config import Preprocessing
from gem_tracking.stage import HAND_RADIUS, Tracking

MAX_FRAMES = 2000  # Of a take. Earlier ones are dropped.
AFTER = 1.5  # Seconds that a take goes on for once the fingers have opened.
FINGER_MARGIN = 0.009  # A wrist camera that is a little off shows the fingers beside their true place.
PAD_MARGIN = 0.003  # In its place between fingers that are closing, where the object is.
CLEAR = HAND_RADIUS + 0.1  # From an item in hand, for the whole of another object to be seen.


@dataclass(frozen=True)
class Moment:
    """A thinned cloud, which of its points stand on the belt, and the tracks that can be trusted."""

    cloud: Cloud
    task: Task
    standing: Array
    tracks: tuple[Track, ...]


def _standing(cloud: Cloud, cell: Cell, gripping: bool) -> Array:
    """Raised points over the belt, without the fingers."""
    across, travel, along = apply(np.linalg.inv(pose_to_matrix(cloud.tool_pose)), cloud.points).T
    gripper, outside = cell.gripper, np.abs(travel) - cloud.opening / 2
    fingers = (np.abs(across) < gripper.finger[0] / 2 + FINGER_MARGIN) & (along < gripper.tip + FINGER_MARGIN)
    inner = PAD_MARGIN if gripping else FINGER_MARGIN
    fingers &= (outside > -inner) & (outside < gripper.finger[1] + FINGER_MARGIN)
    return (cloud.points[:, 2] > BELT_HEIGHT) & (np.abs(cloud.points[:, 1]) < cell.belt.width / 2) & ~fingers


def takes(
    recording: Iterable[tuple[Cloud, Task]], cell: Cell, settings: Preprocessing
) -> Iterator[list[Moment]]:
    """Each stretch that ends soon after something was let go, or with something still in hand."""
    tracking, moments, held_at = Tracking(cell), deque[Moment](maxlen=MAX_FRAMES), None
    for whole, task in recording:
        cloud = whole.only(views.thin(whole.points, settings))
        if (
            held_at is not None
            and not moments[-1].task.holding
            and (task.holding or abs(cloud.stamp - held_at) > AFTER)
        ):
            yield list(moments)
            moments, held_at = (
                deque((each for each in moments if each.cloud.stamp > held_at), MAX_FRAMES),
                None,
            )
        standing, tool = _standing(cloud, cell, task.gripping), cloud.tool_pose
        apart = np.linalg.norm(cloud.points[:, :2] - tool[:2], axis=1) > HAND_RADIUS * task.gripping
        tracks = tracking.update(Mask(cloud.stamp, cloud.points[standing & apart], tool), None).tracks
        trusted = tuple(
            each for each in tracks if math.dist(each.position[:2], tool[:2]) >= CLEAR * task.gripping
        )
        moments.append(Moment(cloud, task, standing, trusted))
        held_at = cloud.stamp if task.holding else held_at
    if held_at is not None:
        yield list(moments)
