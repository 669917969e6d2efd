"""Picks a minute: the Panda on a close stream of blocks and cans at 0.1 m/s, and a cycle's parts."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import torch
import trimesh

from gem_core.cell import load_cell
from gem_core.values import CONTROL_PERIOD
from gem_learning.pilots import NetworkPilot
from gem_policy import checkpoint
from gem_sim.feed import Stream
from gem_sim.report import wilson
from gem_sim.scenario import Scenario

SHAPES = 12
QUICK = {"speed": 1.4, "acceleration": 7.0}  # In place of the cell file's 0.8 and 4.


def plain(folder: Path, seed: int) -> None:
    """Write blocks and upright cans, 25 to 60 mm across and 30 to 70 mm high."""
    for index, (width, length, height) in enumerate(
        np.random.default_rng(seed).uniform((0.025, 0.04, 0.03), (0.06, 0.09, 0.07), (SHAPES, 3))
    ):
        block, can = (
            trimesh.creation.box((width, length, height)),
            trimesh.creation.cylinder(width / 2, height),
        )
        (can if index % 2 else block).export(folder / f"{'can' if index % 2 else 'block'}-{index}.stl")


def measure(folder: Path, spacing: float, seed: int, count: int) -> dict[str, object]:
    """The rate is of objects that arrive in the bin, from the first to the last."""
    cell = load_cell()
    cell = cell.model_copy(update={"control": cell.control.model_copy(update=QUICK)})
    feed = Stream(cell, Scenario(objects=str(folder), spacing=spacing), "pick", seed, count)
    pilot = NetworkPilot(feed.world, checkpoint.load())
    pilot.control.start("pick")
    phases: list[str] = []
    arrivals: list[int] = []
    while not feed.done:
        pilot.drive()
        feed.world.step()
        feed.update()
        phases.append(pilot.control.task.phase.name.lower())
        arrivals += [len(phases)] * (feed.binned - len(arrivals))
    cycles, ticks = len(arrivals) - 1, Counter(phases[arrivals[0] : arrivals[-1]])
    return {
        "spacing": spacing,
        "seed": seed,
        "objects": count,
        "in_bin": feed.binned,
        "interval": wilson(feed.binned, count),
        "per_minute": round(60 * cycles / (ticks.total() * CONTROL_PERIOD), 2),
        "seconds": {name: round(CONTROL_PERIOD * each / cycles, 3) for name, each in ticks.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--spacing", type=float, default=2.9, help="Seconds between objects.")
    parser.add_argument("--count", type=int, default=200)
    given = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        plain(Path(folder), given.seed)
        print(json.dumps(measure(Path(folder), given.spacing, given.seed, given.count), indent=1))


if __name__ == "__main__":
    main()
