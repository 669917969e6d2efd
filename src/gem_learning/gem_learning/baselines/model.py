"""DP3, Diffusion Policy, ACT and ConvMLP, in the form that GEM's trainer and actor take.

They are told all that GEM's network is: the skill, the tool's state, the anchor and Rotate's yaw error.
None has a status of its own, so each gets a small head for one.
"""

import torch
from torch import Tensor, nn

from gem_core.values import Status
from gem_learning.baselines.act import ChunkingTransformer
from gem_learning.baselines.config import BaselineConfig
from gem_learning.baselines.eyes import Keypoints, PointNet, ResNets
from gem_learning.baselines.unet import UNet
from gem_policy.heads import Diffusion, Direct
from gem_policy.layers import mlp, skill_table
from gem_policy.model import Model
from gem_policy.state import ACTION, STATE

SKILL = 8
SQUEEZED = 16  # Channels for each place of a map that is flattened.


class Baseline(Model):
    """A context is one row of features. The memory holds the contexts that the head is given."""

    config: BaselineConfig
    encoder: PointNet | ResNets

    def __init__(self, config: BaselineConfig, encoder: PointNet | ResNets, width: int, history: int) -> None:
        super().__init__()
        self.config, self.encoder = config, encoder
        self.skills = skill_table(config.skills, SKILL)
        state = width if config.baseline == "act" else config.features
        self.state = mlp(STATE + SKILL, 2 * state, state)
        self.project = (
            nn.Identity()
            if history > 1
            else nn.Sequential(nn.LayerNorm(encoder.width), nn.Linear(encoder.width, width))
        )
        self._shape = history, state + encoder.count * width
        self.given = history * self._shape[1]
        self.status = mlp(self.given, 64, len(Status))

    def blank_memory(self, batch: int) -> Tensor:
        return self.skills.weight.new_zeros(batch, *self._shape)

    def context(self, tokens: Tensor, state: Tensor, skill: Tensor) -> Tensor:
        told = self.state(torch.cat([state, self.skills(skill)], -1))
        return torch.cat([told, self.project(tokens).flatten(1)], -1)[:, None]

    def remember(self, memory: Tensor, context: Tensor) -> Tensor:
        return torch.cat([memory[:, 1:], context], 1)

    def decode(self, context: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        given = memory.flatten(1)
        shaped = given.unflatten(1, (-1, self.config.width)) if self.config.baseline == "act" else given
        return shaped, self.status(given)


def build(config: BaselineConfig) -> Baseline:
    """A baseline with fresh weights. The two diffusion policies see the last two observations."""
    if config.baseline in ("dp3", "dp"):
        eyes = (
            PointNet(config.features)
            if config.sight == "positions"
            else Keypoints(config.resnet, config.cameras)
        )
        model = Baseline(config, eyes, eyes.width, 2)
        model.actions = Diffusion(UNet(config.unet, model.given), config.power)
    elif config.baseline == "act":
        model = Baseline(config, ResNets(config.resnet, config.cameras), config.width, 1)
        model.actions = ChunkingTransformer(
            config.width, config.layers, model.encoder.count + 1, config.chunk
        )
    else:
        model, hidden = (
            Baseline(config, ResNets(config.resnet, config.cameras), SQUEEZED, 1),
            4 * config.width,
        )
        layers = nn.Linear(model.given, hidden), nn.ReLU(), mlp(hidden, hidden, config.chunk * ACTION)
        model.actions = Direct(nn.Sequential(*layers, nn.Unflatten(1, (config.chunk, ACTION))))
    return model
