"""What training and inference need of a network. GEM's and the baselines are all of this form."""

from abc import ABC, abstractmethod
from typing import Self

import torch
from torch import Tensor, nn

from gem_policy.config import ModelConfig
from gem_policy.layers import skill_table


class Head(nn.Module, ABC):
    """From what `Model.decode` gives to a chunk of actions."""

    @abstractmethod
    def loss(self, given: Tensor, actions: Tensor) -> Tensor:
        """The loss (B, steps) of the right (B, steps, ACTION) actions."""

    @abstractmethod
    def propose(self, given: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Log weights (B, steps, K) and actions (B, steps, K, ACTION). `noise` is normal, like one chunk."""


class Model(nn.Module, ABC):
    """The parts run in this order: `encoder`, `context`, `remember`, `decode`, `actions`.

    `encoder` takes what `config.sight` names. It gives tokens (B, n, c), and each point's mask logit or None.
    """

    config: ModelConfig
    encoder: nn.Module
    actions: Head
    skills: nn.Embedding

    def with_skills(self, skills: tuple[str, ...]) -> Self:
        """Make room for these skills as well."""
        if new := tuple(skill for skill in skills if skill not in self.config.skills):
            rows = self.skills.weight, skill_table(new, self.skills.embedding_dim).weight
            self.skills = nn.Embedding.from_pretrained(torch.cat(rows).detach(), freeze=False)
            self.config = self.config.model_copy(update={"skills": self.config.skills + new})
        return self

    @abstractmethod
    def blank_memory(self, batch: int) -> Tensor:
        """The memory at the start of an attempt, which is zero."""

    @abstractmethod
    def context(self, tokens: Tensor, state: Tensor, skill: Tensor) -> Tensor:
        """The tokens, joined with the tool's state (B, STATE) and the skill's index (B,)."""

    @abstractmethod
    def remember(self, memory: Tensor, context: Tensor) -> Tensor:
        """The new memory."""

    @abstractmethod
    def decode(self, context: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """What the head is given, and status logits (B, 3)."""
