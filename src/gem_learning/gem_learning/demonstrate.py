"""One demonstration on a standing belt, labelled by the expert."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from gem_control.composition import combined_goal
from gem_control.goal import Goal
from gem_core.advice import Advice, Observation
from gem_core.cell import Cell
from gem_core.geometry import least_turn, wrap
from gem_core.values import ACTION_PERIOD, PAIRED, ActionChunk, Array, Cloud, Frame, Phase, Status, Task
from gem_learning.dataset import Sample
from gem_learning.disturbance import Disturbance
from gem_learning.staging import Rig, stage_pick, stage_place, stage_spoon
from gem_learning.variation import vary_cell
from gem_perception.stage import Perception
from gem_policy import pictures, state, views
from gem_policy.actor import Actor
from gem_policy.config import Preprocessing
from gem_policy.network import Network
from gem_sim.cameras import Cameras
from gem_sim.expert import Expert
from gem_sim.scenario import Split
from gem_sim.turn_expert import TurnExpert
from gem_sim.world import FRAME_TICKS

MAX_TIME = 4.0  # For each half of a skill.
VANISHING = 0.03  # The share of picks in which the target is taken away.
LOST = 0.33  # A target that is knocked this far away would give labels that swamp the rest.
ARRIVED = 0.04
ROAMING = 0.7
TURN_NOISE = 0.008
HANG_NOISE = 0.001


class Demonstration:
    """The expert drives, or with a `student` that network does and the expert only labels (DAgger).

    Put and Insert begin with a pick, so theirs show only the second half. `images` are kept with the clouds.
    """

    calm = False  # Whether the tool goes undisturbed, and the target is never taken away.

    def __init__(
        self,
        cell: Cell,
        skill: str,
        seed: int,
        student: Network | None = None,
        objects: str = "seen",
        images: bool = False,
    ) -> None:
        self._skill, self._images, self._driven = skill, images, student is not None
        self._frames: list[Frame] = []
        self._expert: Expert
        self._rng = rng = np.random.default_rng([Split.TRAIN, seed])
        self._rig, self._expert, self._hover = self._stage(cell, objects, rng)
        cell = self._rig.world.cell
        self._cameras, self._perception = Cameras(self._rig.world), Perception(cell)
        self._student = Actor(cell, student) if student else None
        self._settings = student.config.preprocessing if student else Preprocessing()
        # Small turns are what a second try sees, and none at all is an item that lies as it should.
        self._goal = self._heading() + rng.uniform(-1, 1) * rng.choice([np.pi, 0.2], p=[0.8, 0.2])
        self._period = 2 * np.pi / rng.choice([1, 2, 4], p=[0.6, 0.3, 0.1])

    def _stage(self, cell: Cell, objects: str, rng: np.random.Generator) -> tuple[Rig, Expert, Array]:
        cell = vary_cell(cell, rng) if rng.random() < 0.5 else cell
        if self._skill in PAIRED:
            return stage_place(cell, self._skill, objects, rng)
        return (stage_spoon if self._skill == "canteen" else stage_pick)(cell, objects, rng)

    def run(self) -> list[Sample]:
        """Samples at the memory's cadence."""
        samples = self._half()
        if self._skill == "rotate" and samples[-1].status == Status.DONE and self._rig.grip.holding:
            self._expert = TurnExpert(self._rig.world, self._rig.bodies[0])
            self._hover, self._rig.hang = self._rig.tool.copy(), self._rig.grasp_height
            samples += self._half()
        return samples

    def _heading(self) -> float:
        pose = self._rig.world.pose(self._rig.bodies[0].name)
        return math.atan2(pose[1, 0], pose[0, 0])

    def _to_turn(self) -> float:
        """What registration would say, with its noise."""
        rig = self._rig
        if self._skill != "rotate" or rig.bodies[0] not in rig.world.bodies:
            return 0.0
        error = self._goal - self._heading() + self._rng.normal(0, TURN_NOISE)
        if not rig.grip.holding:
            return wrap(error, self._period)
        return least_turn(error, self._period, rig.kinematics.room(rig.tool))

    def _half(self) -> list[Sample]:
        """One attempt. Only the frames that are needed are rendered."""
        rng, rig, world, picking = self._rng, self._rig, self._rig.world, not self._rig.hang
        stride = round(self._settings.memory_period / ACTION_PERIOD) * FRAME_TICKS
        roam = not self._student and rng.random() < ROAMING
        disturbance = Disturbance(rng, "pick" if picking else self._skill, roam)
        delay, anchor_error = rng.uniform(0.045, 0.1), rng.normal(0, (0.008, 0.008, 0.002))
        vanish_at = rng.uniform(0, 1) if picking and rng.random() < VANISHING and not self.calm else np.inf
        anchor, goal = self._expert.anchor(), Goal(self._hover, rig.commanded)
        began, first_tick, arrived = world.time, world.ticks, np.inf
        hang = rig.hang and rig.hang + rng.normal(0, HANG_NOISE)
        samples: list[Sample] = []
        blank = True
        chunks: deque[ActionChunk] = deque()
        while world.time < began + MAX_TIME and not world.diverged:
            if math.dist(rig.tool[:2], self._hover[:2]) < ARRIVED:
                arrived = min(arrived, world.time)
            if world.frame_due:
                if world.time > vanish_at and rig.bodies[0] in world.bodies:
                    world.remove(*rig.bodies)
                if rig.bodies[0] in world.bodies and not (picking and rig.grip.gripping):
                    anchor = self._expert.anchor() + anchor_error
                if samples and math.dist(anchor, rig.tool[:3]) > LOST:
                    break
                fingers = rig.commanded, rig.grip.gripping, rig.grip.holding
                phase = Phase.INTERACT if arrived <= world.time else Phase.APPROACH
                task = Task(world.time, self._skill, phase, 0, int(picking), *fingers, hang)
                to_turn = self._to_turn()
                advice = self._expert.advise(rig.tool, rig.joints.opening, task, to_turn)
                recording = (world.ticks - first_tick) % stride == 0
                followed: Advice | None = advice
                # The student thinks on every other frame, which halves the cost of its demonstrations.
                thinking = self._student and (world.ticks - first_tick) % (2 * FRAME_TICKS) == 0
                if recording or thinking:
                    cloud, kept = self._look(anchor)
                    if self._student:
                        followed = self._student.act(Observation(cloud, anchor, task, to_turn, self._frames))
                    if recording:
                        facts = state.describe(cloud, anchor, task, to_turn, rig.kinematics)
                        samples.append(self._sample(blank, cloud, kept, task, facts, advice))
                        blank = phase == Phase.APPROACH  # The memory is kept only in an interaction.
                        if advice.status != Status.RUNNING:
                            break
                if followed and (thinking or not self._student):
                    chunks.append(followed.chunk(world.time, task, anchor, rig.kinematics))

            while len(chunks) > 1 and world.time - chunks[1].stamp >= delay:
                chunks.popleft()
            if world.time - chunks[0].stamp >= delay:
                goal = combined_goal(rig.kinematics, None, chunks[0], world.time, world.time) or goal
            if arrived <= world.time:
                rig.step(goal if self.calm else disturbance.apply(goal, world.time - arrived, self._hover))
            else:  # As in the controller's approach.
                rig.step(replace(goal, pose=np.append(self._hover[:5], goal.pose[5])))
        return samples

    def _look(self, anchor: Array) -> tuple[Cloud, Array]:
        """The thinned cloud, and which of the fused points it kept."""
        frames = self._frames = self._cameras.capture()
        cloud = self._perception.fuse(frames, [self._rig.joints] * len(frames))
        kept = views.thin(cloud.points, self._settings)
        if self._skill == "canteen":  # A whole tray has more points than a sample holds, and a sorter's mask.
            reach = self._settings.crop_radius + 0.01
            near = kept[np.linalg.norm(cloud.points[kept, :2] - anchor[:2], axis=1) < reach]
            kept = near if len(near) else kept
        return cloud.only(kept), kept

    def _sample(
        self, first: bool, cloud: Cloud, kept: Array, task: Task, facts: Array, advice: Advice
    ) -> Sample:
        # The same depth fused again, with the labels for colours, gives the same voxels in the same order.
        labels = self._cameras.labels()
        painted = self._perception.fuse(labels, [self._rig.joints] * len(labels))
        is_object, actions = painted.colors[kept, 0] > 127, np.column_stack([advice.poses, advice.openings])
        skill, images = state.skill_of(task), pictures.shrink(self._frames) if self._images else None
        return Sample(
            first, cloud.points, cloud.colors, is_object, skill, facts, actions, advice.status, images
        )
