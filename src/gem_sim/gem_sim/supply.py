"""Where items come from: the training families, the held-out ones, or a folder of meshes."""

import itertools
from pathlib import Path

import numpy as np

from gem_core.cell import Cell
from gem_core.errors import ConfigError
from gem_sim import grasps
from gem_sim.containers import HELD_OUT_SECTIONS, SECTIONS, container_for, peg_and_socket
from gem_sim.families import FAMILIES
from gem_sim.held_out import HELD_OUT
from gem_sim.items import Item, random_item

PROCEDURAL = {"seen": FAMILIES, "unseen": HELD_OUT}
TRIES = 200


def prepare(objects: str) -> tuple[Item, ...]:
    """A folder's items, read and decomposed now. The procedural sets need nothing."""
    if objects in PROCEDURAL:
        return ()
    from gem_sim.meshes import load_items  # Its libraries are slow to import.

    return load_items(Path(objects))


def draw_item(rng: np.random.Generator, objects: str, cell: Cell, turn: int) -> tuple[Item, tuple[str, ...]]:
    """An item with a grasp 8 mm narrower than the stroke, and the names of those left out for having none.

    A folder's meshes come round in order, by `turn`, so that each gets the same number of episodes.
    """
    if objects in PROCEDURAL:
        families = PROCEDURAL[objects]
        candidates = (random_item(rng, families) for _ in range(TRIES))
    else:
        items = prepare(objects)
        first = turn % len(items)
        candidates = (items[index] for index in itertools.chain([first], rng.permutation(len(items))))
    left_out: list[str] = []
    for item in candidates:
        if grasps.possible(item.solids, cell):
            return item, tuple(left_out)
        left_out.append(item.name)
    raise ConfigError(f"objects {objects}: none has a grasp 8 mm narrower than the gripper's stroke")


def draw_items(
    rng: np.random.Generator, skill: str, objects: str, cell: Cell, turn: int
) -> tuple[list[Item], tuple[str, ...]]:
    """A skill's item, then its container if it has one, and the names left out as for `draw_item`."""
    if skill == "insert":
        if objects not in PROCEDURAL:
            raise ConfigError("Insert makes its own pegs and sockets; objects must be seen or unseen")
        return list(peg_and_socket(rng, SECTIONS if objects == "seen" else HELD_OUT_SECTIONS)), ()
    item, left_out = draw_item(rng, objects, cell, turn)
    return [item, container_for(item, rng)] if skill == "put" else [item], left_out
