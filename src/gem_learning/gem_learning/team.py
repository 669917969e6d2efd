"""The processes that torchrun starts, which each train on a share of every batch."""

import os
from collections.abc import Sequence

import torch
from torch import Tensor, distributed

from gem_core.errors import UnknownChoiceError


def choose_device(wanted: str | None) -> str:
    """By default CUDA, where there is such a device."""
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    if wanted and wanted not in devices:
        raise UnknownChoiceError("device on this machine", wanted, devices)
    return wanted or devices[-1]


class Team:
    """Outside torchrun it is a team of one."""

    def __init__(self, device: str) -> None:
        self.rank, self.size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self.device = torch.device(device)
        if self.size > 1:
            if device == "cuda":
                self.device = torch.device(device, int(os.environ["LOCAL_RANK"]))
            distributed.init_process_group("nccl" if device == "cuda" else "gloo")

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its mean over the team."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, part in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
                tensor.copy_(part.view_as(tensor) / self.size)

    def join(self, share: Tensor) -> Tensor:
        """Every member's share, in order of rank."""
        if self.size == 1:
            return share
        shares = [torch.empty_like(share) for _ in range(self.size)]
        distributed.all_gather(shares, share)
        return torch.cat(shares)
