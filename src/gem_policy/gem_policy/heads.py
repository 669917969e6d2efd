"""The action heads that the paper compares with the mixture (its table VI)."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from gem_policy.config import NetworkConfig
from gem_policy.layers import Block, mlp
from gem_policy.mixture import MixtureHead
from gem_policy.model import Head
from gem_policy.state import ACTION

WEIGHT = 3.0  # Beside the mask's and the status's losses, which are weighted for a log likelihood.
DENOISING_STEPS = 10


def only(actions: Tensor) -> tuple[Tensor, Tensor]:
    """One chunk as a proposal with no rival."""
    return torch.zeros_like(actions[..., :1]), actions[:, :, None]


def level_code(levels: Tensor, width: int) -> Tensor:
    """(B,) noise levels from 0 to 1 as (B, width) sines and cosines."""
    phases = levels[:, None] * 10 ** torch.linspace(2, -1, width // 2, device=levels.device)
    return torch.cat([phases.sin(), phases.cos()], -1)


class Direct(Head):
    """Regression with an L1 loss. `regressor` gives (B, steps, ACTION)."""

    def __init__(self, regressor: nn.Module) -> None:
        super().__init__()
        self.regressor = regressor

    def loss(self, given: Tensor, actions: Tensor) -> Tensor:
        return WEIGHT * (self.regressor(given).float() - actions).abs().sum(-1)

    def propose(self, given: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        return only(self.regressor(given))


class Diffusion(Head):
    """A cosine schedule, sampled by DDIM. `denoiser(noisy, levels, given)` predicts the clean chunk."""

    def __init__(self, denoiser: nn.Module, power: int = 2) -> None:
        super().__init__()
        self.denoiser, self._power = denoiser, power

    def loss(self, given: Tensor, actions: Tensor) -> Tensor:
        levels = torch.rand(len(actions), device=actions.device)
        noisy, target = self._corrupt(actions, torch.randn_like(actions), levels[:, None, None])
        return WEIGHT * (self.denoiser(noisy, levels, given).float() - target).abs().pow(self._power).sum(-1)

    def propose(self, given: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        chunk = noise
        for level, following in pairwise(torch.linspace(1, 0, DENOISING_STEPS + 1).tolist()):
            output = self.denoiser(chunk, noise.new_full((len(noise),), level), given)
            chunk = self._step(chunk, output, level, following)
        return only(chunk)

    @staticmethod
    def _corrupt(actions: Tensor, noise: Tensor, levels: Tensor) -> tuple[Tensor, Tensor]:
        angles = levels * math.pi / 2
        return angles.cos() * actions + angles.sin() * noise, actions

    @staticmethod
    def _step(chunk: Tensor, output: Tensor, level: float, following: float) -> Tensor:
        now, then = level * math.pi / 2, following * math.pi / 2
        return math.cos(then) * output + math.sin(then) / math.sin(now) * (chunk - math.cos(now) * output)


class Flow(Diffusion):
    """Flow matching on straight paths. The denoiser predicts the way from the clean chunk to the noise."""

    @staticmethod
    def _corrupt(actions: Tensor, noise: Tensor, levels: Tensor) -> tuple[Tensor, Tensor]:
        return actions.lerp(noise, levels), noise - actions

    @staticmethod
    def _step(chunk: Tensor, output: Tensor, level: float, following: float) -> Tensor:
        return chunk + (following - level) * output


class TokenDenoiser(nn.Module):
    """The steps attend to each other, so that a chunk keeps to one mode."""

    def __init__(self, width: int, head_width: int) -> None:
        super().__init__()
        self.noisy, self.level = nn.Linear(ACTION, width), mlp(width, width, width)
        self.block, self.out = Block(width, head_width), mlp(width, 2 * width, ACTION)

    def forward(self, noisy: Tensor, levels: Tensor, tokens: Tensor) -> Tensor:
        level = self.level(level_code(levels, tokens.shape[-1]))[:, None]
        return self.out(self.block(tokens + self.noisy(noisy) + level))


def make_head(config: NetworkConfig) -> Head:
    """The head that the config names, for (B, steps, c) action tokens."""
    width = config.width
    if config.head == "gmm":
        return MixtureHead(width, config.components)
    if config.head == "direct":
        return Direct(mlp(width, 2 * width, ACTION))
    return (Diffusion if config.head == "diffusion" else Flow)(TokenDenoiser(width, config.head_width))
