"""Random cells and scenes for demonstrations, so that the network learns no one set-up."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from gem_core.cell import Camera, Cell, Placement
from gem_core.geometry import callipers, transform, turn
from gem_core.reach import Reach
from gem_core.values import Array
from gem_sim.containers import SECTIONS, Section, container_for, peg_and_socket, span
from gem_sim.items import Item
from gem_sim.scenario import Placed
from gem_sim.solids import settle
from gem_sim.supply import draw_item

ELONGATED = {name: SECTIONS[name] for name in ("oblong", "oval")}  # The hardest to line up.
# Nearly round and nearly square ones teach that a little elongation matters.
STUBBY: dict[str, Section] = {
    "oblong": lambda squash: SECTIONS["oblong"](0.7 + squash / 4),
    "oval": lambda squash: SECTIONS["oval"](0.7 + squash / 4),
}
CONTEST = (1, 3, 7)  # A target is the widest of this many items.
PEGS = 0.07  # Insert begins with a pick of one.


def _irregular(rng: np.random.Generator) -> dict[str, Section]:
    """Eight or ten uneven sides, in opposite pairs. It fits only if the peg is compared with its hole."""
    pairs = rng.integers(4, 6)
    angles = np.pi * (np.arange(pairs) + rng.uniform(-0.4, 0.4, pairs)) / pairs
    sides = rng.uniform(0.3, 1, (pairs, 1)) ** 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    corners = np.cumsum([*sides, *-sides], axis=0)
    corners = turn(corners - corners.mean(axis=0), -angles[np.linalg.norm(sides, axis=1).argmax()])
    corners /= np.ptp(corners, axis=0)
    return {"irregular": lambda squash: (corners * (1, squash), 2)}


def _moved(camera: Camera, matrix: Array) -> Camera:
    return camera.model_copy(update={"pose": Placement.of(matrix)})


def vary_cell(cell: Cell, rng: np.random.Generator) -> Cell:
    """The cell with its cameras moved, a gripper of other proportions, and perhaps a slower arm."""
    cameras = {}
    for name, camera in cell.cameras.items():
        if camera.mount == "wrist":
            shift = transform(rng.uniform((-0.005, -0.02, -0.025), (0.015, 0.02, 0)), (0, 0, 0))
            cameras[name] = _moved(
                camera, shift @ camera.pose.matrix @ transform((0, 0, 0), rng.normal(0, 0.05, 3))
            )
        else:  # Swung about the middle of the belt, and nearer or further.
            belt = cell.belt.pose.matrix
            swing = belt @ transform((rng.uniform(-0.1, 0.3), 0, 0), rng.uniform(-1, 1, 3) * (0.25, 0.1, 0.5))
            along_view = transform((0, 0, rng.uniform(-0.2, 0.15)), rng.normal(0, 0.04, 3))
            cameras[name] = _moved(camera, swing @ np.linalg.inv(belt) @ camera.pose.matrix @ along_view)
    gripper = cell.gripper
    changes = {
        "stroke": gripper.stroke * rng.uniform(0.88, 1.12),
        "speed": gripper.speed * rng.uniform(1, 2.5),
        "finger": tuple(np.array(gripper.finger) * rng.uniform((0.8, 0.7, 1), (1.25, 1.4, 1.4))),
        "palm": tuple(np.array(gripper.palm) * rng.uniform((0.8, 0.6, 1), (1.1, 1, 1))),
    }
    pace = {
        "acceleration": rng.uniform(1.5, 4),
        "turn_speed": rng.uniform(1.5, 2.4),
        "max_turn": rng.uniform(1.7, 2.75),
    }
    parts = {"gripper": gripper.model_copy(update=changes), "control": cell.control.model_copy(update=pace)}
    return cell.model_copy(update={"cameras": cameras, **parts})


def _vary_item(rng: np.random.Generator, objects: str, cell: Cell) -> Item:
    """An item. A procedural one may be stretched, or lie on another side."""
    item = draw_item(rng, objects, cell, int(rng.integers(1 << 30)))[0]
    if item.skin:
        return item
    if rng.random() < PEGS:
        return peg_and_socket(rng, SECTIONS)[0]
    change = np.diag(rng.uniform(0.8, 1.2, 3)) if rng.random() < 0.3 else np.eye(3)
    if rng.random() < 0.2:
        change = change @ Rotation.from_quat(rng.normal(size=4)).as_matrix()
    return replace(item, solids=settle([solid @ change for solid in item.solids]))


def _target(rng: np.random.Generator, objects: str, cell: Cell) -> Item:
    """An item to work on. Wide ones have few grasps and hang off centre, so they get a large share."""
    items = [_vary_item(rng, objects, cell) for _ in range(rng.choice(CONTEST))]
    return max(items, key=lambda item: callipers(np.concatenate(item.solids), 1)[1].min())


def scatter(cell: Cell, objects: str, rng: np.random.Generator) -> list[Placed]:
    """A target within reach, then up to three other items anywhere in view."""
    half = 0.38 * cell.belt.width
    y = rng.uniform(-half, half)
    start, end = Reach(cell).span(y + 0.04)
    places = [(rng.uniform(start, end), y)]
    for _ in range(rng.integers(4)):
        place = rng.uniform(cell.view.lower[0], cell.view.upper[0]), rng.uniform(-half, half)
        if min(abs(place[0] - x) for x, _ in places) > 0.22:
            places.append(place)
    items = [_target(rng, objects, cell), *(_vary_item(rng, objects, cell) for _ in places[1:])]
    return [Placed(item, x, y, rng.uniform(0, 2 * np.pi)) for item, (x, y) in zip(items, places, strict=True)]


def scatter_pair(cell: Cell, skill: str, objects: str, rng: np.random.Generator) -> list[Placed]:
    """An item and its container, side by side within reach."""
    if skill == "insert":
        sections = SECTIONS, ELONGATED, STUBBY, _irregular(rng)
        pair = peg_and_socket(rng, sections[rng.choice(4, p=(0.3, 0.15, 0.15, 0.4))])
    else:
        item = _target(rng, objects, cell)
        pair = item, container_for(item, rng, varied=rng.random() < 0.4)
    apart = sum(span(np.concatenate(item.solids))[1] for item in pair) / 2 + 0.03
    lanes, side = rng.uniform(-0.32, 0.32, 2) * cell.belt.width, rng.choice([-1, 1])
    start, end = Reach(cell).span(lanes.max() + 0.04)
    middle = rng.uniform(start + apart / 2, max(end - apart / 2, start + apart / 2))
    places = middle + side * apart / 2, middle - side * apart / 2
    return [
        Placed(item, x, y, rng.uniform(0, 2 * np.pi)) for item, x, y in zip(pair, places, lanes, strict=True)
    ]
