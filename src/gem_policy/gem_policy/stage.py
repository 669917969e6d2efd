"""The policy stage: clouds in, masks and action chunks out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gem_core.advice import Adviser, Observation
from gem_core.cell import Cell
from gem_core.errors import CheckpointError
from gem_core.kinematics import Kinematics
from gem_core.orientation import Orientation
from gem_core.values import ActionChunk, Array, Cloud, Frame, Mask, Phase, Task, Track, Tracks
from gem_policy import masks, sorter, views
from gem_policy.actor import Actor
from gem_policy.compass import Compass
from gem_policy.evidence import Evidence
from gem_policy.network import Network

ACT_WITHIN = 0.22  # From here the wrist is turned as the network says.
REGISTER_WITHIN = 0.04  # From here the wrist camera sees the whole target.
TARGET_RADIUS = 0.17


class Policy:
    """Rotate's goal is `compass.goal`. With a `guest`, the network makes only the mask."""

    def __init__(self, cell: Cell, network: Network, guest: Adviser | None = None) -> None:
        if network.config.sight != "points":
            raise CheckpointError("this checkpoint sees images and makes no mask; only `gem eval` runs it")
        self.compass, self._guest = Compass(), guest
        self._actor = Actor(cell, network)
        self._settings = network.config.preprocessing
        self._evidence = Evidence(sorter.compiled(network.sorter), cell.view) if network.sorter else None
        self._kinematics = Kinematics(cell)
        self._has_wrist = any(camera.mount == "wrist" for camera in cell.cameras.values())

    def infer(
        self, cloud: Cloud, task: Task | None, tracks: Tracks | None, frames: Sequence[Frame] = ()
    ) -> tuple[Mask, ActionChunk | None]:
        """The mask, and a chunk when the tool is near the task's target."""
        whole, cloud = cloud, cloud.only(views.thin(cloud.points, self._settings))
        if not len(cloud.points):
            return Mask(cloud.stamp, cloud.points, cloud.tool_pose), None
        anchor = self._anchor(cloud, task, tracks) if task and tracks else None
        if self._evidence:
            mask, tokens = Mask(cloud.stamp, self._evidence.wanted(whole), cloud.tool_pose), None
        else:
            looked, labels, tokens = self._actor.look(cloud, task, anchor)
            raised = np.flatnonzero(cloud.points[:, 2] > self._settings.raised)
            objects = cloud.only(raised[masks.spread(cloud.points[raised], cloud.points[looked], labels)])
            mask = Mask(cloud.stamp, objects.points, cloud.tool_pose)
        if not task or anchor is None:
            return mask, None

        to_turn = self._to_turn(objects, anchor, task) if task.skill == "rotate" else 0.0
        if to_turn is None:
            if task.phase != Phase.APPROACH or task.placing:
                return mask, None
            task = replace(task, skill="pick")  # Until registration can see, the wrist readies for a pick.
        seen = Observation(cloud, anchor, task, to_turn or 0.0, frames)
        advice = self._guest(seen) if self._guest else self._actor.act(seen, tokens)
        return mask, advice.chunk(cloud.stamp, task, anchor, self._kinematics) if advice else None

    @staticmethod
    def _anchor(cloud: Cloud, task: Task, tracks: Tracks) -> Array | None:
        if task.phase not in (Phase.APPROACH, Phase.INTERACT) or not (track := tracks.find(task.target_id)):
            return None
        anchor = track.at(cloud.stamp)[0]
        near = task.phase == Phase.INTERACT or math.dist(anchor[:2], cloud.tool_pose[:2]) < ACT_WITHIN
        return anchor if near else None

    def _to_turn(self, objects: Cloud, anchor: Array, task: Task) -> float | None:
        tool = objects.tool_pose
        if (
            task.phase == Phase.APPROACH
            and not task.turning
            and math.dist(anchor[:2], tool[:2]) > REGISTER_WITHIN
        ):
            return None
        # A fixed camera's calibration error would double every edge.
        usable = (objects.colors[:, 3] > 127) | (not self._has_wrist)
        usable &= np.linalg.norm(objects.points[:, :2] - anchor[:2], axis=1) < TARGET_RADIUS
        room = self._kinematics.room(tool, task.swing)
        return self.compass.read(objects.only(np.flatnonzero(usable)), anchor, task, room)


def warm_up(cell: Cell, network: Network) -> None:
    """Compile everything now, so that the first real cloud is not late."""
    points = np.random.default_rng(0).uniform(0.01, (0.04, 0.04, 0.02), (200, 3)).astype(np.float32)
    cloud = Cloud(0.0, points, np.zeros((len(points), 4), np.uint8), np.array([0, 0, 0.2, 0, 0, 0]), 0.0)
    task = Task(0.0, network.config.skills[0], Phase.INTERACT, 0, 0, 0.0, False, False)
    policy = Policy(cell, network)
    policy.infer(cloud, None, None)  # The scene alone, and then with a crop.
    policy.infer(cloud, task, Tracks(0.0, (Track.still(0, 0.0, np.zeros(3)),)))
    policy.compass.goal = Orientation(points)
    policy.compass.read(cloud, np.zeros(3), task, (1, 1))
