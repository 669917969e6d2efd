"""Lays the canteen's trays."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import ConvexHull

from gem_core.errors import ConfigError
from gem_core.geometry import turn
from gem_core.values import Array
from gem_sim import tableware
from gem_sim.items import Item
from gem_sim.scenario import Placed
from gem_sim.supply import PROCEDURAL, prepare

SPOONS = 1, 3
FLOOR = (0.40, 0.29), (0.45, 0.32)
HALF_LENGTH = 0.26
WIDTH = 0.4  # Of a belt that takes them.
GAP = 0.012
CUTLERY_WIDTH = 0.06
TRIES, PLACES = 400, 600
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_AXES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SQUARE = [0, len(_AXES) // 2]


@dataclass(frozen=True)
class Menu:
    """What is on a tray. The defaults are the benchmark's."""

    others: tuple[int, int] = 2, 4
    dishes: float = 0.5  # Of the others. Three in four of the rest are forks.
    food: float = 0.2  # Of all cutlery, or food would give a spoon away.
    face_down: float = 0.15
    stacked: float = 0.3  # Of the spoons after a tray's first, which are half of all.


BENCHMARK = Menu()
CLOSE_CALLS = Menu(others=(3, 5), dishes=0.2, food=0.6, face_down=0.35, stacked=0.6)
PILES = Menu(dishes=0.35, food=0.4, face_down=0.25, stacked=0.8)


def spoon_count(rng: np.random.Generator) -> int:
    """How many spoons a tray has."""
    return int(rng.integers(SPOONS[0], SPOONS[1] + 1))


def _procedural(rng: np.random.Generator, wanted: bool, menu: Menu) -> Item:
    if not wanted and rng.random() < menu.dishes:
        return (tableware.plate if rng.random() < 0.5 else tableware.bowl)(rng)
    utensil = tableware.spoon if wanted else tableware.fork if rng.random() < 0.75 else tableware.knife
    return utensil(rng, rng.random() < menu.face_down)


def _draw(rng: np.random.Generator, objects: str, wanted: bool, menu: Menu) -> Item:
    if objects == "unseen":
        raise ConfigError("the canteen has no unseen set; name a folder of meshes")
    if objects in PROCEDURAL:
        item = _procedural(rng, wanted, menu)
    elif choices := [each for each in prepare(objects) if ("spoon" in each.name.lower()) == wanted]:
        item = choices[rng.integers(len(choices))]
    else:
        raise ConfigError(
            f"objects {objects}: the canteen needs meshes with spoon in their names, and others"
        )
    cutlery = item.skin and np.ptp(np.concatenate(item.solids) @ tableware.across(item)) < CUTLERY_WIDTH
    item = tableware.with_food(item, rng) if cutlery and rng.random() < menu.food else item
    return replace(item, clutter=not wanted)


def _outline(pile: list[Placed]) -> Array:
    points = np.concatenate(
        [
            turn(np.concatenate(each.item.solids)[:, :2], each.yaw) + np.array([each.x, each.y])
            for each in pile
        ]
    )
    corners: Array = points[ConvexHull(points).vertices]
    return corners


def _upon(rng: np.random.Generator, item: Item, pile: list[Placed]) -> Placed:
    """The spoon just above the pile's top one, along it or across it. It falls the rest of the way."""
    under = pile[-1]
    skew = rng.normal(0, 0.15) + np.pi * rng.integers(2) if rng.random() < 0.4 else rng.uniform(0, 2 * np.pi)
    across = tableware.across(under.item)
    x, y = turn(rng.uniform(-0.03, 0.03) * turn(across[:2], np.pi / 2), under.yaw) + np.array(
        [under.x, under.y]
    )
    top = under.z + max(solid[:, 2].max() for solid in under.item.solids)
    return Placed(replace(item, name=f"{item.name} on another"), x, y, under.yaw + skew, z=top)


def _spread(rng: np.random.Generator, piles: list[list[Placed]], floor: Array) -> list[Placed] | None:
    """The piles at random on a floor of this size, with their outlines apart, if there is room."""
    laid, taken = [], np.empty((0, 2, len(_AXES)))
    for pile in sorted(piles, key=lambda each: -np.ptp(_outline(each), axis=0).prod()):
        yaws, places = rng.uniform(0, 2 * np.pi, PLACES), rng.uniform(-0.5, 0.5, (PLACES, 2)) * floor
        angles = (_ANGLES - yaws[:, None]).astype(np.float32)
        along = np.tensordot(_outline(pile), [np.cos(angles), np.sin(angles)], 1)
        low, high = along.min(axis=0) + places @ _AXES.T, along.max(axis=0) + places @ _AXES.T
        free = (np.maximum(high, -low)[:, _SQUARE] < floor / 2 - GAP / 2).all(axis=1)
        gaps = np.maximum(low[:, None] - taken[:, 1], taken[:, 0] - high[:, None]).max(axis=2)
        if not (free := free & (gaps > GAP).all(axis=1)).any():
            return None
        best = free.argmax()
        taken = np.concatenate([taken, [(low[best], high[best])]])
        laid += moved(pile, places[best, 0], places[best, 1], yaws[best])
    return laid


def moved(group: list[Placed], x: float, y: float, yaw: float = 0.0, z: float = 0.0) -> list[Placed]:
    """The group turned about the origin, then moved."""
    places = turn(np.array([(each.x, each.y) for each in group]), yaw) + np.array([x, y])
    return [
        replace(each, x=a, y=b, z=each.z + z, yaw=each.yaw + yaw)
        for each, (a, b) in zip(group, places, strict=True)
    ]


def lay(
    rng: np.random.Generator, objects: str, spoons: int, belt_width: float, menu: Menu = BENCHMARK
) -> list[Placed]:
    """A tray at x = 0, then what is on it. Other items that leave no room are drawn again."""
    if belt_width < WIDTH:
        raise ConfigError(f"the canteen's trays need a belt {WIDTH} m wide, and this one is {belt_width:g} m")
    piles: list[list[Placed]] = []
    for _ in range(spoons):
        item = _draw(rng, objects, True, menu)
        if piles and rng.random() < menu.stacked:
            piles[-1].append(_upon(rng, item, piles[-1]))
        else:
            piles.append([Placed(item, 0, 0, 0)])
    count = rng.integers(*menu.others, endpoint=True)
    for _ in range(TRIES):
        floor = rng.uniform(*FLOOR)
        others = [[Placed(_draw(rng, objects, False, menu), 0, 0, 0)] for _ in range(count)]
        if laid := _spread(rng, piles + others, floor):
            tray = replace(tableware.tray(rng, *floor), clutter=True)
            laid = [Placed(tray, 0, 0, 0), *moved(laid, 0, 0, z=tray.solids[0][:, 2].max())]
            return moved(laid, 0, rng.uniform(-0.015, 0.015), rng.uniform(-0.05, 0.05))
    raise ConfigError(f"objects {objects}: {spoons + count} of them do not fit on a tray")
