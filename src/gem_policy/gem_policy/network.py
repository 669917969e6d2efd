"""The GEM network (the paper's figure 6)."""

import torch
from torch import Tensor, nn

from gem_core.values import Status
from gem_policy.config import NetworkConfig
from gem_policy.encoder import Encoder
from gem_policy.layers import Block, mlp
from gem_policy.memory import Memory
from gem_policy.mixture import Mixture, MixtureHead
from gem_policy.sorter import Sorter
from gem_policy.state import STATE


class Network(nn.Module):
    """`encoder` gives tokens and a mask. `context`, `memory` and `decode` turn the tokens to actions."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.encoder = Encoder(config)
        self.state = mlp(STATE, width, width)
        self.skills = nn.Embedding(len(config.skills), width)
        self.summary = nn.Linear(2 * width, width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.memory = Memory(config)
        self.queries = nn.Parameter(0.5 * torch.randn(config.chunk + 1, width))  # The last reads the status.
        self.decoders = nn.ModuleList(Block(width, config.head_width) for _ in range(config.decoders))
        self.final = nn.LayerNorm(width)
        self.actions = MixtureHead(width, config.components)
        self.status = mlp(width, width // 2, len(Status))
        self.sorter = Sorter(config.sorter).requires_grad_(False) if config.sorter else None  # Trained apart.

    def with_skills(self, skills: tuple[str, ...]) -> "Network":
        """A copy that has room for these skills as well."""
        grown = Network(
            self.config.model_copy(update={"skills": tuple(dict.fromkeys(self.config.skills + skills))})
        )
        table = torch.cat([self.skills.weight, grown.skills.weight[len(self.config.skills) :]])
        grown.load_state_dict(self.state_dict() | {"skills.weight": table})
        return grown

    def for_canteen(self, sorter: Sorter) -> "Network":
        """A copy with this sorter, whose one skill is the canteen's. Pick stands in until that is trained."""
        row = self.config.skill_index("canteen" if "canteen" in self.config.skills else "pick")
        copy = Network(
            self.config.model_copy(update={"skills": ("canteen",), "sorter": sorter.out.in_channels})
        )
        changes = sorter.state_dict(prefix="sorter.") | {"skills.weight": self.skills.weight[row, None]}
        copy.load_state_dict(self.state_dict() | changes)
        return copy

    def blank_memory(self, batch: int) -> Tensor:
        """The memory at the start of an attempt."""
        return self.queries.new_zeros(batch, self.config.memory_tokens, self.config.width)

    def context(self, tokens: Tensor, state: Tensor, skill: Tensor) -> Tensor:
        """Point tokens (B, l_p, c), after one token that sums up the crop, the tool's state and the skill."""
        summary = self.summary(torch.cat([tokens.max(1).values, tokens.mean(1)], -1))
        lead = self.norm(summary + 2 * self.state(state) + 0.3 * self.skills(skill))
        return torch.cat([lead[:, None], tokens], 1)

    def decode(self, context: Tensor, memory: Tensor) -> tuple[Mixture, Tensor]:
        """The action mixtures, and status logits (B, 3)."""
        tokens = self.queries + context[:, :1]
        context = torch.cat([context, memory], 1)
        for decoder in self.decoders:
            tokens = decoder(tokens, context)
        tokens = self.final(tokens)
        return self.actions(tokens[:, :-1]), self.status(tokens[:, -1])
