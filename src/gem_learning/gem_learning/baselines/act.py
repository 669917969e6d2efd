"""ACT (Zhao et al., 2023): a transformer that is trained as the decoder of a variational autoencoder."""

import torch
from torch import Tensor, nn

from gem_policy.heads import WEIGHT, only
from gem_policy.layers import Block, learned_tokens
from gem_policy.model import Head
from gem_policy.state import ACTION

STYLE, BETA, HEAD_WIDTH = 32, 10.0, 32


class ChunkingTransformer(Head):
    """Is given (B, `count`, `width`) tokens, of which the first is the state."""

    def __init__(self, width: int, layers: int, count: int, chunk: int) -> None:
        super().__init__()
        self.places, self.queries = learned_tokens(count + 1, width), learned_tokens(chunk, width)
        self.shown, self.shown_places = nn.Linear(ACTION, width), learned_tokens(chunk + 1, width)
        self.posterior, self.encoder, self.decoder = (
            nn.Sequential(*(Block(width, HEAD_WIDTH) for _ in range(layers))) for _ in range(3)
        )
        self.to_style, self.from_style = nn.Linear(width, 2 * STYLE), nn.Linear(STYLE, width)
        self.norm = nn.LayerNorm(width)
        self.out = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, ACTION))

    def forward(self, given: Tensor, style: Tensor) -> Tensor:
        context = self.norm(
            self.encoder(torch.cat([self.from_style(style)[:, None], given], 1) + self.places)
        )
        tokens = self.queries.expand(len(given), -1, -1)
        for block in self.decoder:
            tokens = block(tokens, context)
        return self.out(tokens).float()

    def loss(self, given: Tensor, actions: Tensor) -> Tensor:
        shown = torch.cat([given[:, :1], self.shown(actions)], 1) + self.shown_places
        mean, log_variance = self.to_style(self.posterior(shown)[:, 0]).float().chunk(2, -1)
        style = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(-1, keepdim=True) / 2
        return WEIGHT * ACTION * ((self(given, style) - actions).abs().mean(-1) + BETA * divergence)

    def propose(self, given: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        return only(self(given, given.new_zeros(len(given), STYLE)))
