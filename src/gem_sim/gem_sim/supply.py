"""Where items come from: the training families, the held-out ones, or a folder of meshes."""

import itertools
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from gem_core.cell import Cell
from gem_core.errors import ConfigError
from gem_sim import grasps
from gem_sim.containers import HELD_OUT_SECTIONS, SECTIONS, container_for, fits, peg_and_socket
from gem_sim.families import FAMILIES
from gem_sim.held_out import HELD_OUT
from gem_sim.hollows import as_container
from gem_sim.items import Item, random_item
from gem_sim.symmetry import ROUND

PROCEDURAL = {"seen": FAMILIES, "unseen": HELD_OUT}
TRIES = 200
NO_GRASP = "no grasp 8 mm narrower than the stroke"


def prepare(objects: str) -> tuple[Item, ...]:
    """A folder's items, read and decomposed now. The procedural sets need nothing."""
    if objects in PROCEDURAL:
        return ()
    from gem_sim.meshes import load_items  # Its libraries are slow to import.

    return load_items(Path(objects))


@cache
def prepare_containers(folder: str) -> tuple[Item, ...]:
    """A folder's meshes, each with its cavity."""
    if not Path(folder).is_dir():
        raise ConfigError(f"containers {folder}: not a folder of meshes")
    return tuple(map(as_container, prepare(str(Path(folder).absolute()))))


def draw_item(
    rng: np.random.Generator,
    objects: str,
    cell: Cell,
    turn: int,
    objection: Callable[[Item], str] = lambda _: "",
) -> tuple[Item, tuple[str, ...]]:
    """An item with a grasp and no `objection`, and those left out before it, each with the reason.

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
        if not (reason := objection(item) if grasps.possible(item.solids, cell) else NO_GRASP):
            return item, tuple(left_out)
        left_out.append(f"{item.name} ({reason})")
    raise ConfigError(f"objects {objects}: none can be used: {', '.join(sorted(set(left_out)))}")


def draw_items(
    rng: np.random.Generator, skill: str, objects: str, containers: str | None, cell: Cell, turn: int
) -> tuple[list[Item], tuple[str, ...]]:
    """A skill's item, then its container if it has one, and those left out as for `draw_item`."""
    if containers and skill != "put":
        raise ConfigError(f"containers are for Put, not for {skill}")
    if skill == "insert":
        if objects not in PROCEDURAL:
            raise ConfigError("Insert makes its own pegs and sockets; objects must be seen or unseen")
        return list(peg_and_socket(rng, SECTIONS if objects == "seen" else HELD_OUT_SECTIONS)), ()
    if containers:

        def fitting(item: Item) -> list[Item]:
            return [each for each in prepare_containers(containers) if fits(item, each)]

        item, left_out = draw_item(
            rng, objects, cell, turn, lambda it: "" if fitting(it) else "fits no container"
        )
        choices = fitting(item)
        return [item, choices[rng.integers(len(choices))]], left_out
    if skill == "rotate":
        item, left_out = draw_item(rng, objects, cell, turn, lambda it: "round" * (it.symmetry.yaws == ROUND))
        return [item], left_out
    item, left_out = draw_item(rng, objects, cell, turn)
    return [item, container_for(item, rng)] if skill == "put" else [item], left_out
