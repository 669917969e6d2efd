"""Labelled plans of trays, from many poses of the arm, for training the sorter."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy

from gem_core.cell import Cell
from gem_core.errors import DatasetError
from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.tensor_file import read_header, write_atomically
from gem_core.values import Array
from gem_learning.parallel import run_all
from gem_learning.staging import stage_tray
from gem_learning.variation import vary_cell
from gem_perception.stage import Perception
from gem_policy.sorter import CELL, COLOR, plan
from gem_sim import trays
from gem_sim.cameras import Cameras
from gem_sim.scenario import Split
from gem_sim.world import World, standing_at

FORMAT, VERSION = "gem-surveys", 2
SHARD, LOOKS = 50, 4  # Trays in a file, and plans of each.
LENGTH, WIDTH = 104, 80  # Cells.
CLOSE = 0.8  # The share of trays that are full of what looks most like a spoon.


def _tool_pose(rng: np.random.Generator, world: World, kinematics: Kinematics) -> Array:
    """Far from the tray, over it, or low over something on it."""
    cell, kind = world.cell, rng.choice(3, p=(0.25, 0.35, 0.4))
    x, y = world.pose(world.bodies[rng.integers(1, len(world.bodies))].name)[:2, 3]
    places = (
        cell.ready if rng.random() < 0.5 else rng.uniform(cell.bin, (0.6, 0, 0.3)),
        (x + rng.normal(0, 0.1), y + rng.normal(0, 0.08), rng.uniform(0.1, 0.27)),
        (x + rng.normal(0, 0.02), y + rng.normal(0, 0.02), rng.uniform(0.04, 0.13)),
    )
    pose = kinematics.neutral_pose(Reach(cell).clamp(np.array(places[kind])))
    pose[5] += rng.uniform(-1, 1) * (0.5, 1.7, 1.7)[kind]
    return pose


def survey(cell: Cell, seed: int) -> Iterator[Array]:
    """Plans (LENGTH, WIDTH, LAYERS + 1) of one tray, along the belt. The last layer marks the spoons."""
    rng = np.random.default_rng([Split.TRAIN, seed, 1])
    cell = vary_cell(cell, rng) if rng.random() < 0.4 else cell
    menu = trays.CLOSE_CALLS if rng.random() < CLOSE else trays.BENCHMARK
    world, kinematics, view = stage_tray(cell, "seen", rng, menu), Kinematics(cell), cell.view
    cameras, perception = Cameras(world), Perception(cell)
    for _ in range(LOOKS):
        x = rng.uniform(view.lower[0] - 0.05, view.upper[0] - 0.1)
        world.slide(x - world.pose(world.bodies[0].name)[0, 3])
        world.put_arm(standing_at(cell, _tool_pose(rng, world, kinematics)))
        frames, joints = cameras.capture(), [world.joints()] * len(cell.cameras)
        image, labels = (plan(perception.fuse(each, joints), view) for each in (frames, cameras.labels()))
        both = np.dstack([image, labels[..., COLOR] > 110])
        middle = (x - view.lower[0]) / CELL + rng.uniform(-10, 10), -view.lower[1] / CELL + rng.uniform(-6, 6)
        row, column = np.clip(np.array(middle) - (LENGTH / 2, WIDTH / 2), 0, None).astype(int)
        yield np.pad(both, ((0, LENGTH), (0, WIDTH), (0, 0)))[row : row + LENGTH, column : column + WIDTH]


def _make_shard(folder: Path, cell: Cell, number: int) -> int:
    plans = [each for seed in range(number * SHARD, (number + 1) * SHARD) for each in survey(cell, seed)]
    content = safetensors.numpy.save({"plans": np.array(plans)}, {"format": FORMAT, "version": str(VERSION)})
    write_atomically(folder / f"{number:06d}.safetensors", content)
    return SHARD


def generate(folder: Path, cell: Cell, count: int, workers: int | None) -> Iterator[int]:
    """Fill `folder` with the plans of this many trays. Yields how many more are done, those found first."""
    numbers = range(-(-count // SHARD))
    missing = [number for number in numbers if not (folder / f"{number:06d}.safetensors").exists()]
    yield SHARD * (len(numbers) - len(missing))
    yield from run_all(partial(_make_shard, folder, cell), missing, workers)


def read(folder: Path) -> Array:
    """Every plan in a folder."""
    paths = sorted(folder.glob("*.safetensors"))
    for path in paths:
        read_header(path, FORMAT, VERSION, DatasetError)
    return np.concatenate([safetensors.numpy.load_file(path)["plans"] for path in paths])
