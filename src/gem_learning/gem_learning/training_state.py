"""What a stopped training run goes on from, and the learning rate's course."""

import time
from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from gem_core.errors import CheckpointError
from gem_core.tensor_file import read_header, write_atomically
from gem_learning.optimiser import Optimiser

FORMAT, VERSION = "gem-training-state", 1
SAVE_EVERY = 60.0  # Seconds.
WARM_UP, COOL_DOWN = 0.02, 0.7  # Shares of the run.


def rate_share(step: int, steps: int) -> float:
    """The share of the learning rate that a step gets."""
    return min((step + 1) / (WARM_UP * steps), 1.0, (1 - step / steps) / COOL_DOWN)


def state_path(output: Path) -> Path:
    """Where a run keeps its state. A checkpoint that has none is finished, and is never overwritten."""
    path = output.with_suffix(".state")
    if output.exists() and not path.exists():
        raise CheckpointError(f"checkpoint {output} exists already; remove it or choose another name")
    return path


class TrainingState:
    """The file beside the checkpoint `output`. `identity` is all that decides the run's result."""

    def __init__(
        self, output: Path, identity: str, network: nn.Module, optimiser: Optimiser, **others: Tensor
    ) -> None:
        self._path, self._identity, self._optimiser = state_path(output), identity, optimiser
        self._tensors = {f"network.{name}": value for name, value in network.state_dict().items()} | others
        self._saved = time.monotonic()

    @property
    def due(self) -> bool:
        """Whether it is time to save."""
        return time.monotonic() - self._saved > SAVE_EVERY

    def save(self, step: int) -> dict[str, str]:
        """Write the state. Gives the notes for the checkpoint."""
        notes, self._saved = {"recipe": self._identity, "step": str(step)}, time.monotonic()
        metadata = {"format": FORMAT, "version": str(VERSION), **notes}
        write_atomically(
            self._path, safetensors.torch.save(self._tensors | self._optimiser.tensors(), metadata)
        )
        return notes

    def restore(self) -> int:
        """Take the state back in place, if there is one. Gives the step to go on from."""
        if not self._path.exists():
            return 0
        metadata = read_header(self._path, FORMAT, VERSION, CheckpointError)
        if metadata["recipe"] != self._identity:
            raise CheckpointError(
                f"{self._path} is from a run with other settings or data; choose another output name"
            )
        tensors = safetensors.torch.load(self._path.read_bytes())
        for name, tensor in self._tensors.items():
            tensor.copy_(tensors[name])
        self._optimiser.restore(tensors)
        return int(metadata["step"])
