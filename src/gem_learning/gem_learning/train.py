"""Training. It saves its whole state as it goes, and a stopped run ends with the same weights."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from pydantic import Field

from gem_core.config_file import Section
from gem_core.errors import CheckpointError, GemError
from gem_core.tensor_file import read_header, write_atomically
from gem_learning import losses
from gem_learning.annealing import noise_ratio
from gem_learning.batches import LANES, RUN, Batches
from gem_learning.dataset import Dataset
from gem_policy import checkpoint
from gem_policy.config import NetworkConfig
from gem_policy.network import Network

FORMAT, VERSION = "gem-training-state", 1
SAVE_EVERY = 500
WARM_UP = 0.02
WEIGHT_DECAY = 0.05


class Recipe(Section):
    """All that decides a run's result."""

    data: tuple[Path, ...]
    steps: int = Field(gt=0)
    batch: int = Field(default=64, ge=RUN, le=LANES * RUN)
    learning_rate: float = Field(default=1.5e-3, gt=0)
    seed: int = Field(default=0, ge=0)
    start_from: Path | None = None
    anneal: bool = True


class Trainer:
    """Trains towards the checkpoint `output`, going on from the state beside it if there is one.

    `bfloat16` nearly halves the time where the processor has such instructions, and is slow elsewhere.
    """

    def __init__(self, recipe: Recipe, output: Path, device: str = "cpu", bfloat16: bool = False) -> None:
        self._recipe, self._output, self._bfloat16 = recipe, output, bfloat16
        self._device = torch.device(device)
        self._state_path = output.with_suffix(".state")
        dataset = Dataset(recipe.data)
        self._identity = f"{recipe.model_dump_json()} on {len(dataset)} samples"
        torch.manual_seed(recipe.seed)
        network = checkpoint.load(recipe.start_from) if recipe.start_from else Network(NetworkConfig())
        network = network.with_skills(dataset.skills)
        self.network = network.to(self._device).train()
        self._batches = Batches(dataset, network.config, recipe.batch)
        self._memory = network.blank_memory(LANES)
        groups = [
            {
                "params": [p for p in network.parameters() if (p.ndim > 1) == decay],
                "weight_decay": WEIGHT_DECAY * decay,
            }
            for decay in (True, False)
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.step = 0
        if self._state_path.exists():
            self._restore()
        elif output.exists():
            raise CheckpointError(f"checkpoint {output} exists already; remove it or choose another name")

    def run(self) -> Iterator[dict[str, float]]:
        """Yields each step's losses."""
        recipe, device = self._recipe, self._device
        weights = torch.tensor(losses.WEIGHTS, device=device)
        while self.step < recipe.steps:
            progress = self.step / recipe.steps
            rng = np.random.default_rng([recipe.seed, self.step])
            batch = self._batches.draw(rng, noise_ratio(progress) * recipe.anneal).to(device)
            with torch.autocast(device.type, torch.bfloat16, enabled=self._bfloat16):
                parts, memory = losses.losses(self.network, batch, self._memory[batch.lanes])
            if not parts.isfinite().all():
                raise GemError(f"the loss is not finite at step {self.step}; try a lower learning rate")
            self._memory[batch.lanes] = memory
            self._optimiser.zero_grad()
            torch.autograd.backward(parts @ weights)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            warm = min((self.step + 1) / (WARM_UP * recipe.steps), 1.0)
            for group in self._optimiser.param_groups:
                group["lr"] = (
                    recipe.learning_rate * warm * min(1.0, math.sin(math.pi * (1 - progress) / 2) * 1.2)
                )
            self._optimiser.step()
            self.step += 1
            if self.step % SAVE_EVERY == 0 or self.step == recipe.steps:
                self.save()
            yield dict(zip(losses.NAMES, parts.tolist(), strict=True))

    def save(self) -> None:
        """Write the training state, then the checkpoint so far."""
        tensors = {f"network.{name}": value for name, value in self.network.state_dict().items()}
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": value for name, value in moments.items()}
        tensors |= {"memory": self._memory, "cursors": torch.from_numpy(self._batches.cursors)}
        notes = {"recipe": self._identity, "step": str(self.step)}
        metadata = {"format": FORMAT, "version": str(VERSION), **notes}
        write_atomically(self._state_path, safetensors.torch.save(tensors, metadata))
        checkpoint.save(self.network, self._output, notes)

    def _restore(self) -> None:
        metadata = read_header(self._state_path, FORMAT, VERSION, CheckpointError)
        if metadata["recipe"] != self._identity:
            raise CheckpointError(
                f"{self._state_path} is from a run with other settings or data; choose another output name"
            )
        tensors = safetensors.torch.load(self._state_path.read_bytes())
        self.network.load_state_dict({name: tensors[f"network.{name}"] for name in self.network.state_dict()})
        state = self._optimiser.state_dict()
        for key, value in tensors.items():
            if key.startswith("optimiser."):
                _, index, name = key.split(".")
                state["state"].setdefault(int(index), {})[name] = value
        self._optimiser.load_state_dict(state)
        self._memory = tensors["memory"].to(self._device)
        self._batches.cursors = tensors["cursors"].numpy()
        self.step = int(metadata["step"])
