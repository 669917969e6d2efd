"""The temporal U-Net of Diffusion Policy (Chi et al., 2023), with one block a level as in Simple DP3."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gem_policy.heads import level_code
from gem_policy.state import ACTION

KERNEL, GROUPS, LEVEL = 5, 8, 128


def _convolution(before: int, after: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv1d(before, after, KERNEL, padding="same"), nn.GroupNorm(GROUPS, after), nn.Mish()
    )


class _Modulated(nn.Module):
    """Two convolutions. The condition scales and shifts what passes between them (FiLM)."""

    def __init__(self, before: int, after: int, condition: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(before, after), _convolution(after, after)
        self.film = nn.Linear(condition, 2 * after)
        self.skip = nn.Conv1d(before, after, 1) if before != after else nn.Identity()

    def forward(self, steps: Tensor, condition: Tensor) -> Tensor:
        scale, shift = self.film(condition)[..., None].chunk(2, 1)
        return self.second(self.first(steps) * (1 + scale) + shift) + self.skip(steps)


class UNet(nn.Module):
    """A denoiser of (B, steps, ACTION) chunks, given (B, `given`) features."""

    def __init__(self, widths: tuple[int, ...], given: int) -> None:
        super().__init__()
        condition, rising = LEVEL + given, list(pairwise(widths[::-1]))
        self.level = nn.Sequential(nn.Linear(LEVEL, 4 * LEVEL), nn.Mish(), nn.Linear(4 * LEVEL, LEVEL))
        self.down = nn.ModuleList(_Modulated(*pair, condition) for pair in pairwise((ACTION, *widths)))
        self.halve = nn.ModuleList([*(nn.Conv1d(each, each, 3, 2, 1) for each in widths[:-1]), nn.Identity()])
        self.middle = _Modulated(widths[-1], widths[-1], condition)
        self.up = nn.ModuleList(_Modulated(2 * before, after, condition) for before, after in rising)
        self.stretch = nn.ModuleList(nn.ConvTranspose1d(after, after, 4, 2, 1) for _, after in rising)
        self.out = nn.Sequential(_convolution(widths[0], widths[0]), nn.Conv1d(widths[0], ACTION, 1))

    def forward(self, noisy: Tensor, levels: Tensor, given: Tensor) -> Tensor:
        condition = nn.functional.mish(torch.cat([self.level(level_code(levels, LEVEL)), given], -1))
        steps, skips = noisy.transpose(1, 2), []
        for block, halve in zip(self.down, self.halve, strict=True):
            skips.append(block(steps, condition))
            steps = halve(skips[-1])
        steps = self.middle(steps, condition)
        for block, stretch in zip(self.up, self.stretch, strict=True):
            steps = stretch(block(torch.cat([steps, skips.pop()], 1), condition))
        return self.out(steps).transpose(1, 2)
