"""Runs a training step as one CUDA graph. A network this small otherwise waits on Python between kernels."""

from collections.abc import Callable

import torch
from torch import Tensor

from gem_learning.batches import Rows

REHEARSALS = 3


class Replayed:
    """Calls `step` on a CUDA device. The shapes must stay the same, and `step` may not wait for a result."""

    def __init__(self, step: Callable[[Rows], Tensor], device: torch.device) -> None:
        self._step, self._device = step, device
        self._inputs: Rows = {}
        self._calls = 0
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self, rows: Rows) -> Tensor:
        self._inputs = self._inputs or {name: row.to(self._device) for name, row in rows.items()}
        for name, row in rows.items():
            self._inputs[name].copy_(row, non_blocking=True)
        self._calls += 1
        if self._calls <= REHEARSALS:  # Libraries set themselves up in these, away from the default stream.
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                self._result = self._step(self._inputs)
            torch.cuda.synchronize()
            return self._result
        if self._calls == REHEARSALS + 1:
            with torch.cuda.graph(self._graph):
                self._result = self._step(self._inputs)
        self._graph.replay()
        return self._result
