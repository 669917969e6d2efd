"""The gated recurrent memory (equation 7)."""

import torch
from torch import Tensor, nn

from gem_policy.config import NetworkConfig
from gem_policy.layers import Block, learned_tokens, mlp


class Memory(nn.Module):
    """M_t = sigmoid(G_t) H_t + (1 - sigmoid(G_t)) M_{t-1}."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width = config.width
        # The memory starts at zero, so its slots would stay equal for ever without these.
        self.slots = learned_tokens(config.memory_tokens, width)
        self.reader = Block(width, config.head_width)
        self.gate = mlp(width, width // 4, 1)
        self.hidden = nn.Sequential(mlp(width, width, width), nn.LayerNorm(width))

    def forward(self, previous: Tensor, context: Tensor) -> Tensor:
        """(B, l_m, c) memory and (B, l_p, c) features to the new memory."""
        read = self.reader(previous + self.slots, context)
        gate = torch.sigmoid(self.gate(read))
        updated: Tensor = gate * self.hidden(read) + (1 - gate) * previous
        return updated
