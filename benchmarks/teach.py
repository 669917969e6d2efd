"""Teach a job in a cell that is not the benchmark's: show it, record, import, fine-tune and compare.

Run it again to go on after a stop. Further arguments go to `gem finetune`.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
import trimesh
import yaml
from mock_cell import GEM, command

from gem_core.arm import DATA

GRIPPER = {"stroke": 0.07, "speed": 0.08, "force": 60, "finger": [0.028, 0.016, 0.046]}
SCENARIO = {"belt_speed": 0.15, "arm_lag": 0.06, "camera_bias": 0.004}
SHAPES = {"shown": range(5), "tried": range(5, 15)}
SHOWN = 10


def paddle(seed: int) -> trimesh.Trimesh:
    """A block that is just too wide for the gripper, with a short handle."""
    length, width, height = np.random.default_rng(seed).uniform((0.069, 0.069, 0.028), (0.074, 0.074, 0.036))
    handle = trimesh.creation.box((0.04, 0.02, height)).apply_translation((length / 2 + 0.015, 0, 0))
    return trimesh.creation.box((length, width, height)) + handle


def describe(folder: Path) -> None:
    """Write the cell, and for each set of shapes a folder and a scenario."""
    cell = yaml.safe_load((DATA / "cells" / "panda.yaml").read_text())
    cell["gripper"] |= GRIPPER
    cell |= {"control": {"arm_lag": SCENARIO["arm_lag"]}, "hardware": None}
    for name, seeds in SHAPES.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(SCENARIO | {"objects": name}))
        for seed in seeds:
            paddle(seed).export(folder / name / f"paddle-{seed}.stl")
    (folder / "cell.yaml").write_text(yaml.safe_dump(cell))


def compare(folder: Path, seed: int) -> None:
    """The new job, and the other skills on the usual objects, on the same 100 seeds before and after."""
    (folder / "usual.yaml").write_text(yaml.safe_dump({"arm_lag": SCENARIO["arm_lag"]}))
    for skill in ("pick", "put", "rotate", "insert"):
        for when, weights in (("before", []), ("after", ["--checkpoint", "tuned.safetensors"])):
            if not (folder / (results := f"teach-{skill}-{when}.json")).exists():
                scenario = "tried.yaml" if skill == "pick" else "usual.yaml"
                words = ["--skill", skill, "--scenario", scenario, "--seed", str(seed), "--json", results]
                subprocess.run(
                    [*GEM, "eval", "--cell", "cell.yaml", *words, *weights], cwd=folder, check=True
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seed", type=int, help="The first of the comparison.")
    given, further = parser.parse_known_args()
    folder, cell = given.folder, ("--cell", "cell.yaml")
    describe(folder)
    while (kept := len(list(folder.glob("bags/episode-*")))) < SHOWN:
        world = {"feed": "episodes", "seed": 100 * kept, "count": SHOWN - kept, "real_time_factor": 0}
        shown = command("teleop", device="script", cell=cell[1], scenario="shown.yaml", bags="bags", **world)
        subprocess.run(shown, cwd=folder, check=True)
    for words in (
        ("import-bag", "bags", "--output", "taught"),
        ("finetune", "taught", "--output", "tuned.safetensors", "--episodes", "0", *further),
    ):
        subprocess.run([*GEM, *words, *cell], cwd=folder, check=True)
    compare(folder, given.seed)


if __name__ == "__main__":
    main()
