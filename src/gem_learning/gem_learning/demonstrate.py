"""One demonstration on a standing belt, labelled by the expert."""

from collections import deque
from dataclasses import replace

import numpy as np

from gem_control.composition import combined_goal
from gem_control.goal import Goal
from gem_control.grip import Grip
from gem_control.servo import Servo
from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, ActionChunk, Array, Cloud, Phase, Status, Task, Track, Tracks
from gem_learning.dataset import Sample
from gem_learning.disturbance import Disturbance
from gem_learning.variation import scatter, vary_cell
from gem_perception.stage import Perception
from gem_policy import views
from gem_policy.config import Preprocessing
from gem_policy.network import Network
from gem_policy.stage import Policy
from gem_sim import grasps
from gem_sim.cameras import Cameras
from gem_sim.expert import Advice, PickExpert
from gem_sim.scenario import Scenario, Split, draw_conditions
from gem_sim.world import FRAME_TICKS, World, standing_at

MAX_TIME = 4.0
START_SPREAD = np.array([0.015, 0.015, 0.012, 0, 0, 0.3])
VANISHING = 0.04  # The share of episodes in which the target is taken away.


class Demonstration:
    """The expert drives, or with a `student` that network does and the expert only labels (DAgger)."""

    def __init__(self, cell: Cell, seed: int, student: Network | None = None, objects: str = "seen") -> None:
        self._rng = rng = np.random.default_rng([Split.TRAIN, seed])
        cell = vary_cell(cell, rng) if rng.random() < 0.5 else cell
        scenario = Scenario(belt_speed=0, ideal=rng.random() < 0.05)
        self._kinematics = Kinematics(cell)
        target, *others = scatter(cell, objects, rng)
        while not grasps.possible(target.item.solids, cell):
            target, *others = scatter(cell, objects, rng)
        top = max(solid[:, 2].max() for solid in target.item.solids)
        self._hover = self._kinematics.tracking_pose(np.array([target.x, target.y, top]))
        start = standing_at(cell, self._hover + START_SPREAD * rng.normal(size=6))
        self._world = world = World(cell, scenario, draw_conditions(rng, cell, scenario), start)
        self._body = [world.add(placed) for placed in (target, *others)][0]  # noqa: RUF015
        self._expert = PickExpert(world, self._body)
        self._cameras, self._perception = Cameras(world), Perception(cell)
        self._servo, self._grip = (
            Servo(cell, self._kinematics, start),
            Grip(cell.gripper, cell.control.arm_lag),
        )
        self._student = Policy(cell, student) if student else None
        self._settings = student.config.preprocessing if student else Preprocessing()

    def run(self) -> list[Sample]:
        """Samples at the memory's cadence. Only the frames that are needed are rendered."""
        rng, world, grip = self._rng, self._world, self._grip
        stride = round(self._settings.memory_period / ACTION_PERIOD)
        disturbance = Disturbance(rng, roam=not self._student and rng.random() < 0.6)
        delay, anchor_error = rng.uniform(0.045, 0.1), rng.normal(0, (0.008, 0.008, 0.003))
        vanish_at = rng.uniform(0, 1) if rng.random() < VANISHING else np.inf
        anchor, goal = self._expert.anchor(), Goal(self._hover, 1.0)
        commanded = world.cell.gripper.stroke
        samples: list[Sample] = []
        chunks: deque[ActionChunk] = deque()
        while world.time < MAX_TIME and not world.diverged:
            joints = world.joints()
            tool = self._kinematics.tool_pose(joints.positions)
            grip.update(world.time, joints, commanded)
            if world.frame_due:
                if world.time > vanish_at and world.bodies[:1] == [self._body]:
                    world.remove(self._body)
                if self._body in world.bodies and not grip.gripping:
                    anchor = self._expert.anchor() + anchor_error
                task = Task(world.time, "pick", Phase.INTERACT, 0, 0, commanded, grip.gripping, grip.holding)
                advice = self._expert.advise(tool, joints.opening, task)
                recording = world.ticks // FRAME_TICKS % stride == 0
                chunk = advice.chunk(world.time, task, anchor, self._kinematics)
                if recording or self._student:
                    cloud = self._perception.fuse(self._cameras.capture(), [joints] * len(world.cell.cameras))
                    chunk = self._ask_student(cloud, task, anchor) or chunk
                    if recording:
                        samples.append(self._sample(not samples, cloud, anchor, task, advice))
                        if advice.status != Status.RUNNING:
                            break
                chunks.append(chunk)

            while len(chunks) > 1 and world.time - chunks[1].stamp >= delay:
                chunks.popleft()
            if world.time - chunks[0].stamp >= delay:
                goal = combined_goal(self._kinematics, None, chunks[0], world.time, world.time) or goal
            command = self._servo.step(
                world.time, disturbance.apply(goal, world.time, self._hover), tool, world.time
            )
            commanded = command.opening
            world.command(command.positions, commanded)
            world.step()
        return samples

    def _ask_student(self, cloud: Cloud, task: Task, anchor: Array) -> ActionChunk | None:
        track = Track.still(0, cloud.stamp, anchor)
        return self._student.infer(cloud, task, Tracks(cloud.stamp, (track,)))[1] if self._student else None

    def _sample(self, first: bool, cloud: Cloud, anchor: Array, task: Task, advice: Advice) -> Sample:
        # The same depth fused again, with the labels for colours, gives the same voxels in the same order.
        labels = self._cameras.labels()
        painted = self._perception.fuse(labels, [self._world.joints()] * len(labels))
        kept = views.thin(cloud.points, self._settings)
        thinned = replace(cloud, points=cloud.points[kept], colors=cloud.colors[kept])
        is_object = painted.colors[kept, 0] > 127
        return Sample(first, thinned, anchor, task, is_object, advice.poses, advice.openings, advice.status)
