"""How long each stage takes, on the frames of a simulated pick with two 640x480 cameras."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from gem_core.advice import Observation
from gem_core.cell import Cell, load_cell
from gem_core.errors import GemError
from gem_core.kinematics import Kinematics
from gem_core.values import Array, Cloud, Frame, Joints, Phase, Task, Tracks
from gem_learning import models
from gem_learning.baselines.config import BaselineConfig
from gem_perception.stage import Perception
from gem_perception.voxels import VOXEL
from gem_policy import views
from gem_policy.actor import Actor
from gem_policy.network import Network
from gem_policy.stage import Policy
from gem_runtime.stack import Stack
from gem_sim.cameras import Cameras, lenses_of
from gem_sim.feed import begin_episode
from gem_sim.scenario import Scenario
from gem_sim.world import standing_at
from gem_tracking.stage import Tracking

EPISODES = 3


@dataclass(frozen=True)
class Moment:
    """One exposure during an interaction, when the policy has the most to do."""

    frames: list[Frame]
    joints: Joints
    cloud: Cloud
    task: Task
    tracks: Tracks


def open3d_points(frames: Sequence[Frame], poses: Sequence[Array], cell: Cell) -> Any:
    """The plain Open3D pipeline: back-project, transform and crop each frame, and merge them."""
    import open3d

    geometry, merged = open3d.geometry, open3d.geometry.PointCloud()
    box = geometry.AxisAlignedBoundingBox(cell.view.lower, cell.view.upper)
    for frame, pose in zip(frames, poses, strict=True):
        lens = frame.intrinsics
        image = geometry.RGBDImage.create_from_color_and_depth(
            geometry.Image(frame.color), geometry.Image(frame.depth), 1 / frame.depth_scale, 10.0, False
        )
        camera = open3d.camera.PinholeCameraIntrinsic(lens.width, lens.height, lens.matrix)
        merged += geometry.PointCloud.create_from_rgbd_image(image, camera, np.linalg.inv(pose)).crop(box)
    return merged


def fuse_with_open3d(frames: Sequence[Frame], joints: Joints, cell: Cell, kinematics: Kinematics) -> object:
    """The peer of `Perception.fuse`."""
    parents = {"wrist": kinematics.frames(joints.positions)[-1], "fixed": kinematics.base_to_belt}
    poses = [parents[camera.mount] @ camera.pose.matrix for camera in cell.cameras.values()]
    return open3d_points(frames, poses, cell).voxel_down_sample(VOXEL)


def _record(cell: Cell, network: Network) -> tuple[list[Moment], list[float]]:
    """Moments from a few picks, and the seconds that each of their control steps took."""
    moments, steps, scenario = [], [], Scenario(belt_speed=0.25)
    for seed in range(EPISODES):
        world, judge = begin_episode(cell, scenario, seed, standing_at(cell))
        cameras, stack = Cameras(world, lenses_of(640, 480)), Stack(cell, network, scenario.sensing_delay)
        stack.control.start("pick")
        while not judge.update():
            joints, task = world.joints(), stack.control.task
            frames = cameras.capture() if world.frame_due else []
            began = time.perf_counter()
            command = stack.step(joints, frames)
            if not frames:
                steps.append(time.perf_counter() - began)
            elif task.phase == Phase.INTERACT and stack.percept:
                moments.append(Moment(frames, joints, stack.percept.cloud, task, stack.percept.tracks))
            if command:
                world.command(command.positions, command.opening)
            world.step()
    return moments, steps


def _time(work: Callable[[Moment], object], moments: Sequence[Moment], repeats: int) -> list[float]:
    work(moments[0])
    seconds = []
    for moment in itertools.islice(itertools.cycle(moments), repeats):
        began = time.perf_counter()
        work(moment)
        seconds.append(time.perf_counter() - began)
    return seconds


def measure(network: Network, repeats: int) -> dict[str, list[float]]:
    """The seconds that each repeat of each part took."""
    torch.set_num_threads(1)  # As in the policy node.
    cell = load_cell()
    moments, steps = _record(cell, network)
    if not moments:
        raise GemError("this checkpoint finds no objects, so there are no actions to time")
    perception, policy, kinematics = Perception(cell), Policy(cell, network), Kinematics(cell)

    def fuse(moment: Moment) -> Cloud:
        return perception.fuse(moment.frames, [moment.joints] * len(moment.frames))

    def sense(tracking: Tracking, moment: Moment) -> object:
        return tracking.update(policy.infer(fuse(moment), moment.task, moment.tracks)[0], moment.task)

    untrained = models.build(BaselineConfig(baseline="dp3", chunk=16))  # Weights change no time.
    dp3, plain_dp3 = Actor(cell, untrained.eval()), Actor(cell, untrained, compiled=False)

    def denoise(actor: Actor, moment: Moment) -> object:
        cloud = moment.cloud.only(views.thin(moment.cloud.points, network.config.preprocessing))
        return actor.act(Observation(cloud, cloud.tool_pose[:3], moment.task))

    timed = partial(_time, moments=moments, repeats=repeats)
    return {
        "fusion": timed(fuse),
        "fusion_open3d": timed(
            lambda moment: fuse_with_open3d(moment.frames, moment.joints, cell, kinematics)
        ),
        "policy": timed(lambda moment: policy.infer(moment.cloud, moment.task, moment.tracks)),
        "policy_dp3": timed(partial(denoise, dp3)),
        "policy_dp3_torch": timed(partial(denoise, plain_dp3)),
        "sense_to_action": timed(partial(sense, Tracking(cell))),
        "control_step": steps,
    }
