"""Procedural cutlery, dishes and trays. Sizes are drawn in millimetres."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from gem_core.geometry import apply
from gem_core.values import Array
from gem_sim import solids
from gem_sim.items import WHITE, Item, Skin, random_look

ACROSS, FLAT = np.array([-1, -0.7, -0.25, 0.25, 0.7, 1]), np.array([-1, 1])
HEAD_SHARE = 0.3
MOULDED = 0.25  # The share of handles that have a thick grip on a thin neck.


def _rings(x: Array, width: Array, z: Array, dish: Array, thickness: Array | float, across: Array) -> Array:
    """(stations, N, 3) cross-sections of a strip along x, whose edges are `dish` higher than its middle."""
    hollow = (across**2 - (across**2).min()) / max(np.ptp(across**2), 1e-9)
    y, under = np.outer(width, across / 2), z[:, None] + np.outer(dish, hollow)
    y, heights = np.hstack([y, y[:, ::-1]]), np.hstack([under, under + np.reshape(thickness, (-1, 1))])
    return np.stack(np.broadcast_arrays(x[:, None], y, heights), axis=-1)


def _loft(rings: Array) -> Array:
    """(T, 3, 3) triangles that join the rings, anticlockwise from outside."""
    following = np.roll(rings, -1, axis=1)
    halves = (rings[:-1], following[:-1], following[1:]), (rings[:-1], following[1:], rings[1:])
    return np.concatenate([np.stack(half, axis=2).reshape(-1, 3, 3) for half in halves])


def _utensil(rng: np.random.Generator, name: str, head: list[Array], arch: float, face_down: bool) -> Item:
    """A handle joined to the first of the `head`'s strips, which run from the tip at x = 0."""
    draw, joint = rng.uniform, head[0][-1]
    start, length = joint[0, 0], max(draw(140, 200), 2.3 * joint[0, 0])
    neck, end, moulded = draw(6, 10), draw(10, 22), rng.random() < MOULDED
    thickness = draw(7, 14) if moulded else draw(4, 9) if rng.random() < 0.2 else draw(2, 4)
    shoulder = draw(0.24, 0.4) if moulded else 0.6
    arch *= draw(0.3, 1) if moulded else 1
    handle = _rings(
        start + (length - start) * np.array([0, 0.2, shoulder, 0.92, 1]),
        np.array([np.ptp(joint[:, 1]), neck, (neck + end) / 2, end, 0.5 * end]),
        np.array([joint[:, 2].min(), arch, arch * draw(0.45, 0.85), 0.12 * arch, 0]),
        np.zeros(5),
        np.array([2, 2 if moulded else (2 + thickness) / 2, thickness, thickness, thickness]),
        FLAT,
    )
    shape = [np.vstack([strip.reshape(-1, 3) for strip in head])]
    shape += [handle[first : last + 1].reshape(-1, 3) for first, last in pairwise((0, 1, 2, 4))]
    colour = np.full(3, draw(0.4, 0.95)) if rng.random() < 0.6 else rng.random(3)
    parts = np.concatenate([_loft(strip) for strip in head]), _loft(handle)
    colours = np.repeat([colour, rng.random(3) if rng.random() < 0.3 else colour], list(map(len, parts)), 0)
    side = np.array([1, -1, -1]) if face_down else np.ones(3)
    shape = [solid * side / 1000 for solid in shape]
    pose = solids.resting_pose(shape)
    skin = Skin(apply(pose, np.concatenate(parts) * side / 1000), colours)
    return Item(name, [apply(pose, solid) for solid in shape], draw(0.015, 0.06), WHITE, skin)


def spoon(rng: np.random.Generator, face_down: bool) -> Item:
    """A dessert spoon or a tablespoon, with a bowl from round to long."""
    width, depth = rng.uniform(31, 46), rng.uniform(5, 11)
    length, along = (
        min(width * rng.uniform(1.15, 1.75), 74),
        np.array([0, 0.08, 0.22, 0.42, 0.6, 0.8, 0.92, 1]),
    )
    outline = np.sqrt(np.maximum(1 - (2 * along ** rng.uniform(0.9, 1.3) - 1) ** 2, 0.05))
    dish = depth * outline**2
    bowl = _rings(length * along, width * outline, depth - dish, dish, 2, ACROSS)
    return _utensil(rng, "spoon", [bowl], depth + rng.uniform(1, 10), face_down)


def fork(rng: np.random.Generator, face_down: bool) -> Item:
    """With three or four tines, from flat and square to dished and oval."""
    draw, count = rng.uniform, int(rng.integers(3, 5))
    width, length, curve, split = draw(19, 29), draw(50, 72), draw(4, 13), draw(0.45, 0.65)
    along = np.array([0, split / 2, split, (split + 2) / 3 - 0.03, 1])
    x, z, pitch = length * along, curve * np.array([1, 0.3, 0, 0.1, 0.7]), width / (count - 0.4)
    dish, pinch, bold = max(draw(-2, 4), 0), min(draw(0.72, 1.15), 1), draw(1, 1.2)
    outline = np.array([1, draw(0.65, 0.92), 0.33])
    root = _rings(x[2:], width * outline, z[2:], dish * outline**2, 2, ACROSS)
    strips = [root]
    for place in np.linspace(-1, 1, count):
        tine = _rings(x[:3], bold * pitch * np.array([0.25, 0.5, 0.65]), z[:3], np.zeros(3), 2, FLAT)
        tine[..., 1] += place * pitch * (count - 1) / 2 * np.array([[pinch], [(3 + pinch) / 4], [1]])
        tine[..., 2] += 0.7 * dish * place**2
        strips.append(tine)
    return _utensil(rng, "fork", strips, curve + draw(1, 9), face_down)


def knife(rng: np.random.Generator, face_down: bool) -> Item:
    """A table knife, which lies nearly flat."""
    width, along = rng.uniform(14, 22), np.array([0, 0.15, 0.5, 0.9, 1])
    outline, level = np.array([0.3, 0.8, 1, 0.9, 0.5]), np.zeros(5)
    blade = _rings(rng.uniform(70, 87) * along, width * outline, level, level, 2, FLAT)
    return _utensil(rng, "knife", [blade], 2, face_down)


def _piece(rng: np.random.Generator, name: str, shape: solids.Shape, masses: tuple[float, float]) -> Item:
    return Item(name, [solid / 1000 for solid in shape], rng.uniform(*masses), random_look(rng))


def _dish(foot: float, diameter: float, height: float, thickness: float) -> solids.Shape:
    """Its wall begins just above the tray, which spares the physics a contact for each part of it."""
    wall = [solids.at(part, z=1) for part in solids.wall(foot, diameter, height - 1, thickness, 14)]
    return [solids.cylinder(foot, 4, 14), *wall]


def plate(rng: np.random.Generator) -> Item:
    """A side plate or a dinner plate."""
    diameter = rng.uniform(150, 250)
    shape = _dish(diameter * rng.uniform(0.55, 0.75), diameter, rng.uniform(14, 28), 10)
    return _piece(rng, "plate", shape, (0.15, 0.5))


def bowl(rng: np.random.Generator) -> Item:
    """A side bowl. The built-in grippers' palms could not come down beside a deeper one."""
    diameter = rng.uniform(90, 150)
    shape = _dish(diameter * rng.uniform(0.45, 0.7), diameter, rng.uniform(30, 42), 5)
    return _piece(rng, "bowl", shape, (0.08, 0.3))


def tray(rng: np.random.Generator, length: float, width: float) -> Item:
    """Its floor is the first solid, of this length and width in metres."""
    floor, height, flare = rng.uniform(2, 3), rng.uniform(12, 20), rng.uniform(4, 12)
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)])
    rings = [
        np.column_stack([corners * (500 * length + out, 500 * width + out), np.full(5, z)])
        for out, z in ((0, 1), (3, 1), (flare, height), (flare + 4, height))
    ]
    rims = [np.vstack([ring[side : side + 2] for ring in rings]) for side in range(4)]
    return _piece(rng, "tray", [solids.box(1000 * length, 1000 * width, floor), *rims], (0.4, 0.7))


def long_axis(points: Array) -> Array:
    """The direction (2,) in which (N, 3) points spread most, seen from above."""
    axis: Array = np.linalg.eigh(np.cov(points[:, :2].T))[1][:, 1]
    return axis


def across(item: Item) -> Array:
    """The level direction (3,) at right angles to an item's length."""
    x, y = long_axis(np.concatenate(item.solids))
    return np.array([-y, x, 0])


def with_food(item: Item, rng: np.random.Generator) -> Item:
    """The utensil with a lump stuck to its wider end."""
    assert item.skin
    points = np.concatenate(item.solids)
    x, y = long_axis(points)
    along = points[:, :2] @ (x, y)
    along = (along - along.min()) / np.ptp(along)
    ends = points[along < HEAD_SHARE], points[along > 1 - HEAD_SHARE]
    head = max(ends, key=lambda end: np.ptp(end @ across(item)))
    lump = solids.ellipsoid(*rng.uniform((0.02, 0.016, 0.008), (0.044, 0.034, 0.02)))[::2]
    a, b = (head.min(axis=0) + head.max(axis=0))[:2] / 2 + rng.normal(0, 0.003, 2)
    lump = solids.at(lump, a, b, float(np.median(head[:, 2])), np.arctan2(y, x) + rng.normal(0, 0.4))
    corners = solids.triangles(lump)
    colours = np.clip(rng.random(3) + rng.normal(0, 0.08, (len(corners), 3)), 0, 1)
    skin = Skin(np.concatenate([item.skin.corners, corners]), np.concatenate([item.skin.colors, colours]))
    mass = item.mass + rng.uniform(0.002, 0.008)
    return replace(item, name=f"{item.name} with food", solids=[*item.solids, lump], mass=mass, skin=skin)
