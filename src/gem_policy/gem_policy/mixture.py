"""The Gaussian mixture over each action (equations 8 and 9)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gem_policy.model import Head
from gem_policy.state import ACTION

MIN_SIGMA = 0.03  # In action units: 0.6 mm sideways, 0.9 degrees of yaw.


class Mixture(NamedTuple):
    """Log weights (B, steps, K); means and sigmas (B, steps, K, ACTION) of diagonal Gaussians."""

    log_weights: Tensor
    means: Tensor
    sigmas: Tensor

    def log_density(self, actions: Tensor) -> Tensor:
        """log p(a_t) of (B, steps, ACTION) actions, as (B, steps)."""
        scaled = (actions[:, :, None] - self.means) / self.sigmas
        each = (-0.5 * scaled**2 - self.sigmas.log()).sum(-1) - ACTION / 2 * math.log(2 * math.pi)
        return torch.logsumexp(self.log_weights + each, dim=-1)


class MixtureHead(Head):
    """Action tokens to mixtures."""

    def __init__(self, width: int, components: int) -> None:
        super().__init__()
        self.components = components
        self.hidden = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU())
        self.out = nn.Linear(2 * width, components * (1 + 2 * ACTION))
        with torch.no_grad():  # Components that start at different yaws find different grasps.
            self.out.bias.view(components, -1)[:, 1 + 5].copy_(
                torch.linspace(-2, 2, components, device="cpu")
            )

    def forward(self, tokens: Tensor) -> Mixture:
        raw = self.out(self.hidden(tokens)).float().unflatten(-1, (self.components, -1))
        logits, means, spreads = raw.split([1, ACTION, ACTION], dim=-1)
        return Mixture(logits[..., 0].log_softmax(-1), means, MIN_SIGMA + nn.functional.softplus(2 * spreads))

    def loss(self, given: Tensor, actions: Tensor) -> Tensor:
        return -self.forward(given).log_density(actions)

    def propose(self, given: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        mixture = self.forward(given)
        return mixture.log_weights, mixture.means
