"""The policy stage: clouds in, masks and action chunks out."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, ActionChunk, Array, Cloud, Mask, Phase, Status, Task, Track, Tracks
from gem_policy import masks, modes, views
from gem_policy.network import Network

ACT_WITHIN = 0.15  # Further from the target than this, the tracking action is all there is to do.


class Policy:
    """Runs a network, and keeps its memory through an attempt."""

    def __init__(self, cell: Cell, network: Network) -> None:
        self._network = network
        self._settings = network.config.preprocessing
        self._kinematics = Kinematics(cell)
        self._reset(-1)

    def _reset(self, attempt: int) -> None:
        self._attempt = attempt
        self._memory = self._network.blank_memory(1)
        self._remembered = -math.inf
        self._previous = np.full(6, np.nan)

    @torch.inference_mode()
    def infer(
        self, cloud: Cloud, task: Task | None, tracks: Tracks | None
    ) -> tuple[Mask, ActionChunk | None]:
        """The mask, and a chunk when the tool is near the task's target."""
        kept = views.thin(cloud.points, self._settings)
        cloud = replace(cloud, points=cloud.points[kept], colors=cloud.colors[kept])
        if not len(kept):
            return Mask(cloud.stamp, cloud.points, cloud.tool_pose), None
        seen, labels, _ = self._look(cloud, None)

        chunk = None
        if (
            task
            and tracks
            and task.phase in (Phase.APPROACH, Phase.INTERACT)
            and (track := tracks.find(task.target_id))
        ):
            anchor = track.at(cloud.stamp)[0]
            if task.phase == Phase.INTERACT or math.dist(anchor[:2], cloud.tool_pose[:2]) < ACT_WITHIN:
                near, near_labels, tokens = self._look(cloud, anchor)
                seen, labels = np.concatenate([seen, near]), np.concatenate([labels, near_labels])
                chunk = self._act(tokens, cloud, anchor, task)

        raised = cloud.points[cloud.points[:, 2] > self._settings.raised]
        return Mask(cloud.stamp, raised[masks.spread(raised, seen, labels)], cloud.tool_pose), chunk

    def _look(self, cloud: Cloud, anchor: Array | None) -> tuple[Array, Array, Tensor]:
        """One view's points, their labels and its tokens. The sampling depends on the cloud alone."""
        view = views.make_view(cloud, anchor, self._settings, seed=len(cloud.points))
        tokens, logits = self._network.encoder(torch.from_numpy(view.features)[None])
        return cloud.points[view.indices], logits[0].numpy() > 0, tokens

    def _act(self, tokens: Tensor, cloud: Cloud, anchor: Array, task: Task) -> ActionChunk:
        network = self._network
        if task.attempt != self._attempt:
            self._reset(task.attempt)
        skill = network.config.skill_index(task.skill if task.placing else "pick")
        state = torch.from_numpy(views.make_state(cloud, anchor, task))[None]
        context = network.context(tokens, state, torch.tensor([skill]))
        memory = network.memory(self._memory, context)
        mixture, status = network.decode(context, memory)

        poses, openings = views.decode_actions(mixture.means[0].numpy(), cloud.tool_pose)
        offsets = poses - self._kinematics.tracking_pose(anchor)
        chosen = modes.choose(
            mixture.log_weights[0].numpy(), offsets, self._previous, self._kinematics.max_turn
        )
        steps = np.arange(len(chosen))
        if task.phase == Phase.INTERACT:
            self._previous = offsets[0, chosen[0]]
            if cloud.stamp - self._remembered > self._settings.memory_period - ACTION_PERIOD / 2:
                self._memory, self._remembered = memory, cloud.stamp
        return ActionChunk(
            cloud.stamp,
            task.target_id,
            task.attempt,
            anchor,
            offsets[steps, chosen],
            openings[steps, chosen],
            Status(int(status.argmax())),
        )


def warm_up(cell: Cell, network: Network) -> None:
    """Compile everything now, so that the first real cloud is not late."""
    cloud = Cloud(0.0, np.full((4, 3), 0.1, np.float32), np.zeros((4, 4), np.uint8), np.zeros(6), 0.0)
    task = Task(0.0, "pick", Phase.INTERACT, 0, 0, 0.0, False, False)
    Policy(cell, network).infer(cloud, task, Tracks(0.0, (Track.still(0, 0.0, np.zeros(3)),)))
