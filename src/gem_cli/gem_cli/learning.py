"""`gem generate`, `gem train` and `gem train-sorter`."""

import os
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import torch

from gem_cli.progress import bar, fill
from gem_core.cell import load_cell
from gem_learning import generate as generation
from gem_learning import surveys
from gem_learning.recipes import Recipe
from gem_learning.team import choose_device
from gem_learning.train import Trainer
from gem_learning.train_sorter import SorterTrainer
from gem_learning.training_state import state_path
from gem_policy import checkpoint

SMOOTHING = 0.01


def generate(
    folder: Path,
    skills: Sequence[str],
    seeds: range,
    cell: str,
    objects: str,
    student: Path | None,
    workers: int | None,
    images: bool = False,
) -> None:
    """Fill a folder with demonstrations."""
    fill(
        "generate",
        len(seeds),
        generation.generate(folder, load_cell(cell), skills, seeds, student, workers, objects, images),
    )
    print(f"{len(seeds)} demonstrations in {folder}")


def train(
    recipe: Recipe, output: Path, device: str | None, threads: int | None, bfloat16: bool | None, graph: bool
) -> None:
    """Train to the end of the recipe."""
    device = choose_device(device)
    if threads:
        torch.set_num_threads(threads)
    trainer = Trainer(recipe, output, device, device == "cuda" if bfloat16 is None else bfloat16, graph)
    if trainer.team.rank:  # The first process reports for all.
        deque(trainer.run(), 0)
        return
    _follow(trainer, recipe.steps, output)


def sorter(
    output: Path, start: Path, cell: str, trays: int, steps: int, bfloat16: bool, workers: int | None
) -> None:
    """Survey trays, and train a sorter on them."""
    network, folder = checkpoint.load(start), output.with_suffix(".surveys")
    state_path(output)
    fill("survey", trays, surveys.generate(folder, load_cell(cell), trays, workers))
    torch.set_num_threads(workers or len(os.sched_getaffinity(0)))
    _follow(SorterTrainer(surveys.read(folder), network, steps, output, bfloat16), steps, output)


def _follow(trainer: Trainer | SorterTrainer, steps: int, output: Path) -> None:
    means: dict[str, float] = {}
    with bar("train", steps, trainer.step) as advance:
        for losses in trainer.run():
            means = {
                name: SMOOTHING * loss + (1 - SMOOTHING) * means.get(name, loss)
                for name, loss in losses.items()
            }
            advance(1, "  ".join(f"{name} {mean:.3f}" for name, mean in means.items()))
    print(f"checkpoint: {output}")
