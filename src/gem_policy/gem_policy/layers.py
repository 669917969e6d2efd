"""Pre-norm transformer layers."""

import torch
from torch import Tensor, nn


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """Two linear layers."""
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def learned_tokens(count: int, width: int, spread: float = 0.5) -> nn.Parameter:
    """They begin uniform: a normal draw on the meta device would take seconds to load torch's compiler."""
    bound = spread * 3**0.5
    return nn.Parameter(torch.empty(count, width).uniform_(-bound, bound))


def skill_table(skills: tuple[str, ...], width: int) -> nn.Embedding:
    """A learned row for each skill."""
    return nn.Embedding.from_pretrained(learned_tokens(len(skills), width, 1.0), freeze=False)


class Attention(nn.Module):
    """Multi-head attention of (B, Q, C) queries over (B, K, C) context."""

    def __init__(self, width: int, head_width: int) -> None:
        super().__init__()
        self.head_width = head_width
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.out = nn.Linear(width, width)

    def forward(self, queries: Tensor, context: Tensor) -> Tensor:
        query = self.query(queries).unflatten(-1, (-1, self.head_width)).transpose(1, 2)
        key, value = self.key_value(context).unflatten(-1, (2, -1, self.head_width)).permute(2, 0, 3, 1, 4)
        # On a CPU, and for this few tokens, plain products beat the fused attention kernel.
        weights = torch.softmax(query @ key.transpose(-1, -2) * self.head_width**-0.5, dim=-1)
        attended: Tensor = self.out((weights @ value).transpose(1, 2).flatten(2))
        return attended


class Block(nn.Module):
    """Tokens attend to each other and, in a decoder, to a context in the same softmax."""

    def __init__(self, width: int, head_width: int) -> None:
        super().__init__()
        self.before_attention = nn.LayerNorm(width)
        self.attention = Attention(width, head_width)
        self.before_mlp = nn.LayerNorm(width)
        self.mlp = mlp(width, 2 * width, width)

    def forward(self, tokens: Tensor, context: Tensor | None = None) -> Tensor:
        normed = self.before_attention(tokens)
        tokens = tokens + self.attention(
            normed, normed if context is None else torch.cat([normed, context], 1)
        )
        result: Tensor = tokens + self.mlp(self.before_mlp(tokens))
        return result
