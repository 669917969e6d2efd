"""Runs a network on one exposure at a time, and keeps its memory through an attempt."""

import math

import numpy as np
import torch
from torch import Tensor

from gem_core.advice import Advice, Observation
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, Array, Cloud, Phase, Status, Task
from gem_policy import modes, pictures, state, views
from gem_policy.model import Model

NO_TASK = Task(0.0, "pick", Phase.IDLE, 0, 0, 0.0, False, False)

COMMIT = 0.6  # Seconds.


class Actor:
    """Takes thinned clouds that are not empty."""

    def __init__(self, cell: Cell, network: Model) -> None:
        self._network = network
        self._settings = network.config.preprocessing
        self._kinematics = Kinematics(cell)
        self._reset(-1)

    def _reset(self, attempt: int) -> None:
        self._attempt = attempt
        self._memory = self._network.blank_memory(1)
        self._remembered = self._planned = -math.inf
        self._progressed, self._held = math.inf, False
        # One draw for a whole attempt keeps a denoising head to one mode.
        draws = np.random.default_rng(abs(attempt))
        self._noise = torch.tensor(
            draws.standard_normal((1, self._network.config.chunk, state.ACTION), np.float32)
        )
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
        given = self._given(cloud, np.zeros(3) if anchor is None else anchor, task or NO_TASK, len(whole))
        chosen, features = views.make_views(*given, torch.tensor(whole), self._settings)
        tokens, logits = self._network.encoder(features)
        return chosen.numpy().ravel(), logits.numpy().ravel() > 0, tokens[-1:]

    def _given(
        self, cloud: Cloud, anchor: Array, task: Task, count: int
    ) -> tuple[Tensor, Tensor, Tensor, state.Moments]:
        size = len(cloud.points)
        luck = np.random.default_rng(size).uniform(1e-6, 1 - 1e-6, (count, size)).astype(np.float32)
        points, colors = (
            torch.from_numpy(each).expand(count, -1, -1) for each in (cloud.points, cloud.colors)
        )
        return points, colors, torch.from_numpy(luck), self._moments(cloud, anchor, task, 0.0, count)

    def _encode(self, seen: Observation) -> Tensor:
        sight, encoder = self._network.config.sight, self._network.encoder
        if sight == "points":
            return self.look(seen.cloud, seen.task, seen.anchor, scene=False)[2]
        if sight == "images":
            return encoder(torch.from_numpy(pictures.shrink(seen.frames))[None])[0]
        given = self._given(seen.cloud, seen.anchor, seen.task, 1)
        return encoder(views.bare_views(*given, self._settings))[0]

    def _patience(self, stamp: float, task: Task) -> float:
        """How long a chunk is left to run.

        A network in doubt between two grasps can put off the way down in every new chunk, and so for ever.
        """
        grasping = task.phase == Phase.INTERACT and not task.placing
        if not grasping or task.holding != self._held or stamp < self._progressed:
            self._progressed, self._held = stamp, task.holding
        config = self._network.config
        return COMMIT if config.linger and stamp - self._progressed > config.linger else config.replan

    @torch.inference_mode()
    def act(self, seen: Observation, tokens: Tensor | None = None) -> Advice | None:
        """The next actions, unless the last are to run on. `tokens` are from `look`, if it saw the crop."""
        network, cloud, task = self._network, seen.cloud, seen.task
        if task.attempt != self._attempt:
            self._reset(task.attempt)
        if 0 < cloud.stamp - self._planned < self._patience(cloud.stamp, task) - ACTION_PERIOD / 2:
            return None
        self._planned = cloud.stamp
        context = network.context(
            self._encode(seen) if tokens is None else tokens,
            self._moments(cloud, seen.anchor, task, seen.to_turn, 1).state(),
            torch.tensor([network.config.skill_index(state.skill_of(task))]),
        )
        memory = network.remember(self._memory, context)
        decoded, status = network.decode(context, memory)
        log_weights, actions = network.actions.propose(decoded, self._noise)

        poses, openings = state.decode(actions[0].numpy(), cloud.tool_pose)
        # Measured from the anchor, a grasp stays the same as its object rides on and the arm swings.
        grasps = poses - (*seen.anchor, 0, 0, 0)
        middle = self._kinematics.neutral_yaw(cloud.tool_pose) + task.swing
        beyond = np.abs(poses[..., 5] - middle) > self._kinematics.max_turn + modes.OVERTURN
        chosen = modes.choose(log_weights[0].numpy(), grasps, self._previous, beyond)
        steps, self._previous = np.arange(len(chosen)), grasps[0, chosen[0]]
        due = cloud.stamp - self._remembered > self._settings.memory_period - ACTION_PERIOD / 2
        if due and task.phase == Phase.INTERACT:
            self._memory, self._remembered = memory, cloud.stamp
        return Advice(poses[steps, chosen], openings[steps, chosen], Status(int(status.argmax())))
