"""Things that ride the belt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gem_core.values import Array
from gem_sim.families import FAMILIES, Family
from gem_sim.solids import Shape, settle, volume_and_centre
from gem_sim.symmetry import Symmetry, symmetry_of

LENGTH = (0.02, 0.2)
MASS = (0.01, 0.6)
DENSITY = (150, 2000)

WHITE = np.array([(1, 1, 1), (1, 1, 1), (0, 0, 0)], float)  # The look of an item whose skin has the colours.


@dataclass(frozen=True)
class Skin:
    """What the cameras see of a scanned item: (T, 3, 3) triangles and their (T, 3) colours."""

    corners: Array
    colors: Array


@dataclass(frozen=True)
class Cavity:
    """A container's hollow: the opening's anticlockwise (N, 2) `outline`, and the heights of floor and rim.

    `symmetry` is the number of yaws at which its item fits, or 0 for any. `taper` is how much
    nearer to the middle the wall is at the floor.
    """

    outline: Array
    floor: float
    rim: float
    symmetry: int
    taper: float = 0.0

    @property
    def width(self) -> float:
        """The diameter of the largest circle about the opening's middle."""
        corners = self.outline - self.outline.mean(axis=0)
        return float(np.linalg.norm(corners + np.roll(corners, 1, axis=0), axis=1).min())

    def resting_height(self, vertices: Array) -> float:
        """Where an item rests when it is lowered in the middle. Its (N, 3) vertices stand on z = 0."""
        if not self.taper:
            return self.floor
        spare = self.width / 2 - np.linalg.norm(vertices[:, :2], axis=1)
        on_wall = self.rim - spare / self.taper * (self.rim - self.floor) - vertices[:, 2]
        return max(self.floor, float(on_wall.max()))


@dataclass(frozen=True)
class Item:
    """Convex `solids` in metres, resting on z = 0 with the centre of mass over the origin."""

    name: str
    solids: Shape
    mass: float
    look: Array
    skin: Skin | None = None
    cavity: Cavity | None = None
    clutter: bool = False  # It is to be left where it is.

    @cached_property
    def symmetry(self) -> Symmetry:
        """The turns that leave it as it was."""
        return symmetry_of(self.solids, self.skin.corners if self.skin else None)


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
