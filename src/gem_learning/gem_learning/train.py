"""Training. It saves its whole state as it goes, and a stopped run ends with the same weights."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gem_core.errors import GemError
from gem_learning import losses, models
from gem_learning.annealing import noise_ratio
from gem_learning.batches import RUN, Lanes, Rows, make_batch
from gem_learning.cuda_graph import Replayed
from gem_learning.dataset import Dataset
from gem_learning.optimiser import Optimiser
from gem_learning.recipes import Recipe
from gem_learning.team import Team
from gem_learning.training_state import TrainingState, rate_share, state_path
from gem_policy import checkpoint
from gem_policy.image_encoder import ImageEncoder
from gem_policy.model import Model
from gem_policy.voxel_encoder import VoxelEncoder


def _first_network(recipe: Recipe) -> Model:
    if recipe.start_from:
        return models.load(recipe.start_from)
    network = models.build(recipe.network)
    if recipe.pretrained:
        if not isinstance(network.encoder, VoxelEncoder | ImageEncoder):
            raise GemError("only the `paper` and `images` presets take pretrained weights")
        network.encoder.take_pretrained(recipe.pretrained)
    return network


class Trainer:
    """Trains towards the checkpoint `output`, going on from the state beside it if there is one.

    `bfloat16` nearly halves the time where the processor has such instructions, and is slow elsewhere.
    `graph` replays each step as a CUDA graph.
    """

    def __init__(
        self, recipe: Recipe, output: Path, device: str = "cpu", bfloat16: bool = False, graph: bool = False
    ) -> None:
        self._recipe, self._output, self._bfloat16 = recipe, output, bfloat16
        self.team = Team(device)
        self._device = self.team.device
        if recipe.batch % (RUN * self.team.size):
            raise GemError(f"the batch must be a multiple of {RUN * self.team.size}, not {recipe.batch}")
        self._cuda = self._device.type == "cuda"
        if graph and (not self._cuda or self.team.size > 1):
            raise GemError("a CUDA graph needs one process and a CUDA device")
        self._graph = graph
        state_path(output)
        dataset = Dataset(recipe.data)
        torch.manual_seed(recipe.seed)
        network = _first_network(recipe).with_skills(dataset.skills)
        if graph and isinstance(network.encoder, VoxelEncoder):
            raise GemError(
                "the number of voxels changes from step to step, so this network has no CUDA graph"
            )
        self.network = network.to(self._device).train()
        self._lanes = Lanes(dataset, network.config, recipe.batch, recipe.seed)
        self._memory = network.blank_memory(self._lanes.count)
        self._rate, self._noise = (torch.zeros((), device=self._device) for _ in range(2))
        self._weights = torch.tensor(losses.WEIGHTS, device=self._device)
        self._optimiser = Optimiser(network, self._rate, recipe.optimiser == "muon")
        identity = f"{recipe.model_dump_json()} on {len(dataset)} samples"
        self._state = TrainingState(output, identity, network, self._optimiser, memory=self._memory)
        self.step = self._state.restore()

    def run(self) -> Iterator[dict[str, float]]:
        """Yields each step's losses."""
        recipe = self._recipe
        learn = Replayed(self._learn, self._device) if self._graph else self._learn
        rows = self._rows(self.step)
        while self.step < recipe.steps:
            self._rate.fill_(recipe.learning_rate * rate_share(self.step, recipe.steps))
            ratios = {"annealed": noise_ratio(self.step / recipe.steps), "none": 0.0, "constant": 1.0}
            self._noise.fill_(ratios[recipe.noise])
            torch.manual_seed(
                np.random.default_rng([recipe.seed, self.step, self.team.rank]).integers(1 << 32)
            )
            result = learn(rows)
            rows = self._rows(self.step + 1)  # While a GPU works.
            parts = result.tolist()
            if not math.isfinite(sum(parts)):
                raise GemError(f"the loss is not finite at step {self.step}; try a lower learning rate")
            self.step += 1
            if self._state.due or self.step == recipe.steps:
                self.save()
            yield dict(zip(losses.NAMES, parts, strict=True))

    def _rows(self, step: int) -> Rows:
        rows = self._lanes.rows(step, self.team.rank, self.team.size)
        return {name: row.pin_memory() for name, row in rows.items()} if self._cuda else rows

    def _learn(self, rows: Rows) -> Tensor:
        rows = {name: row.to(self._device, non_blocking=True) for name, row in rows.items()}
        batch = make_batch(rows, self.network.config, self._noise)
        precision = torch.autocast(self._device.type, torch.bfloat16, self._bfloat16, cache_enabled=False)
        with precision:
            parts, memory = losses.losses(self.network, batch, self._memory[rows["lanes"]])
        self._memory.index_copy_(0, self.team.join(rows["lanes"]), self.team.join(memory))
        self.network.zero_grad()
        torch.autograd.backward(parts, self._weights)
        parts = parts.detach()
        self.team.average(
            [parts, *(each.grad for each in self.network.parameters() if each.grad is not None)]
        )
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        with precision:
            self._optimiser.step()
        return parts

    def save(self) -> None:
        """Write the training state, then the checkpoint so far. The first of a team does it for all."""
        if not self.team.rank:
            checkpoint.save(self.network, self._output, self._state.save(self.step))
