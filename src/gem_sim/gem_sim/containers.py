"""Open containers for Put, and pegs with their sockets for Insert. Sizes are in metres."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist, squareform

from gem_core.values import Array
from gem_sim.items import Cavity, Item, random_look
from gem_sim.solids import Shape, at, box, cylinder, volume_and_centre, wall

SPARE_OPENING = (0.02, 0.1)
PEG_WIDTH = (0.02, 0.05)
CLEARANCE = 0.002
DEPTH = 0.02


def _polygon(sides: int, squash: float = 1.0) -> Array:
    angles = 2 * np.pi * (np.arange(sides) + 0.5) / sides
    return np.column_stack([np.cos(angles), squash * np.sin(angles)])


def _stadium(squash: float) -> Array:
    circle = _polygon(16) * squash
    return circle + np.sign(circle) * (1 - squash, 0)


# Each takes a width-to-length ratio, and gives anticlockwise corners and a symmetry as in `Cavity`.
Section = Callable[[float], tuple[Array, int]]
SECTIONS: dict[str, Section] = {
    "round": lambda _: (_polygon(24), 0),
    "square": lambda _: (_polygon(4), 4),
    "hexagonal": lambda _: (_polygon(6), 6),
    "oblong": lambda squash: (_polygon(4, squash), 2),
    "oval": lambda squash: (_polygon(16, squash), 2),
}
HELD_OUT_SECTIONS: dict[str, Section] = {
    "octagonal": lambda _: (_polygon(8), 8),
    "stadium": lambda squash: (_stadium(squash), 2),
    "lozenge": lambda squash: (_polygon(6, squash), 2),
    "slanted": lambda squash: (_polygon(4, squash) @ np.array([[1, 0], [0.25, 1]]), 2),
}


def span(vertices: Array) -> tuple[Array, float]:
    """The middle (2,) and the length of the longest line across (N, 3) vertices, seen from above."""
    outline = vertices[ConvexHull(vertices[:, :2]).vertices, :2]
    distances = squareform(pdist(outline))
    ends = np.unravel_index(distances.argmax(), distances.shape)
    return outline[list(ends)].mean(axis=0), float(distances.max())


def container_for(item: Item, rng: np.random.Generator, varied: bool = False) -> Item:
    """A square, hexagonal or round container whose opening is 20 to 100 mm wider than the item is long.

    A `varied` one, for training, may also slope like a bowl, and have a thick floor or a handle.
    """
    opening = span(np.concatenate(item.solids))[1] + rng.uniform(*SPARE_OPENING)
    sides, thickness = int(rng.choice([4, 6, 16])), rng.uniform(0.004, 0.007)
    top, height = opening / np.cos(np.pi / sides) + 2 * thickness, rng.uniform(0.04, 0.1)
    bottom, floor, extras = top * min(rng.uniform(0.8, 1.15), 1), 0.004, []
    if varied:
        bottom, floor = max(top * rng.uniform(0.5, 1), top - 1.3 * height), rng.uniform(0.003, 0.009)
        out, lug = rng.uniform(0.015, 0.04), height * rng.uniform(0.1, 0.6) * bottom / top
        extras = [at(box(out, 0.012, lug), (top + out) / 2 - 0.002, 0, height - lug)] * (rng.random() < 0.4)
    solids = [cylinder(bottom, floor, sides), *wall(bottom, top, height, thickness, sides), *extras]
    outline, taper = cylinder(top - 2 * thickness, 0, sides)[:sides, :2], (top - bottom) / 2
    cavity = Cavity(outline, floor, height, 0, taper * np.cos(np.pi / sides))
    return Item("container", solids, rng.uniform(0.1, 0.5), random_look(rng), cavity=cavity)


def fits(item: Item, container: Item) -> bool:
    """Whether the opening is 20 to 100 mm wider than the item is long."""
    assert container.cavity
    return (
        SPARE_OPENING[0] <= container.cavity.width - span(np.concatenate(item.solids))[1] <= SPARE_OPENING[1]
    )


def _grown(corners: Array, distance: float) -> Array:
    """A convex polygon with every side moved outwards."""
    sides = np.roll(corners, -1, axis=0) - corners
    after = sides[:, ::-1] * (1, -1) / np.linalg.norm(sides, axis=1, keepdims=True)
    before = np.roll(after, 1, axis=0)
    return corners + distance * (before + after) / (1 + (before * after).sum(axis=1, keepdims=True))


def _extruded(corners: Array, bottom: float, top: float) -> Array:
    return np.array([(x, y, z) for x, y in corners for z in (bottom, top)])


def peg_and_socket(rng: np.random.Generator, sections: dict[str, Section]) -> tuple[Item, Item]:
    """A peg, and a socket 20 mm deep with 2 mm of clearance a side and no chamfer."""
    name, length = str(rng.choice(list(sections))), rng.uniform(*PEG_WIDTH)
    corners, symmetry = sections[name](max(rng.uniform(0.5, 0.8), min(PEG_WIDTH[0] / length, 0.8)))
    widths = np.ptp(corners, axis=0)
    corners = corners * max(length / widths.max(), PEG_WIDTH[0] / widths.min())
    peg: Shape = [_extruded(corners, 0, rng.uniform(0.065, 0.095))]
    mass = float(np.clip(volume_and_centre(peg)[0] * rng.uniform(500, 2700), 0.01, 0.6))

    hole, floor = _grown(corners, CLEARANCE), rng.uniform(0.006, 0.02)
    outside = _grown(hole, rng.uniform(0.012, 0.025))
    walls = [
        _extruded(np.array([hole[i - 1], hole[i], outside[i], outside[i - 1]]), floor, floor + DEPTH)
        for i in range(len(hole))
    ]
    cavity = Cavity(hole, floor, floor + DEPTH, symmetry)
    return (
        Item(f"{name} peg", peg, mass, random_look(rng)),
        Item(
            "socket",
            [_extruded(outside, 0, floor), *walls],
            rng.uniform(0.1, 0.6),
            random_look(rng),
            cavity=cavity,
        ),
    )
