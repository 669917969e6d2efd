"""The training objective: actions (equation 9), masks and status."""

import torch
from torch import Tensor
from torch.nn import functional

from gem_learning.batches import RUN, Batch
from gem_policy.model import Model

NAMES = ("action", "mask", "status")
WEIGHTS = (1.0, 30.0, 3.0)
HORIZON = 4  # The step at which an action's weight has halved. The first steps are the ones that get run.


def losses(network: Model, batch: Batch, memory: Tensor) -> tuple[Tensor, Tensor]:
    """The losses in the order of `NAMES`, and the lanes' memory after the batch."""
    tokens, mask_logits = network.encoder(batch.views)
    context = network.context(tokens[: len(batch.states)], batch.states, batch.skills)
    memories = []
    for step in range(RUN):
        memory = network.remember(memory * ~batch.first[step::RUN, None, None], context[step::RUN])
        memories.append(memory)
    decoded, status_logits = network.decode(context, torch.stack(memories, 1).flatten(0, 1))

    emphasis = 1 / (1 + (torch.arange(batch.actions.shape[1], device=memory.device) / HORIZON) ** 2)
    action = (network.actions.loss(decoded, batch.actions) * emphasis).sum(1).mean() / emphasis.sum()
    mask = torch.zeros_like(action)
    if batch.masks is not None:
        mask = functional.binary_cross_entropy_with_logits(mask_logits.float(), batch.masks.float())
    status = functional.cross_entropy(status_logits.float(), batch.statuses)
    return torch.stack([action, mask, status]), memory.detach().float()
