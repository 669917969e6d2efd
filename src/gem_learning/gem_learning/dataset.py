"""Demonstrations on disk: a folder of shards, each a safetensors file of whole episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch

from gem_core.errors import DatasetError
from gem_core.tensor_file import read_header, write_atomically
from gem_core.values import SKILLS, Array, Cloud, Phase, Status, Task

FORMAT, VERSION = "gem-dataset", 1
POINT_UNIT = 1e-4  # Points are stored as 16-bit multiples of this.


@dataclass(frozen=True)
class Sample:
    """A thinned cloud, what the policy was told with it, and the labels. `first` starts an episode."""

    first: bool
    cloud: Cloud
    anchor: Array
    task: Task
    is_object: Array  # (N,)
    poses: Array  # (steps, 6), in the belt frame
    openings: Array  # (steps,)
    status: Status


def write_shard(path: Path, samples: Sequence[Sample], recipe: str) -> None:
    """Store samples in order. `recipe` says how they were made."""
    columns = {
        "points": np.round(np.concatenate([s.cloud.points for s in samples]) / POINT_UNIT).astype(np.int16),
        "colors": np.concatenate([s.cloud.colors for s in samples]),
        "is_object": np.concatenate([s.is_object for s in samples]),
        "bounds": np.cumsum([0, *(len(s.is_object) for s in samples)]),
        "tool": np.array([[*s.cloud.tool_pose, s.cloud.opening, s.task.commanded_opening] for s in samples]),
        "anchor": np.array([s.anchor for s in samples]),
        "flags": np.array(
            [
                [s.first, SKILLS.index(s.task.skill), s.task.gripping, s.task.holding, s.status]
                for s in samples
            ],
            np.uint8,
        ),
        "actions": np.array([np.column_stack([s.poses, s.openings]) for s in samples], np.float32),
    }
    metadata = {"format": FORMAT, "version": str(VERSION), "recipe": recipe}
    write_atomically(path, safetensors.numpy.save(columns, metadata))


def read_recipe(path: Path) -> str:
    """How a shard was made."""
    return read_header(path, FORMAT, VERSION, DatasetError).get("recipe", "")


class Dataset:
    """The samples of one or more folders, in order. Shards are mapped, not read into memory."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._shards: list[dict[str, Array]] = []
        for folder in folders:
            paths = sorted(folder.glob("*.safetensors"))
            if not paths:
                raise DatasetError(f"dataset {folder}: no shards here; make some with `gem generate`")
            for path in paths:
                read_recipe(path)
                self._shards.append({key: t.numpy() for key, t in safetensors.torch.load_file(path).items()})
        self._starts = np.cumsum([0, *(len(shard["flags"]) for shard in self._shards)])

    @property
    def skills(self) -> tuple[str, ...]:
        """The skills that are demonstrated."""
        return tuple(
            SKILLS[index] for index in np.unique(np.concatenate([s["flags"][:, 1] for s in self._shards]))
        )

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> Sample:
        number = int(np.searchsorted(self._starts, index, "right")) - 1
        shard, row = self._shards[number], index - self._starts[number]
        span = slice(*shard["bounds"][row : row + 2])
        first, skill, gripping, holding, status = shard["flags"][row].tolist()
        tool, actions = shard["tool"][row], shard["actions"][row]
        return Sample(
            bool(first),
            Cloud(
                0.0, shard["points"][span] * np.float32(POINT_UNIT), shard["colors"][span], tool[:6], tool[6]
            ),
            shard["anchor"][row],
            Task(0.0, SKILLS[skill], Phase.INTERACT, 0, 0, tool[7], bool(gripping), bool(holding)),
            shard["is_object"][span],
            actions[:, :6],
            actions[:, 6],
            Status(status),
        )
