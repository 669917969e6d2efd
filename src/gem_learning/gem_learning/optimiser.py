"""AdamW, with Muon for the larger matrices and kernels. Torch's own Muon cannot run inside a CUDA graph."""

from collections import defaultdict

import torch
from torch import Tensor, nn

WEIGHT_DECAY = 0.05
MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ITERATIONS = 5
ADAM_SIZE = 0.2  # The root mean square of a typical AdamW update, so that both share one learning rate.


def orthogonalised(matrices: Tensor) -> Tensor:
    """(..., rows, columns) matrices with every singular value brought near 1."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalised(matrices.mT).mT
    first, second, third = NEWTON_SCHULZ
    result = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(ITERATIONS):
        gram = result @ result.mT
        result = first * result + (second * gram + third * gram @ gram) @ result
    orthogonal: Tensor = result
    return orthogonal


class Optimiser:
    """`rate` is a scalar on the network's device, which the caller changes in place. Muon is optional."""

    def __init__(self, network: nn.Module, rate: Tensor, muon: bool = True) -> None:
        self._rate = rate
        self._groups: dict[torch.Size, list[Tensor]] = defaultdict(list)  # Equal shapes are done together.
        rest = []
        for name, weight in network.named_parameters():
            if not weight.requires_grad:
                continue
            if (
                muon
                and weight.ndim > 1
                and min(weight.flatten(1).shape) >= 32
                and name != "actions.out.weight"
            ):
                self._groups[weight.shape].append(weight)
            else:
                rest.append(weight)
        self._momenta = [torch.zeros_like(torch.stack(group)) for group in self._groups.values()]
        betas, decay = ((0.9, 0.98), 0.0) if muon else ((0.9, 0.999), 0.01)
        self._adam = torch.optim.AdamW(rest, rate, betas, 1e-8, decay, fused=True, capturable=rate.is_cuda)

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients."""
        self._adam.step()
        for (shape, weights), momentum in zip(self._groups.items(), self._momenta, strict=True):
            gradients = torch.stack([weight.grad for weight in weights if weight.grad is not None])
            momentum.lerp_(gradients, 1 - MOMENTUM)
            update = orthogonalised(gradients.lerp(momentum, MOMENTUM).flatten(2))
            update = (update * (ADAM_SIZE * max(update.shape[1:]) ** 0.5)).unflatten(2, shape[1:])
            torch._foreach_sub_(
                weights, (self._rate * (update + WEIGHT_DECAY * torch.stack(weights))).unbind()
            )

    def tensors(self) -> dict[str, Tensor]:
        """The state, for `restore`."""
        state = {f"muon.{index}": momentum for index, momentum in enumerate(self._momenta)}
        for index, moments in self._adam.state_dict()["state"].items():
            state |= {f"adam.{index}.{name}": value for name, value in moments.items()}
        return state

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Take the state back. Other keys are ignored."""
        for index, momentum in enumerate(self._momenta):
            momentum.copy_(tensors[f"muon.{index}"])
        state = self._adam.state_dict()
        for key, value in tensors.items():
            if key.startswith("adam."):
                _, number, name = key.split(".")
                state["state"].setdefault(int(number), {})[name] = value
        self._adam.load_state_dict(state)
        self._adam.param_groups[0]["lr"] = self._rate  # Loading has put a copy there.
