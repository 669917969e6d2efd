"""The `small` preset's four point-transformer stages, and the mask head."""

import torch
from torch import Tensor, nn

from gem_policy.config import NetworkConfig, Stage
from gem_policy.layers import Block, mlp
from gem_policy.views import FEATURES

MASK_WIDTH = 32


class PointStage(nn.Module):
    """Points arrive serialised, so pooling and patch attention are plain reshapes."""

    def __init__(self, inputs: int, stage: Stage, head_width: int) -> None:
        super().__init__()
        self.pool, self.patch = stage.pool, stage.patch
        self.merge = nn.Linear(inputs * (2 if stage.pool > 1 else 1), stage.width)
        self.place = nn.Linear(6, stage.width, bias=False)
        self.blocks = nn.ModuleList(Block(stage.width, head_width) for _ in range(stage.depth))

    def forward(self, tokens: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, C) tokens at (B, N, 3) positions, to N / pool of each."""
        if self.pool > 1:
            groups = tokens.unflatten(1, (-1, self.pool))
            tokens = torch.cat([groups.max(2).values, groups.sum(2) / self.pool], -1)
            positions = positions.unflatten(1, (-1, self.pool)).mean(2)
        patches = positions.reshape(-1, self.patch, 3)
        local = 4 * (patches - patches.mean(1, keepdim=True))
        merged = self.merge(tokens).reshape(len(patches), self.patch, -1) + self.place(
            torch.cat([patches, local], -1)
        )
        for block in self.blocks:
            merged = block(merged)
        return merged.reshape(*positions.shape[:2], -1), positions


class MaskingEncoder(nn.Module):
    """The mask head is an MLP over each point's own token and the coarse token that it went into."""

    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(coarse)
        self.mask_fine = nn.Linear(fine, MASK_WIDTH)
        self.mask_coarse = nn.Linear(coarse, MASK_WIDTH, bias=False)
        self.mask = nn.Sequential(nn.ReLU(), nn.Linear(MASK_WIDTH, 1))


class Encoder(MaskingEncoder):
    """(B, N, FEATURES) points to the paper's F_t (B, l_p, c) and a mask logit for each point (B, N)."""

    def __init__(self, config: NetworkConfig) -> None:
        widths = [stage.width for stage in config.stages]
        super().__init__(widths[0], config.width)
        self.embed = mlp(FEATURES, widths[0], widths[0])
        self.stages = nn.ModuleList(
            PointStage(inputs, stage, config.head_width)
            for inputs, stage in zip([widths[0], *widths], config.stages, strict=False)
        )

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        points = self.embed(features)
        tokens, positions = points, features[..., :3]
        for stage in self.stages:
            tokens, positions = stage(tokens, positions)
        tokens = self.norm(tokens.float())
        fine = self.mask_fine(points).unflatten(1, (tokens.shape[1], -1))
        return tokens, self.mask(fine + self.mask_coarse(tokens)[:, :, None]).flatten(1)
