"""Demonstrations in parallel. Finished shards are kept, so a stopped run goes on where it was."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

from gem_core.cell import Cell
from gem_core.errors import DatasetError
from gem_core.values import check_skill
from gem_learning.dataset import read_recipe, write_shard
from gem_learning.demonstrate import Demonstration
from gem_learning.parallel import run_all
from gem_policy import checkpoint
from gem_policy.network import Network
from gem_sim.supply import prepare

SHARD = 20


def _path(folder: Path, seeds: range) -> Path:
    return folder / f"{seeds.start:09d}-{seeds.stop - 1:09d}.safetensors"


@lru_cache(1)
def _student(path: Path, recipe: str) -> Network:
    """Kept from shard to shard, so that it is compiled once. The recipe has the file's hash."""
    return checkpoint.load(path)


def _make_shard(
    folder: Path,
    cell: Cell,
    skills: Sequence[str],
    objects: str,
    student: Path | None,
    images: bool,
    recipe: str,
    seeds: range,
) -> int:
    network = _student(student, recipe) if student else None
    samples = [
        sample
        for seed in seeds
        for sample in Demonstration(cell, skills[seed % len(skills)], seed, network, objects, images).run()
    ]
    write_shard(_path(folder, seeds), samples, recipe)
    return len(seeds)


def generate(
    folder: Path,
    cell: Cell,
    skills: Sequence[str],
    seeds: range,
    student: Path | None = None,
    workers: int | None = None,
    objects: str = "seen",
    images: bool = False,
) -> Iterator[int]:
    """Fill `folder` with one demonstration a seed, of each skill in turn.

    Yields how many more are done, those found first.
    """
    if objects == "unseen":
        raise DatasetError("the unseen objects are for evaluation only")
    for skill in skills:
        check_skill(skill)
    prepare(objects)
    if student:
        checkpoint.load(student)
    made_from = cell.model_dump_json(exclude={"arm": {"urdf"}}).encode() + (
        student.read_bytes() if student else b""
    )
    recipe = (
        f"{' '.join(skills)}, {objects} objects, {hashlib.sha256(made_from).hexdigest()}"
        + ", images" * images
    )
    wanted = {_path(folder, seeds[i : i + SHARD]): seeds[i : i + SHARD] for i in range(0, len(seeds), SHARD)}
    for path in folder.glob("*.safetensors"):
        if read_recipe(path) != recipe:
            raise DatasetError(
                f"dataset {folder}: it differs in objects, images, skill, cell or student; use a new folder"
            )
        first, last = map(int, path.stem.split("-"))
        if path not in wanted and first < seeds.stop and last >= seeds.start:
            raise DatasetError(f"dataset {path} holds some of these seeds; go on from --seed {last + 1}")
    missing = [shard for path, shard in wanted.items() if not path.exists()]
    yield len(seeds) - sum(map(len, missing))
    yield from run_all(
        partial(_make_shard, folder, cell, skills, objects, student, images, recipe), missing, workers
    )
