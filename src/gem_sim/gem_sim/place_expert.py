"""The expert for the second half of Put and Insert: it brings the item in hand into its container."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from gem_core.advice import Advice
from gem_core.geometry import apply, least_turn, matrix_to_pose, pose_to_matrix
from gem_core.values import Array, Status, Task
from gem_sim.containers import span
from gem_sim.expert import STEPS, Expert, letting_go, top_centroid, towards
from gem_sim.world import Body, World

PEG_TOLERANCE = 0.0014  # Of its worst-placed corner.
TOLERANCE, SPARE_SHARE = 0.008, 0.2  # For other items: this, and a share of the opening's spare width.
ABOVE_RIM = {"put": 0.02, "insert": 0.009}
RELEASE_WITHIN = {"put": 0.01, "insert": 0.007}
MAX_LEAN = 0.28
CREEP = 0.009
RISEN = 0.015


class PlaceExpert(Expert):
    """Lines the item up over the cavity, lowers it, lets go and lifts away."""

    def __init__(self, world: World, item: Body, container: Body) -> None:
        assert container.item.cavity
        super().__init__(world)
        self._item, self._container, self._cavity = item, container, container.item.cavity
        middle, length = span(item.vertices)
        self._middle = np.append(middle, 0)
        self._tolerance = TOLERANCE + SPARE_SHARE * (self._cavity.width - length)
        self._let_go_at = 0.0
        self._rest = self._cavity.resting_height(item.vertices - self._middle)

    def anchor(self) -> Array:
        return top_centroid(self._world, self._container)

    def advise(self, tool: Array, opening: float, task: Task, to_turn: float) -> Advice:
        world, cavity, gripper = self._world, self._cavity, self._world.cell.gripper
        poses, openings = np.tile(tool * (1, 1, 1, 0, 0, 1), (STEPS, 1)), np.zeros(STEPS)
        if not task.holding:
            over = task.gripping or tool[2] > self._let_go_at + RISEN
            status = Status.DONE if world.inside(self._item, self._container) else Status.FAILED
            return self._leave(tool, opening, task, status if over else Status.RUNNING)

        self._held_width, self._let_go_at = opening, tool[2]
        item, container = world.pose(self._item.name), world.pose(self._container.name)
        middle, twist = apply(item, self._middle), self._twist(item, container, tool, task)
        # A peg that has tipped in the fingers is stood upright again. Other items go in as they hang.
        lean = np.cross(item[:3, 2], (0, 0, 1)) * (task.skill == "insert")
        lean *= min(1.0, MAX_LEAN / (np.linalg.norm(lean) + 1e-9))
        change = (Rotation.from_euler("z", twist) * Rotation.from_rotvec(lean)).as_matrix()
        wanted = pose_to_matrix(tool)
        wanted[:3, :3] = change @ wanted[:3, :3]
        centre = apply(container, np.append(cavity.outline.mean(axis=0), 0))[:2]
        poses[:, :2] = centre + (change @ (tool[:3] - middle))[:2]
        poses[:, 3:5] = np.clip(matrix_to_pose(wanted)[3:5], -MAX_LEAN, MAX_LEAN) * (task.skill == "insert")
        poses[:, 5] += twist
        hang = tool[2] - world.vertices(self._item)[:, 2].min()
        clear = cavity.rim + hang + ABOVE_RIM[task.skill]
        low = max(self._rest + hang + 0.002, cavity.rim + gripper.tip + 0.004)  # The fingers stay out.

        # The later steps come from a rough model of the tool following its setpoints.
        distance, z = math.dist(middle[:2], centre), float(tool[2])
        swing = math.hypot(twist, 0.7 * np.linalg.norm(lean))
        radius, rise = 0.7 * float(np.ptp(cavity.outline, axis=0).max() / 2), middle[2] - tool[2]
        tolerance = PEG_TOLERANCE if task.skill == "insert" else self._tolerance
        for step in range(STEPS):
            error, entered = math.hypot(distance, swing * radius) / tolerance, z + rise < cavity.rim - 0.005
            error /= 3 if entered else 1
            if error < 1.3 and z < low + RELEASE_WITHIN[task.skill]:
                letting_go(poses[step:], openings[step:], low, opening)
                break
            height = low + (max(clear, low) - low) * min(max((error - 1) / 0.5, 0), 1)
            if task.skill == "insert" and not entered:  # A close look first, then a gentle entry.
                height = max(height, min(clear, z - CREEP))
            poses[step, 2] = height
            distance, swing, z = towards(distance, 0, 0.3), towards(swing, 0, 1.5), towards(z, height, 0.3)
        return Advice(poses, openings, Status.RUNNING)

    def _twist(self, item: Array, container: Array, tool: Array, task: Task) -> float:
        """The least turn, within the wrist's range, that matches the item to the cavity."""
        if not self._cavity.symmetry:
            return 0.0
        period = 2 * math.pi / self._cavity.symmetry
        twist = math.atan2(container[1, 0], container[0, 0]) - math.atan2(item[1, 0], item[0, 0])
        return least_turn(twist, period, self._kinematics.room(tool, task.swing))
