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
from gem_policy.compiled import Compiled, in_torch
from gem_policy.image_encoder import ImageEncoder
from gem_policy.model import Model
from gem_policy.voxel_encoder import VoxelEncoder

NO_TASK = Task(0.0, "pick", Phase.IDLE, 0, 0, 0.0, False, False)

COMMIT = 0.6  # Seconds.


def _moments(facts: Tensor, count: int = 1) -> state.Moments:
    return state.Moments(facts.expand(count, -1), facts.new_ones(count, 2))


def _see_points(
    network: Model, points: Tensor, colors: Tensor, luck: Tensor, facts: Tensor, whole: Tensor
) -> tuple[Tensor, ...]:
    """One view for each of `whole`, and each column of `luck`."""
    count, settings = len(whole), network.config.preprocessing
    given = points.expand(count, -1, -1), colors.expand(count, -1, -1), luck.T, _moments(facts, count)
    if network.config.sight == "positions":
        return network.encoder(views.bare_views(*given, settings))[:1]
    chosen, features = views.make_views(*given, whole, settings)
    return *network.encoder(features), chosen


def _see_images(network: Model, images: Tensor) -> tuple[Tensor, ...]:
    return network.encoder(images[None])[:1]


def _think(
    network: Model, tokens: Tensor, facts: Tensor, skill: Tensor, memory: Tensor, noise: Tensor
) -> tuple[Tensor, ...]:
    context = network.context(tokens, _moments(facts).state(), skill)
    memory = network.remember(memory, context)
    decoded, status = network.decode(context, memory)
    return *network.actions.propose(decoded, noise), status, memory


class Actor:
    """Takes thinned clouds that are not empty. Make a new one after a change to the network's weights.

    A network with a large encoder is moved to the GPU, if there is one.
    """

    def __init__(self, cell: Cell, network: Model, compiled: bool = True) -> None:
        on_gpu = isinstance(network.encoder, VoxelEncoder | ImageEncoder) and torch.cuda.is_available()
        self._network = network.cuda() if on_gpu else network
        self._settings = network.config.preprocessing
        self._kinematics = Kinematics(cell)
        run = Compiled if compiled and not on_gpu else in_torch
        # The sizes of the voxel encoder's layers depend on the cloud.
        see = in_torch if isinstance(network.encoder, VoxelEncoder) else run
        self._see_points, self._think = see(_see_points, network, 3), run(_think, network)
        self._see_images = in_torch(_see_images, network)
        self._reset(-1)

    def _reset(self, attempt: int) -> None:
        self._attempt = attempt
        self._memory = self._network.blank_memory(1).cpu().numpy()
        self._remembered = self._planned = -math.inf
        self._progressed, self._held = math.inf, False
        # One draw for a whole attempt keeps a denoising head to one mode.
        draws = np.random.default_rng(abs(attempt))
        self._noise = draws.standard_normal((1, self._network.config.chunk, state.ACTION), np.float32)
        self._previous = np.full(6, np.nan)

    def look(self, cloud: Cloud, task: Task | None, anchor: Array | None) -> tuple[Array, Array, Array]:
        """Encode the scene, and the crop about an anchor if there is one.

        Gives the indices of the points that were seen, which of them are objects, and the crop's tokens.
        """
        wholes = [True] if anchor is None else [True, False]
        tokens, logits, chosen = self._views(
            cloud, np.zeros(3) if anchor is None else anchor, task or NO_TASK, wholes
        )
        return chosen.ravel() % len(cloud.points), logits.ravel() > 0, tokens[-1:]

    def _views(self, cloud: Cloud, anchor: Array, task: Task, wholes: list[bool]) -> list[Array]:
        """The sampling depends on the cloud alone. One with fewer points than a view is padded."""
        size = len(cloud.points)
        padded = max(size, self._settings.points)
        luck = np.zeros((len(wholes), padded), np.float32)
        luck[:, :size] = np.random.default_rng(size).uniform(1e-6, 1 - 1e-6, (len(wholes), size))
        points, colors = np.resize(cloud.points, (padded, 3)), np.resize(cloud.colors, (padded, 4))
        facts = state.describe(cloud, anchor, task, 0.0, self._kinematics)
        return self._see_points(points, colors, luck.T, facts, np.array(wholes))

    def _encode(self, seen: Observation) -> Array:
        if self._network.config.sight == "images":
            return self._see_images(pictures.shrink(seen.frames))[0]
        return self._views(seen.cloud, seen.anchor, seen.task, [False])[0]

    def _patience(self, stamp: float, task: Task) -> float:
        """How long a chunk is left to run.

        A network in doubt between two grasps can put off the way down in every new chunk, and so for ever.
        """
        grasping = task.phase == Phase.INTERACT and not task.placing
        if not grasping or task.holding != self._held or stamp < self._progressed:
            self._progressed, self._held = stamp, task.holding
        config = self._network.config
        return COMMIT if config.linger and stamp - self._progressed > config.linger else config.replan

    def act(self, seen: Observation, tokens: Array | None = None) -> Advice | None:
        """The next actions, unless the last are to run on. `tokens` are from `look`, if it saw the crop."""
        network, cloud, task = self._network, seen.cloud, seen.task
        if task.attempt != self._attempt:
            self._reset(task.attempt)
        if 0 < cloud.stamp - self._planned < self._patience(cloud.stamp, task) - ACTION_PERIOD / 2:
            return None
        self._planned = cloud.stamp
        log_weights, actions, status, memory = self._think(
            self._encode(seen) if tokens is None else tokens,
            state.describe(cloud, seen.anchor, task, seen.to_turn, self._kinematics),
            np.array([network.config.skill_index(state.skill_of(task))]),
            self._memory,
            self._noise,
        )
        poses, openings = state.decode(actions[0], cloud.tool_pose)
        # Measured from the anchor, a grasp stays the same as its object rides on and the arm swings.
        grasps = poses - (*seen.anchor, 0, 0, 0)
        middle = self._kinematics.neutral_yaw(cloud.tool_pose) + task.swing
        beyond = np.abs(poses[..., 5] - middle) > self._kinematics.max_turn + modes.OVERTURN
        chosen = modes.choose(log_weights[0], grasps, self._previous, beyond)
        steps, self._previous = np.arange(len(chosen)), grasps[0, chosen[0]]
        due = cloud.stamp - self._remembered > self._settings.memory_period - ACTION_PERIOD / 2
        if due and task.phase == Phase.INTERACT:
            self._memory, self._remembered = memory, cloud.stamp
        return Advice(poses[steps, chosen], openings[steps, chosen], Status(int(status.argmax())))
