"""One demonstration on a standing belt, labelled by the expert."""

from collections import deque
from dataclasses import replace

import numpy as np

from gem_control.composition import combined_goal
from gem_control.goal import Goal
from gem_core.cell import Cell
from gem_core.values import ACTION_PERIOD, ActionChunk, Array, Cloud, Phase, Status, Task, Track, Tracks
from gem_learning.dataset import Sample
from gem_learning.disturbance import Disturbance
from gem_learning.staging import stage_pick, stage_place
from gem_learning.variation import vary_cell
from gem_perception.stage import Perception
from gem_policy import views
from gem_policy.config import Preprocessing
from gem_policy.network import Network
from gem_policy.stage import Policy
from gem_sim.cameras import Cameras
from gem_sim.expert import Advice, PickExpert
from gem_sim.place_expert import PlaceExpert
from gem_sim.scenario import Split
from gem_sim.world import FRAME_TICKS

MAX_TIME = 4.0
VANISHING = 0.04  # The share of picks in which the target is taken away.


class Demonstration:
    """The expert drives, or with a `student` that network does and the expert only labels (DAgger).

    Put and Insert begin with a pick, so theirs show only the second half.
    """

    def __init__(
        self, cell: Cell, skill: str, seed: int, student: Network | None = None, objects: str = "seen"
    ) -> None:
        self._skill = skill
        self._expert: PickExpert | PlaceExpert
        self._rng = rng = np.random.default_rng([Split.TRAIN, seed])
        cell = vary_cell(cell, rng) if rng.random() < 0.5 else cell
        self._rig, self._expert, self._hover = (
            stage_pick(cell, objects, rng) if skill == "pick" else stage_place(cell, skill, objects, rng)
        )
        self._cameras, self._perception = Cameras(self._rig.world), Perception(cell)
        self._student = Policy(cell, student) if student else None
        self._settings = student.config.preprocessing if student else Preprocessing()

    def run(self) -> list[Sample]:
        """Samples at the memory's cadence. Only the frames that are needed are rendered."""
        rng, rig, world, picking = self._rng, self._rig, self._rig.world, self._skill == "pick"
        stride = round(self._settings.memory_period / ACTION_PERIOD) * FRAME_TICKS
        disturbance = Disturbance(rng, self._skill, roam=not self._student and rng.random() < 0.6)
        delay, anchor_error = rng.uniform(0.045, 0.1), rng.normal(0, (0.008, 0.008, 0.003))
        vanish_at = rng.uniform(0, 1) if picking and rng.random() < VANISHING else np.inf
        anchor, goal = self._expert.anchor(), Goal(self._hover, rig.commanded)
        began, first_tick, hang = world.time, world.ticks, 0.0 if picking else 1.0
        samples: list[Sample] = []
        chunks: deque[ActionChunk] = deque()
        while world.time < began + MAX_TIME and not world.diverged:
            if world.frame_due:
                if world.time > vanish_at and rig.bodies[0] in world.bodies:
                    world.remove(rig.bodies[0])
                if rig.bodies[0] in world.bodies and not (picking and rig.grip.gripping):
                    anchor = self._expert.anchor() + anchor_error
                grip = rig.grip
                task = Task(
                    world.time,
                    self._skill,
                    Phase.INTERACT,
                    0,
                    0,
                    rig.commanded,
                    grip.gripping,
                    grip.holding,
                    hang,
                )
                advice = self._expert.advise(rig.tool, rig.joints.opening, task)
                recording = (world.ticks - first_tick) % stride == 0
                chunk = advice.chunk(world.time, task, anchor, rig.kinematics)
                if recording or self._student:
                    cloud = self._perception.fuse(
                        self._cameras.capture(), [rig.joints] * len(world.cell.cameras)
                    )
                    chunk = self._ask_student(cloud, task, anchor) or chunk
                    if recording:
                        samples.append(self._sample(not samples, cloud, anchor, task, advice))
                        if advice.status != Status.RUNNING:
                            break
                chunks.append(chunk)

            while len(chunks) > 1 and world.time - chunks[1].stamp >= delay:
                chunks.popleft()
            if world.time - chunks[0].stamp >= delay:
                goal = combined_goal(rig.kinematics, None, chunks[0], world.time, world.time) or goal
            rig.step(disturbance.apply(goal, world.time - began, self._hover))
        return samples

    def _ask_student(self, cloud: Cloud, task: Task, anchor: Array) -> ActionChunk | None:
        track = Track.still(0, cloud.stamp, anchor)
        return self._student.infer(cloud, task, Tracks(cloud.stamp, (track,)))[1] if self._student else None

    def _sample(self, first: bool, cloud: Cloud, anchor: Array, task: Task, advice: Advice) -> Sample:
        # The same depth fused again, with the labels for colours, gives the same voxels in the same order.
        labels = self._cameras.labels()
        painted = self._perception.fuse(labels, [self._rig.joints] * len(labels))
        kept = views.thin(cloud.points, self._settings)
        thinned = replace(cloud, points=cloud.points[kept], colors=cloud.colors[kept])
        is_object = painted.colors[kept, 0] > 127
        return Sample(first, thinned, anchor, task, is_object, advice.poses, advice.openings, advice.status)
