"""Labels for a teleoperated take, from what the operator went on to do.

The target is whatever the fingers came to. Its motion is the tracking action, and is taken out of the tool's
path, which leaves the interaction actions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gem_core.cell import Cell
from gem_core.errors import DatasetError
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, PAIRED, Array, Status
from gem_learning.dataset import Sample
from gem_learning.demonstrate import ARRIVED
from gem_learning.takes import Moment
from gem_learning.taught_variants import Shown, variants_of
from gem_policy import state
from gem_policy.actor import Actor
from gem_policy.masks import spread
from gem_policy.network import Network
from gem_policy.stage import ACT_WITHIN
from gem_sim.expert import STEPS
from gem_sim.pick_expert import DONE_HEIGHT
from gem_sim.turn_expert import RISEN

LEAD = 0.2  # An action is a setpoint, which the tool reaches about this much later.
MAX_GAP = 0.16
TARGET_WITHIN = 0.12
# Slower than this, against the target or the cell, the operator is idle: the pose, then the opening.
IDLE = np.array([0.012, 0.012, 0.005, 0.05, 0.05, 0.05, 0.005])
TURN_LIFT = 0.005


@dataclass(frozen=True)
class Lesson:
    """One half of a skill. `runs` are its samples at the memory's cadence, once from each starting frame.

    A grasp also has `variants` of them.
    """

    skill: str
    runs: list[list[Sample]]
    seconds: float
    idle: float  # Of those seconds, which were cut.
    belt_speed: float
    variants: list[list[Sample]]


class Hindsight:
    """Masks are model-labelled: the network's, and whatever stands where the target is."""

    def __init__(self, cell: Cell, network: Network) -> None:
        self._actor, self._kinematics = Actor(cell, network), Kinematics(cell)
        self._cell, self._cadence = cell, network.config.preprocessing.memory_period

    def lessons(self, take: list[Moment], skill: str) -> list[Lesson]:
        """The halves of a take. One that cannot be used raises DatasetError."""
        if skill == "canteen":
            raise DatasetError("the canteen cannot be taught: a tray and all on it would be one target")
        tools = np.array([each.cloud.tool_pose for each in take])
        gripping, holding = np.array([(each.task.gripping, each.task.holding) for each in take]).T
        held, last = np.flatnonzero(holding)[[0, -1]]
        closed = _run_start(gripping, held)
        height, turned = tools[closed : held + 1, 2].min(), tools[last, 5] - tools[held, 5]
        lift = TURN_LIFT if skill == "rotate" else DONE_HEIGHT
        lifted = _first(holding & (tools[:, 2] > height + lift), held, "the object was not lifted")
        begun = _run_start(~gripping, closed - 1) if closed else 0  # After any grasp that missed.
        item = self._follow(take[: closed + 1], closed)
        before = np.where(np.arange(len(take)) < held, turned, tools[last, 5] - tools[:, 5]) * (
            skill == "rotate"
        )
        take = [replace(each, task=replace(each.task, skill=skill, hang=0.0, swing=0.0)) for each in take]
        lessons = [self._lesson(take[begun : last + 1], item, before[begun:], lifted - begun, closed - begun)]
        if skill != "pick":
            free = ~holding & (tools[:, 2] > tools[last, 2] + RISEN)
            risen = _first(free, last, "the tool did not let go and rise")
            if skill in PAIRED:
                target = self._follow(take[held : last + 1], last - held)
            else:  # The item rides on from where it is set down.
                target = _Path(item.stamps[-1:], item.at(item.stamps[-1:]), item.velocity)
                target.positions[:, :2] += tools[last, :2] - tools[held, :2]
                target.stamps = target.stamps + take[last].cloud.stamp - take[held].cloud.stamp
            second = [replace(each, task=replace(each.task, hang=float(height))) for each in take[lifted:]]
            lessons.append(self._lesson(second, target, before[lifted:], risen - lifted, last - lifted))
        return lessons

    @staticmethod
    def _follow(moments: Sequence[Moment], at: int) -> "_Path":
        """The object that is under the tool at this moment."""
        cloud = moments[at].cloud
        latest = {track.id: track for each in moments for track in each.tracks}.values()
        distances = {
            t.id: math.dist((t.position + (cloud.stamp - t.stamp) * t.velocity)[:2], cloud.tool_pose[:2])
            for t in latest
        }
        near = [key for key, distance in distances.items() if distance <= TARGET_WITHIN]
        if not near:
            raise DatasetError("no object was seen on its way to the fingers")
        # A camera that is a little off shows bits of the fingers, and those are never far from the tool.
        came = {
            t.id
            for each in moments
            for t in each.tracks
            if math.dist(t.position[:2], each.cloud.tool_pose[:2]) > TARGET_WITHIN
        }
        chosen = min(near, key=lambda key: (key not in came, distances[key]))
        seen = [track for each in moments for track in each.tracks if track.id == chosen]
        velocity = np.median([track.velocity for track in seen], axis=0)
        return _Path(np.array([t.stamp for t in seen]), np.array([t.position for t in seen]), velocity)

    def _lesson(self, moments: list[Moment], target: "_Path", to_turn: Array, done: int, acts: int) -> Lesson:
        """`done` is the moment at which the half has succeeded, and `acts` that at which the fingers move."""
        stamps = np.array([each.cloud.stamp for each in moments])
        tools, anchors = np.array([each.cloud.tool_pose for each in moments]), target.at(stamps)
        distances = np.linalg.norm((tools[:, :3] - anchors)[:, :2], axis=1)
        start = 0 if moments[0].task.turning else _run_start(distances < ACT_WITHIN, acts)
        end = int(np.searchsorted(stamps, stamps[done] + STEPS * ACTION_PERIOD))
        gaps = np.diff(stamps[start : done + 2])
        if len(gaps) < 3:
            raise DatasetError("it begins too late")
        if not 0 < gaps.min() <= gaps.max() <= MAX_GAP:
            worst = np.abs(gaps).argmax()
            raise DatasetError(f"it has a gap of {gaps[worst]:.2f} s at {stamps[start + worst]:.2f}")
        end = min([end, *(done + 1 + np.flatnonzero(np.abs(np.diff(stamps[done:])) > MAX_GAP))])

        drift = np.outer(stamps - stamps[0], np.append(target.velocity, (0, 0, 0)))
        path = np.column_stack([tools - drift, [each.cloud.opening for each in moments]])[start:end]
        periods = np.diff(stamps[start:end], prepend=stamps[start])
        rates = np.gradient(path, stamps[start:end], axis=0)
        speeds = np.abs([rates, rates + np.pad(target.velocity, (0, 4))])
        moving = np.array((speeds > IDLE).any(axis=2).all(axis=0))
        moving[done - start] = True
        kept, active = start + np.flatnonzero(moving), np.cumsum(periods[moving])
        commands = np.array([moments[index].task.commanded_opening for index in kept])

        samples, arrived = [], np.maximum.accumulate(distances[kept] < ARRIVED) | (kept >= acts)
        stride = max(round(self._cadence / np.median(gaps)), 1)
        for place, index in enumerate(kept[: np.searchsorted(kept, done) + stride]):
            moment, due = moments[index], active[place] + ACTION_PERIOD * np.arange(STEPS)
            poses = np.column_stack([np.interp(due + LEAD, active, column) for column in path[moving, :6].T])
            openings = commands[np.searchsorted(active, due + ACTION_PERIOD / 2).clip(max=len(kept) - 1)]
            samples.append(
                Sample(
                    place < stride or not arrived[place - stride],
                    moment.cloud.points,
                    moment.cloud.colors,
                    self._mask(moment, anchors[index]),
                    state.skill_of(moment.task),
                    state.describe(
                        moment.cloud, anchors[index], moment.task, to_turn[index], self._kinematics
                    ),
                    np.column_stack([poses + drift[index], openings]),
                    Status.DONE if index >= done else Status.RUNNING,
                )
            )
        seconds, idle = stamps[done] - stamps[start], periods[: done - start][~moving[: done - start]].sum()
        runs = [samples[offset::stride] for offset in range(stride)]
        variants = []
        if samples[-1].skill == "pick":
            held = next(index for index in range(acts, len(moments)) if moments[index].task.holding)
            grasp = tools[held] - drift[held]
            grasp[2] = tools[acts : held + 1, 2].min()
            shown = [
                Shown(sample.thinned(), grasp + drift[index])
                for sample, index in zip(samples, kept, strict=False)
            ]
            fingers = moments[acts].cloud.opening, moments[held].cloud.opening
            variants = variants_of(shown, stride, *fingers, self._cell)
        speed = float(target.velocity[0])
        return Lesson(samples[-1].skill, runs, float(seconds), float(idle), speed, variants)

    def _mask(self, moment: Moment, anchor: Array) -> Array:
        points = moment.cloud.points
        seen, labels, _ = self._actor.look(moment.cloud, moment.task, anchor)
        near = np.linalg.norm(points[:, :2] - anchor[:2], axis=1) < TARGET_WITHIN
        return moment.standing & (near | spread(points, points[seen], labels))


@dataclass
class _Path:
    """An anchor's (N, 3) positions. Before and after them it goes at `velocity`."""

    stamps: Array
    positions: Array
    velocity: Array

    def at(self, stamps: Array) -> Array:
        standing = self.positions - np.outer(self.stamps - self.stamps[0], self.velocity)
        between = np.column_stack([np.interp(stamps, self.stamps, column) for column in standing.T])
        return between + np.outer(stamps - self.stamps[0], self.velocity)


def _run_start(flags: Array, index: int) -> int:
    """Where the run of true flags that leads up to `index` begins."""
    return int(np.flatnonzero(~flags[:index]).max(initial=-1)) + 1


def _first(flags: Array, start: int, otherwise: str) -> int:
    if not flags[start:].any():
        raise DatasetError(otherwise)
    return start + int(flags[start:].argmax())
