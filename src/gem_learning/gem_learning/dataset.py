"""Demonstrations on disk: a folder of shards, each a safetensors file of whole episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    images: Array | None = None  # From `gem_policy.pictures.shrink`.

    def thinned(self) -> "Sample":
        """With no more points than are stored."""
        if len(self.points) <= MAX_POINTS:
            return self
        rows = np.linspace(0, len(self.points) - 1, MAX_POINTS).astype(int)
        return replace(self, **{name: getattr(self, name)[rows] for name in CLOUD_COLUMNS})


def write_shard(path: Path, samples: Sequence[Sample], recipe: str) -> None:
    """Store samples in order. `recipe` says how they were made."""
    samples = [sample.thinned() for sample in samples]
    columns = {
        "points": np.concatenate([np.round(s.points / POINT_UNIT).astype(np.int16) for s in samples]),
        "colors": np.concatenate([s.colors for s in samples]),
        "is_object": np.concatenate([s.is_object for s in samples]),
        "bounds": np.cumsum([0, *(len(s.points) for s in samples)]),
        "first": np.array([s.first for s in samples]),
        "skills": np.array([SKILLS.index(s.skill) for s in samples]),
        "facts": np.array([s.facts for s in samples]),
        "actions": np.array([s.actions for s in samples], np.float32),
        "statuses": np.array([s.status for s in samples]),
    }
    if samples[0].images is not None:
        columns["images"] = np.array([s.images for s in samples])
    metadata = {"format": FORMAT, "version": str(VERSION), "recipe": recipe}
    write_atomically(path, safetensors.numpy.save(columns, metadata))


def read_recipe(path: Path) -> str:
    """How a shard was made."""
    return read_header(path, FORMAT, VERSION, DatasetError).get("recipe", "")


class Dataset:
    """The samples of one or more folders, in order. Shards are mapped, and read only as samples are taken."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._paths: list[Path] = []
        for folder in folders:
            if not (paths := sorted(folder.glob("*.safetensors"))):
                raise DatasetError(f"dataset {folder}: no shards here; make some with `gem generate`")
            self._paths += paths
        self._shards: list[dict[str, Array]] = []
        for path in self._paths:
            read_recipe(path)
            self._shards.append({key: t.numpy() for key, t in safetensors.torch.load_file(path).items()})
        self._starts = np.cumsum([0, *(len(shard["first"]) for shard in self._shards)])
        indices = {index for shard in self._shards for index in np.unique(shard["skills"])}
        self.skills = tuple(SKILLS[index] for index in sorted(indices))

    def __len__(self) -> int:
        return int(self._starts[-1])

    def take(self, indices: Array, images: bool = False) -> dict[str, Array]:
        """These samples' columns, as stored, with their clouds or else their `images`.

        Each cloud has `sizes` points, and is padded to MAX_POINTS.
        """
        numbers = np.searchsorted(self._starts, indices, "right") - 1
        if images and (bare := [self._paths[at] for at in numbers if "images" not in self._shards[at]]):
            raise DatasetError(
                f"dataset {bare[0].parent} has no images; make one with `gem generate --images`"
            )
        places = [
            (self._shards[at], row) for at, row in zip(numbers, indices - self._starts[numbers], strict=True)
        ]
        names = SAMPLE_COLUMNS + ("images",) * images
        columns = {name: np.array([shard[name][row] for shard, row in places]) for name in names}
        if images:
            return columns
        spans = np.array([shard["bounds"][row : row + 2] for shard, row in places])
        for name in CLOUD_COLUMNS:
            kind = self._shards[0][name]
            padded = columns[name] = np.zeros((len(places), MAX_POINTS, *kind.shape[1:]), kind.dtype)
            for into, (shard, _), (start, end) in zip(padded, places, spans.tolist(), strict=True):
                into[: end - start] = shard[name][start:end]
        return columns | {"sizes": spans[:, 1] - spans[:, 0]}
