"""The `paper` preset's encoder: Point Transformer V3 (Wu et al., 2024), in the shape of Sonata."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gem_policy import sonata, views
from gem_policy.config import NetworkConfig, Stage
from gem_policy.encoder import MaskingEncoder
from gem_policy.lattice import SIDE, Lattice
from gem_policy.sparse_convolution import SparseConvolution

VOXEL = 0.005
HEAD_WIDTH = 16
STEM = 9  # Position, colour and normal, as Sonata takes them.
SONATA_VOXEL = 0.02
TOKENS = 128  # More than a view has coarse voxels. They are repeated to fill this.


class VoxelBlock(nn.Module):
    """A convolution for the position encoding, attention within patches along a curve, and an MLP."""

    def __init__(self, width: int, patch: int, curve: int) -> None:
        super().__init__()
        self._patch, self._curve = patch, curve
        self.convolution = SparseConvolution(width)
        self.place = nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, tokens: Tensor, lattice: Lattice) -> Tensor:
        tokens = tokens + self.place(self.convolution(tokens, lattice))
        cells, real, back = lattice.patches(self._curve, self._patch)
        parts = self.project(tokens)[cells].unflatten(-1, (3, -1, HEAD_WIDTH))
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
        tokens = tokens + self.out(attended.transpose(1, 2).flatten(2).flatten(0, 1)[back])
        return tokens + self.mlp(tokens)


class VoxelStage(nn.Module):
    """Pools cubes of `pool` voxels a side, then runs its blocks, each along the next of four curves."""

    def __init__(self, inputs: int, stage: Stage) -> None:
        super().__init__()
        self._pool = stage.pool
        self.merge, self.norm = nn.Linear(inputs, stage.width), nn.LayerNorm(stage.width)
        self.blocks = nn.ModuleList(VoxelBlock(stage.width, stage.patch, at % 4) for at in range(stage.depth))

    def forward(self, tokens: Tensor, lattice: Lattice, more: Tensor | float = 0.0) -> tuple[Tensor, Lattice]:
        lattice = lattice.coarser(self._pool)
        tokens = functional.gelu(self.norm(lattice.pool(self.merge(tokens) + more, "amax")))
        for block in self.blocks:
            tokens = block(tokens, lattice)
        return tokens, lattice


class VoxelEncoder(MaskingEncoder):
    """Takes and gives what `Encoder` does."""

    def __init__(self, config: NetworkConfig) -> None:
        widths = [stage.width for stage in config.stages]
        super().__init__(widths[0], config.width)
        self._cells = config.preprocessing.crop_scale / VOXEL  # To a view's unit.
        self.stages = nn.ModuleList(map(VoxelStage, [STEM, *widths], config.stages))
        self.more = nn.Linear(views.FEATURES, widths[0], bias=False)
        self.place = nn.Linear(3, config.width, bias=False)

    def take_pretrained(self, source: str) -> None:
        """Take the stages from Sonata. The features that it has not seen begin with no say."""
        sonata.load_into(self.stages, source)
        nn.init.zeros_(self.more.weight)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        batch, size, _ = features.shape
        places = features[..., :3] * self._cells
        cells = (places - places.amin(1, keepdim=True)).long().clamp(max=SIDE - 1)
        clouds = torch.arange(batch, device=features.device)[:, None, None].expand(-1, size, 1)
        lattice = Lattice(torch.cat([clouds, cells], -1).flatten(0, 1))
        # A voxel here stands for one of Sonata's, whose weights thus see the scene four times as large.
        known = SONATA_VOXEL * places, features[..., views.COLOR], views.normals(features)
        tokens, rest = lattice.pool(torch.cat([*known, features], -1).flatten(0, 1), "mean").tensor_split(
            [STEM], 1
        )

        owners, (first, *others) = lattice.members, self.stages
        tokens, lattice = first(tokens, lattice, self.more(rest))
        owners, positions = lattice.members[owners], lattice.pool(rest[:, :3], "mean")
        fine = self.mask_fine(tokens)[owners]
        for stage in others:
            tokens, lattice = stage(tokens, lattice)
            owners, positions = lattice.members[owners], lattice.pool(positions, "mean")
        tokens = self.norm(tokens.float()) + self.place(positions)
        taken = lattice.starts[:, None] + torch.arange(TOKENS, device=tokens.device) % lattice.counts[:, None]
        return tokens[taken], self.mask(fine + self.mask_coarse(tokens)[owners]).view(batch, size)
