"""The expert for the canteen: a spoon is taken by its neck, with the fingers clear of what lies beside it."""

import math
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from gem_core.advice import Advice
from gem_core.geometry import apply
from gem_core.values import Array, Task
from gem_sim import grasps
from gem_sim.expert import Expert
from gem_sim.pick_expert import PickExpert
from gem_sim.tableware import long_axis
from gem_sim.world import Body, World

PLACES = np.arange(-0.05, 0.075, 0.008)  # Along the spoon, either way from its centre of mass.
APART = 0.018  # The tracker takes nearer spoons for one object.
NEAR = 0.16
SPARE = 0.003
MOVED = 0.004
COVERED_COST = 1.0


@lru_cache(64)
def _surface(body: Body) -> Array:
    """A tray's floor is left out, so that its rim gets the points."""
    shape = body.item.solids[body.item.name == "tray" :]
    return grasps.sample_surface(shape, np.random.default_rng(0))[0]


def _points(world: World, body: Body) -> Array:
    return apply(world.pose(body.name), _surface(body))


def piles(world: World) -> list[tuple[Body, ...]]:
    """The spoons on the belt, in groups that lie on or near each other."""
    spoons = [each for each in world.bodies if not each.item.clutter and world.pose(each.name)[2, 3] > -0.02]
    outlines = {each: _points(world, each)[::8, :2] for each in spoons}
    found: list[tuple[Body, ...]] = []
    for spoon in spoons:
        tree = KDTree(outlines[spoon])
        near = [pile for pile in found if min(tree.query(outlines[each])[0].min() for each in pile) < APART]
        found = [*(pile for pile in found if pile not in near), (*sum(near, ()), spoon)]
    return found


def pile_anchor(world: World, pile: tuple[Body, ...]) -> Array:
    """The top centroid of several things together."""
    points = np.concatenate([_points(world, each) for each in pile])
    return np.array([*points[:, :2].mean(axis=0), points[:, 2].max()])


class SpoonExpert(PickExpert):
    """Takes one given spoon."""

    _doubt = 1.0  # It slides along until they are on its neck.

    def _stale(self) -> bool:
        """Whether it has been pushed about on its tray."""
        return bool(np.abs(self._on_tray() - self._lay).max() > MOVED)

    def _on_tray(self) -> Array:
        return apply(np.linalg.inv(self._world.pose(self._tray.name)), self._world.vertices(self._body)[::20])

    def _clear(self) -> float:
        return max(super()._clear(), self._beside + self._world.cell.gripper.tip + 0.008)

    def _search(self, centre: Array) -> Array:
        world, gripper = self._world, self._world.cell.gripper
        trays = [each for each in world.bodies if each.item.name == "tray"]
        self._tray = min(trays, key=lambda each: math.dist(world.pose(each.name)[:3, 3], centre))
        self._lay, own = self._on_tray(), _points(world, self._body)
        others = np.concatenate([_points(world, each) for each in world.bodies if each is not self._body])
        others = others[np.linalg.norm(others[:, :2] - centre[:2], axis=1) < NEAR]
        self._beside = others[np.linalg.norm(others[:, :2] - centre[:2], axis=1) < 0.08, 2].max(initial=0)
        distances, under = KDTree(own[:, :2]).query(others[:, :2], distance_upper_bound=SPARE)
        over = np.isfinite(distances)
        covered = over.any() and others[over, 2].mean() > own[under[over], 2].mean()

        (x, y), floor, found = long_axis(own), world.cell.workspace.lower[2], []
        axes = np.array([(x, -y, 0), (y, x, 0), (0, 0, 1)])
        own, others = ((each - (*centre[:2], 0)) @ axes for each in (own, others))
        for place in PLACES * -np.sign(own[np.abs(own[:, 1]).argmax(), 0]):  # Mostly away from its bowl.
            held = own[np.abs(own[:, 0] - place) < gripper.finger[0] / 2]
            if len(held) < 10:
                continue
            middle, width, top = (
                (held[:, 1].max() + held[:, 1].min()) / 2,
                np.ptp(held[:, 1]),
                held[:, 2].max(),
            )
            beside = others[np.abs(others[:, 0] - place) < gripper.finger[0] / 2 + SPARE]
            for z in {floor, max(floor, top - 0.008 + gripper.tip)}:
                room = np.abs(beside[beside[:, 2] > z - gripper.tip, 1] - middle).min(initial=0.1)
                widest = 2 * (room - gripper.finger[1])
                cost = (
                    20 * abs(place)
                    + 25 * width
                    + 40 * max(0.04 - (widest - width), 0)
                    + 150 * max(0.012 - (top - z + gripper.tip), 0)
                    + COVERED_COST * covered
                )
                # With no room, the fingers come down just wider than the spoon and push the other aside.
                point = centre[:2] + axes[:2, :2] @ (place, middle)
                found.append((*point, z, math.atan2(y, x), width, max(widest, width + 0.018), cost))
        return np.array(found).reshape(-1, 7)


class PileExpert(Expert):
    """Takes the spoon that is easiest from where the tool is. A pile with no spoon is given up."""

    def __init__(self, world: World, pile: tuple[Body, ...]) -> None:
        super().__init__(world)
        self._pile = pile
        self._experts = {each: SpoonExpert(world, each) for each in pile if not each.item.clutter}

    def anchor(self) -> Array:
        return pile_anchor(self._world, tuple(each for each in self._pile if each in self._world.bodies))

    def advise(self, tool: Array, opening: float, task: Task, to_turn: float) -> Advice:
        world = self._world
        if not (spoons := [each for each in self._experts if each in world.bodies]):
            return self._give_up(tool, tool[2] + 0.04)
        held = next((each for each in spoons if task.gripping and world.pinched(each)), None)
        spoon = held or min(spoons, key=lambda each: self._experts[each].effort(tool, task))
        return self._experts[spoon].advise(tool, opening, task, to_turn)
