"""Fine-tuning: a few taught demonstrations among simulated ones, which keep the other skills alive."""

from collections.abc import Sequence
from pathlib import Path

from gem_core.config_file import build
from gem_learning.dataset import Dataset
from gem_learning.recipes import Recipe

# Pick comes twice, since it is the first half of Put and Insert.
REHEARSED = ("pick", "insert", "rotate", "put", "insert", "rotate", "pick")
TAUGHT_SHARE = 0.3


def rehearsed(skills: Sequence[str]) -> list[str]:
    """The turns in which these skills are simulated."""
    return [skill for skill in REHEARSED if skill in skills]


def mixed(taught: Sequence[Path], rehearsal: Path, start: Path, steps: int, learning_rate: float) -> Recipe:
    """A recipe in which folders are repeated until the taught ones have about their share of the samples."""
    repeats = len(Dataset([rehearsal])) / len(Dataset(taught)) * TAUGHT_SHARE / (1 - TAUGHT_SHARE)
    data = [rehearsal] * max(round(1 / repeats), 1) + list(taught) * max(round(repeats), 1)
    return build(Recipe, data=data, steps=steps, learning_rate=learning_rate, start_from=start, noise="none")
