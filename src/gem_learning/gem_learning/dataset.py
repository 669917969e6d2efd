"""Demonstrations on disk: a folder of shards, each a safetensors file of whole episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch

from gem_core.errors import DatasetError
from gem_core.tensor_file import read_header, write_atomically
from gem_core.values import SKILLS, Array, Status

FORMAT, VERSION = "gem-dataset", 1
POINT_UNIT = 1e-4  # Points are stored as 16-bit multiples of this.
MAX_POINTS = 2048  # A larger cloud is thinned evenly to this.
CLOUD_COLUMNS = ("points", "colors", "is_object")
SAMPLE_COLUMNS = ("first", "skills", "facts", "actions", "statuses")


@dataclass(frozen=True)
class Sample:
    """A thinned cloud, what the network was told with it, and the labels. `first` clears the memory."""

    first: bool
    points: Array  # (N, 3)
    colors: Array  # (N, 4)
    is_object: Array  # (N,)
    skill: str
    facts: Array  # From `gem_policy.state.describe`.
    actions: Array  # (steps, 7): tool poses in the belt frame, and openings.
    status: Status


def write_shard(path: Path, samples: Sequence[Sample], recipe: str) -> None:
    """Store samples in order. `recipe` says how they were made."""
    kept = [np.linspace(0, len(s.points) - 1, min(len(s.points), MAX_POINTS)).astype(int) for s in samples]
    columns = {
        name: np.concatenate(
            [getattr(sample, name)[rows] for sample, rows in zip(samples, kept, strict=True)]
        )
        for name in CLOUD_COLUMNS
    }
    columns |= {
        "points": np.round(columns["points"] / POINT_UNIT).astype(np.int16),
        "bounds": np.cumsum([0, *map(len, kept)]),
        "first": np.array([s.first for s in samples]),
        "skills": np.array([SKILLS.index(s.skill) for s in samples]),
        "facts": np.array([s.facts for s in samples]),
        "actions": np.array([s.actions for s in samples], np.float32),
        "statuses": np.array([s.status for s in samples]),
    }
    metadata = {"format": FORMAT, "version": str(VERSION), "recipe": recipe}
    write_atomically(path, safetensors.numpy.save(columns, metadata))


def read_recipe(path: Path) -> str:
    """How a shard was made."""
    return read_header(path, FORMAT, VERSION, DatasetError).get("recipe", "")


class Dataset:
    """The samples of one or more folders, in order. Clouds are mapped, not read into memory."""

    def __init__(self, folders: Sequence[Path]) -> None:
        shards: list[dict[str, Array]] = []
        for folder in folders:
            paths = sorted(folder.glob("*.safetensors"))
            if not paths:
                raise DatasetError(f"dataset {folder}: no shards here; make some with `gem generate`")
            for path in paths:
                read_recipe(path)
                shards.append({key: t.numpy() for key, t in safetensors.torch.load_file(path).items()})
        self._columns = {name: np.concatenate([shard[name] for shard in shards]) for name in SAMPLE_COLUMNS}
        self._clouds = [[shard[name] for name in CLOUD_COLUMNS] for shard in shards]
        self._spans = np.concatenate(
            [
                np.column_stack(np.broadcast_arrays(number, shard["bounds"][:-1], shard["bounds"][1:]))
                for number, shard in enumerate(shards)
            ]
        )

    @property
    def skills(self) -> tuple[str, ...]:
        """The skills that are demonstrated."""
        return tuple(SKILLS[index] for index in np.unique(self._columns["skills"]))

    def __len__(self) -> int:
        return len(self._spans)

    def take(self, indices: Array) -> dict[str, Array]:
        """These samples' columns, as stored. Each cloud has `sizes` points, and is padded to MAX_POINTS."""
        spans = self._spans[indices]
        padded = [np.empty((len(spans), MAX_POINTS, *part.shape[1:]), part.dtype) for part in self._clouds[0]]
        for row, (shard, start, end) in enumerate(spans.tolist()):
            for into, part in zip(padded, self._clouds[shard], strict=True):
                into[row, : end - start] = part[start:end]
        columns = {name: column[indices] for name, column in self._columns.items()}
        return columns | dict(zip(CLOUD_COLUMNS, padded, strict=True)) | {"sizes": spans[:, 2] - spans[:, 1]}
