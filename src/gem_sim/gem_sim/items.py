"""Things that ride the belt."""

from dataclasses import dataclass

import numpy as np

from gem_core.values import Array
from gem_sim.families import FAMILIES, Family
from gem_sim.solids import Shape, settle, volume_and_centre

LENGTH = (0.02, 0.2)
MASS = (0.01, 0.6)
DENSITY = (150, 2000)


@dataclass(frozen=True)
class Skin:
    """What the cameras see of a scanned item: (T, 3, 3) triangles and their (T, 3) colours."""

    corners: Array
    colors: Array


@dataclass(frozen=True)
class Cavity:
    """A container's hollow: the opening's anticlockwise (N, 2) `outline`, and the heights of floor and rim.

    `symmetry` is the number of yaws at which its item fits, or 0 for any.
    """

    outline: Array
    floor: float
    rim: float
    symmetry: int


@dataclass(frozen=True)
class Item:
    """Convex `solids` in metres, resting on z = 0 with the centre of mass over the origin."""

    name: str
    solids: Shape
    mass: float
    look: Array
    skin: Skin | None = None
    cavity: Cavity | None = None


def random_look(rng: np.random.Generator) -> Array:
    """(3, 3): two colours, and how many patches of them there are to a metre along each axis."""
    first = rng.random(3)
    second = first if rng.random() < 0.4 else first + rng.random() * (rng.random(3) - first)
    return np.array([first, second, rng.uniform(10, 120, 3) * (rng.random(3) < 0.7)])


def random_item(
    rng: np.random.Generator, families: dict[str, Family] = FAMILIES, name: str | None = None
) -> Item:
    """An item of the named family, or of any."""
    name = name or str(rng.choice(list(families)))
    solids = settle([solid / 1000 for solid in families[name](rng.uniform)])
    length = np.ptp(np.concatenate(solids), axis=0).max()
    solids = [solid * np.clip(length, *LENGTH) / length for solid in solids]
    mass = volume_and_centre(solids)[0] * np.exp(rng.uniform(*np.log(DENSITY)))
    return Item(name, solids, float(np.clip(mass, *MASS)), random_look(rng))
