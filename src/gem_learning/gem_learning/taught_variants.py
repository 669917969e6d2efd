"""More demonstrations of a taught grasp, with the object elsewhere under the hand.

Ten takes show ten ways in, and a network that strays from them is lost. So the scene is moved against the
tool, and each sample is labelled with the expert's way from there to the operator's grasp.
"""

from dataclasses import dataclass, replace

import numpy as np

from gem_core.cell import Cell
from gem_core.geometry import least_turn, turn
from gem_core.values import BELT_HEIGHT, Array
from gem_learning.dataset import Sample
from gem_policy.state import ANCHOR, GRIPPING, HOLDING, OPENING, ROOM, TOOL
from gem_sim.grasps import SPARE_STROKE
from gem_sim.pick_expert import CLEAR, DOUBT, Grasp

VARIANTS = 60
ASTRIDE, ABOVE = np.array([0.003, 0.003, 0.07]), np.array([0.012, 0.012, 0.3])  # Spreads of x, y and yaw.
SPUN = 0.4  # The share of samples above the object in which it may lie any way round.


@dataclass(frozen=True)
class Shown:
    """A sample, and the tool's pose (6,) at the grasp, as the object stood then."""

    sample: Sample
    grasp: Array


def variants_of(
    shown: list[Shown], stride: int, before: float, width: float, cell: Cell
) -> list[list[Sample]]:
    """Runs of every `stride`th sample. The fingers closed from `before` to `width`."""
    widest, rng = max(before, width + SPARE_STROKE) + DOUBT, np.random.default_rng(len(shown))
    return [
        [_vary(each, width, widest, cell, rng) for each in shown[number % stride :: stride]]
        for number in range(VARIANTS)
    ]


def _vary(shown: Shown, width: float, widest: float, cell: Cell, rng: np.random.Generator) -> Sample:
    """`width` is the fingers' opening on the object, and `widest` that with which they came down."""
    sample, grasp = shown.sample, shown.grasp
    facts, points = sample.facts.copy(), sample.points.copy()
    if facts[HOLDING]:
        return sample
    tool, anchor = facts[TOOL].astype(float), facts[ANCHOR].copy()
    above = tool[2] > anchor[2] + cell.gripper.tip
    x, y, yaw = rng.normal(0, ABOVE if above else ASTRIDE) * rng.random() * 2 * (not facts[GRIPPING])
    yaw = rng.uniform(-np.pi, np.pi) if above and rng.random() < SPUN else yaw

    def moved(xy: Array) -> Array:
        shifted: Array = turn(xy - pivot, yaw) + pivot + np.array([x, y])
        return shifted

    pivot = anchor[:2] if abs(yaw) > 1 else grasp[:2]
    scene = sample.is_object | (points[:, 2] <= BELT_HEIGHT)
    points[scene, :2], facts[ANCHOR][:2] = moved(points[scene, :2]), moved(anchor[:2])
    heading = tool[5] + least_turn(grasp[5] + yaw - tool[5], np.pi, tuple(facts[ROOM].tolist()))
    target = Grasp(np.array([*moved(grasp[:2]), *grasp[2:5], heading]), width, widest)
    clear = anchor[2] + cell.gripper.tip + CLEAR
    advice = target.advise(cell.gripper, tool, float(facts[OPENING]), bool(facts[GRIPPING]), clear)
    return replace(
        sample, points=points, facts=facts, actions=np.column_stack([advice.poses, advice.openings])
    )
