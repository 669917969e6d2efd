"""The GEM network (the paper's figure 6)."""

import torch
from torch import Tensor, nn

from gem_core.values import Status
from gem_policy.config import NetworkConfig
from gem_policy.encoder import Encoder
from gem_policy.heads import make_head
from gem_policy.image_encoder import ImageEncoder
from gem_policy.layers import Block, learned_tokens, mlp, skill_table
from gem_policy.memory import Memory
from gem_policy.model import Model
from gem_policy.sorter import Sorter
from gem_policy.state import STATE
from gem_policy.voxel_encoder import VoxelEncoder

ENCODERS = {"tree": Encoder, "voxels": VoxelEncoder, "dinov2": ImageEncoder}


class Network(Model):
    """Every preset and every ablation is this class with another config."""

    config: NetworkConfig

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.encoder = ENCODERS[config.encoder](config)
        self.state = mlp(STATE, width, width)
        self.skills = skill_table(config.skills, width)
        self.summary = nn.Linear(2 * width, width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.memory = Memory(config) if config.memory_tokens else None
        self.queries = learned_tokens(config.chunk + 1, width)  # The last reads the status.
        self.decoders = nn.ModuleList(Block(width, config.head_width) for _ in range(config.decoders))
        self.final = nn.LayerNorm(width)
        self.actions = make_head(config)
        self.status = mlp(width, width // 2, len(Status))
        self.sorter = Sorter(config.sorter).requires_grad_(False) if config.sorter else None  # Trained apart.

    def for_canteen(self, sorter: Sorter) -> "Network":
        """A copy with this sorter, whose one skill is the canteen's. Pick stands in until that is trained."""
        row = self.config.skill_index("canteen" if "canteen" in self.config.skills else "pick")
        copy = Network(
            self.config.model_copy(
                update={"skills": ("canteen",), "sorter": sorter.out.in_channels, "linger": 1.0}
            )
        )
        changes = sorter.state_dict(prefix="sorter.") | {"skills.weight": self.skills.weight[row, None]}
        copy.load_state_dict(self.state_dict() | changes)
        return copy

    def blank_memory(self, batch: int) -> Tensor:
        return self.queries.new_zeros(batch, self.config.memory_tokens, self.config.width)

    def context(self, tokens: Tensor, state: Tensor, skill: Tensor) -> Tensor:
        """Point tokens (B, l_p, c), after one token that sums up the crop, the tool's state and the skill."""
        summary = self.summary(torch.cat([tokens.max(1).values, tokens.mean(1)], -1))
        lead = self.norm(summary + 2 * self.state(state) + 0.3 * self.skills(skill))
        return torch.cat([lead[:, None], tokens], 1)

    def remember(self, memory: Tensor, context: Tensor) -> Tensor:
        return self.memory(memory, context) if self.memory else memory

    def decode(self, context: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.queries + context[:, :1]
        context = torch.cat([context, memory], 1)
        for decoder in self.decoders:
            tokens = decoder(tokens, context)
        tokens = self.final(tokens)
        return tokens[:, :-1], self.status(tokens[:, -1])
