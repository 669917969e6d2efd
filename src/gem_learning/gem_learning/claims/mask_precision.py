"""The shipped mask's average precision over instances, by COCO's protocol with points for pixels.

The scenes are from episodes of Put, so that some have two objects and some an item in the hand.
The stack's instances have no confidence, so larger ones are ranked first. They are told apart from above,
so an item over its container is one with it: the scenes before the item is carried get a row of their own.
"""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
from scipy.spatial import KDTree

from gem_core.cell import load_cell
from gem_core.geometry import apply
from gem_core.values import BELT_HEIGHT, Array
from gem_learning.claims.lab import Lab
from gem_learning.claims.table import Row, Score, Table
from gem_learning.evaluate import Episode, Trial
from gem_learning.parallel import run_all
from gem_learning.pilots import NetworkPilot
from gem_perception.stage import Perception
from gem_policy import checkpoint
from gem_sim.grasps import sample_surface
from gem_sim.scenario import Scenario
from gem_tracking.instances import separate
from gem_tracking.stage import NEW_POINTS

OVERLAPS, RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)
EVERY = 10  # Frames between scenes.
RESAMPLES = 300

Found = tuple[Array, int]  # Rows of each instance's size and overlap, and the number of true instances.


def match(instances: Sequence[Array], truth: Array) -> Found:
    """`instances` are indices of points that share none. `truth` has each point's instance, or -1.

    An overlap (intersection over union) of more than a half can be with one true instance only.
    """
    sizes = np.bincount(truth[truth >= 0], minlength=1)
    rows = []
    for points in instances:
        shared = np.bincount(truth[points] + 1, minlength=len(sizes) + 1)[1:] * (sizes >= NEW_POINTS)
        rows.append((len(points), (shared / (len(points) + sizes - shared)).max()))
    return np.reshape(rows, (-1, 2)), int((sizes >= NEW_POINTS).sum())


def average_precision(found: Sequence[Found]) -> float:
    """The mean over OVERLAPS and RECALLS of the best precision at that recall or more."""
    rows, wanted = np.concatenate([each for each, _ in found]), sum(count for _, count in found)
    right = (rows[np.argsort(-rows[:, 0], kind="stable"), 1] >= OVERLAPS[:, None]).cumsum(1)
    best = np.maximum.accumulate((right / np.arange(1, len(rows) + 1))[:, ::-1], 1)[:, ::-1]
    reached = (np.searchsorted(each / max(wanted, 1), RECALLS) for each in right)
    return float(np.mean([np.append(row, 0)[at] for row, at in zip(best, reached, strict=True)]))


def _scenes(objects: str, seed: int) -> list[tuple[Found, bool]]:
    """Each with whether the item has been carried yet."""
    cell = load_cell()
    episode, perception = (
        Episode(Trial("put", cell, Scenario(objects=objects), checkpoint.SHIPPED), seed),
        Perception(cell),
    )
    world, scenes, carried = episode.world, [], False
    surfaces = {
        body.name: sample_surface(body.item.solids, np.random.default_rng(0))[0] for body in world.bodies
    }
    for pilot in islice(episode.play(), EVERY, None, EVERY):
        assert isinstance(pilot, NetworkPilot) and pilot.mask
        painted = perception.fuse(pilot.cameras.labels(), [world.joints()] * len(cell.cameras))
        points = painted.points
        on_items = (painted.colors[:, 0] > 127) & (points[:, 2] > BELT_HEIGHT)
        truth = np.full(len(points), -1)
        trees = (KDTree(apply(world.pose(name), surface)) for name, surface in surfaces.items())
        truth[on_items] = np.argmin([tree.query(points[on_items])[0] for tree in trees], 0)
        tree = KDTree(points)
        instances = [tree.query(each)[1] for each in separate(pilot.mask.points) if len(each) >= NEW_POINTS]
        carried |= pilot.control.task.placing
        scenes.append((match(instances, truth), carried))
    return scenes


def _score(episodes: Sequence[Sequence[Found]], paper: float | None) -> Score:
    """The interval comes from resampling whole episodes."""
    count = len(episodes)
    draws = [range(count), *np.random.default_rng(0).integers(count, size=(RESAMPLES, count))]
    value, *others = (average_precision([scene for at in each for scene in episodes[at]]) for each in draws)
    low, high = np.percentile(others, (2.5, 97.5)).tolist()
    return Score(value, sum(map(len, episodes)), (low, high), paper)


def run(lab: Lab) -> Table:
    """On seen objects, and on held-out ones."""
    seeds = range(lab.budget.seed, lab.budget.seed + lab.budget.episodes)
    lab.used[checkpoint.SHIPPED.stem] = {"sha256": checkpoint.digest(checkpoint.SHIPPED)}
    whole, early = [], []
    for objects, paper in (("seen", None), ("unseen", 0.865)):
        episodes = list(run_all(partial(_scenes, objects), seeds, lab.workers))
        whole.append(_score([[scene for scene, _ in each] for each in episodes], paper))
        early.append(_score([[scene for scene, late in each if not late] for each in episodes], None))
    rows = [Row("All scenes", whole), Row("Before the item is carried", early)]
    return Table("Mask AP (the paper's is on real scenes)", ["Seen", "Held out"], rows)
