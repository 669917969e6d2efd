"""The memory module learns a row of random digits by heart (the paper's section V-C4)."""

import numpy as np
import torch
from torch import Tensor, nn

from gem_learning.claims.lab import Lab
from gem_learning.claims.table import Row, Score, Table
from gem_learning.optimiser import Optimiser
from gem_learning.parallel import run_all
from gem_learning.training_state import rate_share
from gem_policy.config import NetworkConfig
from gem_policy.layers import mlp
from gem_policy.memory import Memory

LENGTHS = (10, 100, 1000)
START = 10  # Stands before the first digit.
LANES, UNROLLED, LEARNING_RATE = 32, 8, 3e-3
STEPS_A_MINUTE = 100  # Of the budget.


class Reciter(nn.Module):
    """Is given one digit a step, so all that tells it its place is in the memory."""

    def __init__(self) -> None:
        super().__init__()
        config = NetworkConfig()
        self.shape = config.memory_tokens, config.width
        self.digits, self.memory = nn.Embedding(START + 1, config.width), Memory(config)
        self.next = mlp(config.memory_tokens * config.width, 2 * config.width, START)

    def forward(self, digits: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        memory = self.memory(memory * (digits != START)[:, None, None], self.digits(digits)[:, None])
        return self.next(memory.flatten(1)), memory


def recite(job: tuple[int, int, int]) -> int:
    """Train on (length, steps, seed). Gives how many digits it then says unaided before a mistake."""
    length, steps, seed = job
    torch.manual_seed(seed)
    digits, reciter, rate = torch.randint(START, (length,)), Reciter(), torch.zeros(())
    given, optimiser = torch.cat([torch.tensor([START]), digits[:-1]]), Optimiser(reciter, rate)
    places, memory = torch.arange(LANES) * length // LANES, torch.zeros(LANES, *reciter.shape)
    for step in range(steps):
        rate.fill_(LEARNING_RATE * rate_share(step, steps))
        losses, memory = [], memory.detach()
        for _ in range(UNROLLED):
            logits, memory = reciter(given[places], memory)
            losses.append(nn.functional.cross_entropy(logits, digits[places]))
            places = (places + 1) % length
        reciter.zero_grad()
        torch.autograd.backward(losses)
        optimiser.step()

    said, memory = given[:1], memory[:1]
    with torch.no_grad():
        for place in range(length):
            logits, memory = reciter(said, memory)
            if (said := logits.argmax(1)) != digits[place]:
                return place
    return length


def run(lab: Lab) -> Table:
    """One row of digits for each length."""
    steps = int(np.ceil(STEPS_A_MINUTE * lab.budget.minutes))
    lab.used["reciter"] = {"steps": steps}
    counts = run_all(recite, [(length, steps, lab.budget.seed) for length in LENGTHS], lab.workers)
    rows = [
        Row(f"{length} digits", [Score(count / length, length, paper=1.0 if length == 1000 else None)])
        for length, count in zip(LENGTHS, counts, strict=True)
    ]
    return Table("Digit recital", ["Recited before a mistake"], rows)
