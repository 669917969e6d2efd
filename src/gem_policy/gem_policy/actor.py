"""Runs the network on one cloud at a time, and keeps its memory through an attempt."""

import math

import numpy as np
import torch
from torch import Tensor

from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, ActionChunk, Array, Cloud, Phase, Status, Task
from gem_policy import modes, state, views
from gem_policy.network import Network

NO_TASK = Task(0.0, "pick", Phase.IDLE, 0, 0, 0.0, False, False)


class Actor:
    """Takes thinned clouds that are not empty."""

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

    def _moments(self, cloud: Cloud, anchor: Array, task: Task, to_turn: float, count: int) -> state.Moments:
        facts = torch.from_numpy(state.describe(cloud, anchor, task, to_turn, self._kinematics))
        return state.Moments(facts.expand(count, -1), torch.ones(count, 2))

    @torch.inference_mode()
    def look(
        self, cloud: Cloud, task: Task | None, anchor: Array | None, scene: bool = True
    ) -> tuple[Array, Array, Tensor]:
        """Encode the scene, the crop about an anchor, or both. The sampling depends on the cloud alone.

        Gives the indices of the points that were seen, which of them are objects, and the crop's tokens.
        """
        whole = [True] * scene + [False] * (anchor is not None)
        count, size = len(whole), len(cloud.points)
        luck = np.random.default_rng(size).uniform(1e-6, 1 - 1e-6, (count, size)).astype(np.float32)
        chosen, features = views.make_views(
            torch.from_numpy(cloud.points).expand(count, -1, -1),
            torch.from_numpy(cloud.colors).expand(count, -1, -1),
            torch.from_numpy(luck),
            self._moments(cloud, np.zeros(3) if anchor is None else anchor, task or NO_TASK, 0.0, count),
            torch.tensor(whole),
            self._settings,
        )
        tokens, logits = self._network.encoder(features)
        return chosen.numpy().ravel(), logits.numpy().ravel() > 0, tokens[-1:]

    @torch.inference_mode()
    def act(
        self, cloud: Cloud, anchor: Array, task: Task, to_turn: float, tokens: Tensor | None = None
    ) -> ActionChunk:
        """The next actions. `tokens` are from `look`, if the crop has been encoded already."""
        network = self._network
        if task.attempt != self._attempt:
            self._reset(task.attempt)
        context = network.context(
            self.look(cloud, task, anchor, scene=False)[2] if tokens is None else tokens,
            self._moments(cloud, anchor, task, to_turn, 1).state(),
            torch.tensor([network.config.skill_index(state.skill_of(task))]),
        )
        memory = network.memory(self._memory, context)
        mixture, status = network.decode(context, memory)

        poses, openings = state.decode(mixture.means[0].numpy(), cloud.tool_pose)
        offsets = poses - self._kinematics.tracking_pose(anchor)
        # Measured from the anchor, a grasp stays the same as its object rides on and the arm swings.
        grasps = poses - (*anchor, 0, 0, 0)
        middle = self._kinematics.neutral_yaw(cloud.tool_pose) + task.swing
        beyond = np.abs(poses[..., 5] - middle) > self._kinematics.max_turn + modes.OVERTURN
        chosen = modes.choose(mixture.log_weights[0].numpy(), grasps, self._previous, beyond)
        steps, self._previous = np.arange(len(chosen)), grasps[0, chosen[0]]
        due = cloud.stamp - self._remembered > self._settings.memory_period - ACTION_PERIOD / 2
        if due and task.phase == Phase.INTERACT:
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
