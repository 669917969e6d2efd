"""Two equal blocks, of which the demonstrations take either (the paper's figure 12).

GEM's tracker would choose one block, so here the anchor is held half way between them, on a standing belt.
A run succeeds when a block is lifted clear; the paper goes on to put it in a container.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np

from gem_core.advice import Advice
from gem_core.cell import Cell, load_cell
from gem_core.kinematics import Kinematics
from gem_core.values import Array, Status, Task
from gem_learning.claims.lab import Lab
from gem_learning.claims.table import Row, Score, Table, compare
from gem_learning.dataset import write_shard
from gem_learning.demonstrate import Demonstration
from gem_learning.parallel import run_all
from gem_learning.recipes import make_recipe
from gem_learning.staging import Rig, standing_world
from gem_policy import checkpoint
from gem_sim import solids
from gem_sim.expert import Expert
from gem_sim.items import Item
from gem_sim.pick_expert import PickExpert
from gem_sim.scenario import Placed
from gem_sim.world import World, standing_at

DEMONSTRATIONS = 50
SIDE, APART, SCATTER = 0.035, 0.12, 0.003
BLOCK = Item("block", [solids.box(SIDE, SIDE, SIDE)], 0.05, np.array([(0.8, 0.2, 0.2)] * 2 + [(0, 0, 0)]))
MIDDLE = np.array([0, 0, SIDE])
HEADS = {"gmm": ("Gaussian mixture", 0.87), "direct": ("Direct", 0.0)}


class _Either(Expert):
    """Takes the `chosen` block, or else the nearer."""

    def __init__(self, world: World, chosen: int | None) -> None:
        super().__init__(world)
        self._experts = [PickExpert(world, body) for body in world.bodies]
        self._chosen = None if chosen is None else self._experts[chosen]

    def anchor(self) -> Array:
        return MIDDLE

    def advise(self, tool: Array, opening: float, task: Task, to_turn: float) -> Advice:
        expert = self._chosen or min(self._experts, key=lambda each: math.dist(each.anchor(), tool[:3]))
        return expert.advise(tool, opening, task, to_turn)


class TwoBlocks(Demonstration):
    """With a student, the expert only says when a block has been lifted or missed."""

    calm = True

    def _stage(self, cell: Cell, objects: str, rng: np.random.Generator) -> tuple[Rig, Expert, Array]:
        hover = Kinematics(cell).tracking_pose(MIDDLE)
        places = np.array([(-APART / 2, 0), (APART / 2, 0)]) + rng.normal(0, SCATTER, (2, 2))
        world = standing_world(
            cell, rng, standing_at(cell, hover), [Placed(BLOCK, x, y, 0) for x, y in places]
        )
        return Rig(world), _Either(world, None if self._driven else int(rng.integers(2))), hover


def _lifts(network: Path, seed: int) -> bool:
    return TwoBlocks(load_cell(), "pick", seed, checkpoint.load(network)).run()[-1].status == Status.DONE


def run(lab: Lab) -> Table:
    """Train both heads on the same demonstrations, and try them on other seeds."""
    shard = lab.folder / "two-blocks" / "all.safetensors"
    if not shard.exists():
        count = min(DEMONSTRATIONS, lab.budget.demonstrations)
        runs = (TwoBlocks(load_cell(), "pick", seed).run() for seed in range(count))
        write_shard(shard, [sample for samples in runs for sample in samples], "two blocks")
    recipes = {
        f"two-blocks-{head}": make_recipe("small", [f"head={head}"], data=[shard.parent]) for head in HEADS
    }
    lab.train(recipes)
    first = DEMONSTRATIONS + lab.budget.seed
    seeds = range(first, first + lab.budget.episodes)
    outcomes = [list(run_all(partial(_lifts, lab.network(name)), seeds, lab.workers)) for name in recipes]
    rows = [
        Row(label, [Score.of(each, paper)], "" if each is outcomes[0] else compare(each, outcomes[0]))
        for (label, paper), each in zip(HEADS.values(), outcomes, strict=True)
    ]
    return Table("Two equal blocks (figure 12)", ["A block lifted"], rows)
