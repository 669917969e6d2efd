"""The expert for Pick, and for the first half of every other skill."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gem_core.advice import Advice
from gem_core.cell import Gripper
from gem_core.geometry import apply, turn, wrap
from gem_core.values import ACTION_PERIOD, Array, Status, Task
from gem_sim import grasps
from gem_sim.expert import ALIGNED, STEPS, TURN_HEIGHT, Expert, top_centroid, towards
from gem_sim.world import Body, World

MARGIN = 0.032  # The fingers come down this much wider than the object.
CLOSE_WITHIN = 0.016  # Of the grasp's height.
OVERTURN = 0.1  # A grasp this little beyond the wrist's range is better than turning right round.
DOUBT = 0.006  # Fingers that have closed this much further than was planned have missed.
CLEAR = 0.02
LIFT = 0.12
GONE_BELOW = 0.004  # An item whose top is lower than this has fallen off the belt.
DONE_HEIGHT = 0.03
TURN_COST, TRAVEL_COST = 0.45, 6.0  # Nearer grasps are preferred, which keeps the expert to its choice.
SPARE_TURN = 0.2  # The wrist's neutral yaw swings as the item rides on.
REGRASP_COST = 0.4


@dataclass(frozen=True)
class Grasp:
    """A tool pose (6,), the object's width there, and the widest opening that fits."""

    pose: Array
    width: float
    widest: float
    doubt: float = DOUBT

    def advise(
        self, gripper: Gripper, tool: Array, opening: float, gripping: bool, clear: float, lift: float = LIFT
    ) -> Advice:
        """Line up at the height `clear`, come down, close and lift.

        The later steps come from a rough model of the tool following its setpoints.
        """
        poses, openings = np.tile(self.pose, (STEPS, 1)), np.zeros(STEPS)
        (gz, yaw), width, widest = self.pose[[2, 5]].tolist(), self.width, self.widest
        across, travel = turn(self.pose[:2] - tool[:2], -yaw).tolist()
        skew, z, closing = abs(wrap(yaw - tool[5])), float(tool[2]), gripping
        ready = min(width + MARGIN, widest - 0.006)
        for step in range(STEPS):
            slack = min(max(0.3 * (min(opening, ready) - width), 0.003), 0.008)
            error = max(abs(travel) / slack, abs(across) / 0.012, skew / 0.2)
            if z < clear - 0.025:  # Already astride the object.
                error /= 3 if closing else 2
            if not closing:
                error = max(error, 1 + (width + 0.004 - opening) / 0.004, 1 + (opening - widest) / 0.01)
            closing = (
                error < 1.3 and z - gz < (0.03 if closing else CLOSE_WITHIN) and opening > width - self.doubt
            )
            if gripping and not closing:
                error = 2
            height = gz if closing else gz + (clear - gz) * min(max((error - 1) / 0.6, 0), 1)
            if closing and opening <= width and step > 1:
                poses[step:, 2] = gz + lift
                break
            poses[step, 2], openings[step] = height, 0.0 if closing else ready
            across, travel, z = towards(across, 0, 0.3), towards(travel, 0, 0.3), towards(z, height, 0.3)
            skew = towards(skew, 0, 1.5)
            stride = gripper.speed * ACTION_PERIOD
            opening += min(max((width if closing else min(ready, gripper.stroke)) - opening, -stride), stride)
        return Advice(poses, openings, Status.RUNNING)


class PickExpert(Expert):
    """Lines up over the best nearby grasp, comes down, closes and lifts."""

    _doubt = DOUBT

    def __init__(self, world: World, body: Body) -> None:
        super().__init__(world)
        self._body = body
        self._plan()

    @property
    def can_grasp(self) -> bool:
        """Whether the item, as it lies, has a grasp."""
        return len(self._grasps) > 0

    def anchor(self) -> Array:
        return top_centroid(self._world, self._body)

    def _plan(self) -> None:
        self._planned = self._world.pose(self._body.name)
        centre = self._world.data.body(self._body.name).xipos
        self._centre = centre[:2].copy()
        found = self._search(centre)
        self._grasps = found[found[:, 6] < found[:, 6].min(initial=np.inf) + 1.5]

    @cached_property
    def _surface(self) -> tuple[Array, Array]:
        return grasps.sample_surface(self._body.item.solids, np.random.default_rng(0))

    def _search(self, centre: Array) -> Array:
        """Rows as from `grasps.plan`."""
        pose, (points, normals) = self._planned, self._surface
        return grasps.plan(apply(pose, points), normals @ pose[:3, :3].T, centre, self._world.cell)

    def _change(self) -> Array:
        change: Array = self._world.pose(self._body.name)[:3, :3] @ self._planned[:3, :3].T
        return change

    def _stale(self) -> bool:
        """Whether the item has tipped since the plan."""
        return bool(self._change()[2, 2] < math.cos(0.25))

    def _clear(self) -> float:
        """The height at which the tool lines up."""
        return float(self._world.vertices(self._body)[:, 2].max() + self._world.cell.gripper.tip + CLEAR)

    def effort(self, tool: Array, task: Task) -> float:
        """The cost of the grasp that would be taken, and of the way to it."""
        grasp = self._grasp(tool, 0.0, task.swing)
        return math.inf if grasp is None else float(grasp[6])

    def _grasp(self, tool: Array, to_turn: float, swing: float) -> Array | None:
        """The grasp to go for, carried along with the item."""
        tumbling = np.abs(self._world.data.joint(self._body.name).qvel[3:]).max() > 0.5
        if self._stale() and not tumbling:
            self._plan()
        if not self.can_grasp:
            return None
        change = self._change()
        yaw = math.atan2(change[1, 0], change[0, 0])
        found = self._grasps.copy()
        found[:, :2] = (
            turn(found[:, :2] - self._centre, yaw) + self._world.data.body(self._body.name).xipos[:2]
        )
        found[:, 3] = tool[5] + (found[:, 3] + yaw - tool[5] + np.pi / 2) % np.pi - np.pi / 2
        found = np.concatenate([found + np.eye(7)[3] * flip for flip in (0, -np.pi, np.pi)])
        twist, limit = found[:, 3] - self._kinematics.neutral_yaw(tool) - swing, self._kinematics.max_turn
        # In Rotate, a turn that the wrist has no room for either way round needs a second grasp.
        turns = np.array([[to_turn], [to_turn - math.copysign(2 * np.pi, to_turn)]])
        beyond = np.clip((np.abs(twist + turns) - limit) / SPARE_TURN + 1, 0, 1)
        found[:, 6] += (
            TURN_COST * np.abs(found[:, 3] - tool[5])
            + TRAVEL_COST * np.hypot(*(found[:, :2] - tool[:2]).T)
            + 100 * (np.abs(twist) > limit + OVERTURN)
            + (abs(to_turn) > 2 * SPARE_TURN) * REGRASP_COST * beyond.min(axis=0)
        )
        best: Array = found[np.argmin(found[:, 6])]
        return best

    def advise(self, tool: Array, opening: float, task: Task, to_turn: float) -> Advice:
        world, gripper = self._world, self._world.cell.gripper
        poses, openings = np.tile(tool * (1, 1, 1, 0, 0, 1), (STEPS, 1)), np.zeros(STEPS)
        if self._body not in world.bodies or world.vertices(self._body)[:, 2].max() < GONE_BELOW:
            return self._give_up(tool, tool[2] + 0.04)
        heights = world.vertices(self._body)[:, 2]
        rotating = task.skill == "rotate"
        lift, done = (TURN_HEIGHT, TURN_HEIGHT / 6) if rotating else (LIFT, DONE_HEIGHT)
        if task.gripping and world.pinched(self._body):
            lifting = np.arange(STEPS) >= (0 if task.holding else 2)
            poses[lifting, 2] += max(lift - heights.min(), 0.02)
            return Advice(poses, openings, Status.DONE if heights.min() > done else Status.RUNNING)

        clear = self._clear()
        if rotating and abs(to_turn) < ALIGNED and not task.gripping and tool[2] > clear:
            return Advice(poses, openings + gripper.stroke, Status.DONE)
        grasp = self._grasp(tool, to_turn, task.swing)
        if grasp is None or (task.gripping and opening < 0.002):
            return self._give_up(tool, clear + 0.04)

        target = Grasp(np.array([*grasp[:3], 0, 0, grasp[3]]), float(grasp[4]), float(grasp[5]), self._doubt)
        return target.advise(gripper, tool, opening, task.gripping, clear, lift)
