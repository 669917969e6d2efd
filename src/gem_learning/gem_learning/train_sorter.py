"""Trains a sorter, and puts it in a canteen checkpoint."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gem_core.values import Array
from gem_learning.optimiser import Optimiser
from gem_learning.training_state import TrainingState, rate_share
from gem_policy import checkpoint
from gem_policy.network import Network
from gem_policy.sorter import BOTTOMS, COLOR, LAYERS, OFFSETS, Sorter

WIDTH = 32
BATCH = 16
LEARNING_RATE = 3e-3


def _varied(plans: Tensor) -> Tensor:
    """A batch that is mirrored, turned and recoloured at random."""
    order = list(range(LAYERS + 1))
    order[COLOR:BOTTOMS] = (COLOR + torch.randperm(3)).tolist()
    if torch.rand(()) < 0.15:
        plans, order[OFFSETS:LAYERS] = plans.transpose(1, 2), [OFFSETS + 1, OFFSETS]
    plans = plans[..., order]
    for axis in (0, 1):
        if torch.rand(()) < 0.5:
            plans = plans.flip(1 + axis)
            plans[..., OFFSETS + axis].neg_()  # For bytes, that is a mirror about 128.
    plans[::4, ..., COLOR:BOTTOMS] = 255 - plans[::4, ..., COLOR:BOTTOMS]
    return plans


class SorterTrainer:
    """`output` acts as `start` does in the canteen, or else in Pick.

    It begins from `start`'s sorter, if that has one. A stopped run goes on where it was.
    """

    def __init__(self, plans: Array, start: Network, steps: int, output: Path, bfloat16: bool) -> None:
        self._plans, self._steps, self._output, self._bfloat16 = (
            torch.from_numpy(plans),
            steps,
            output,
            bfloat16,
        )
        torch.manual_seed(0)
        self._sorter = deepcopy(start.sorter or Sorter(WIDTH)).requires_grad_()
        self._start, self._rate = start, torch.zeros(())
        self._optimiser = Optimiser(self._sorter, self._rate)
        identity = f"a sorter, {steps} steps on {len(plans)} plans"
        self._state = TrainingState(output, identity, self._sorter, self._optimiser)
        self.step = self._state.restore()

    def run(self) -> Iterator[dict[str, float]]:
        """Yields each step's loss, and the overlap of the masks with their labels."""
        while self.step < self._steps:
            self._rate.fill_(LEARNING_RATE * rate_share(self.step, self._steps))
            torch.manual_seed(np.random.default_rng(self.step).integers(1 << 32))
            plans = _varied(self._plans[torch.randint(len(self._plans), (BATCH,))])
            labels, seen = plans[..., LAYERS].float(), plans[..., :COLOR].amax(-1) > 0
            with torch.autocast("cpu", torch.bfloat16, self._bfloat16):
                logits = self._sorter(plans[..., :LAYERS]).float()
                loss = 100 * functional.binary_cross_entropy_with_logits(logits, labels, seen.float())
                self._sorter.zero_grad()
                torch.autograd.backward(loss)
                torch.nn.utils.clip_grad_norm_(self._sorter.parameters(), 1.0, foreach=True)
                self._optimiser.step()
            self.step += 1
            if self._state.due or self.step == self._steps:
                notes = self._state.save(self.step)
                checkpoint.save(self._start.for_canteen(self._sorter), self._output, notes)
            found, wanted = (logits > 0) & seen, labels > 0
            yield {
                "mask": loss.item(),
                "overlap": float((found & wanted).sum() / ((found | wanted).sum() + 1)),
            }
