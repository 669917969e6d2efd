"""How the time from frames to actions grows with the images, the cameras and the objects in view."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from gem_core.cell import Cell, Placement, load_cell
from gem_core.kinematics import Kinematics
from gem_core.values import Phase, Task, Track, Tracks
from gem_learning.timing import fuse_with_open3d
from gem_perception.stage import Perception
from gem_policy.network import Network
from gem_policy.stage import Policy
from gem_sim.cameras import Cameras, lenses_of
from gem_sim.scenario import Scenario, draw_episode
from gem_sim.world import FRAME_TICKS, World, standing_at
from gem_tracking.stage import Tracking
from gem_tracking.target import WINDOW

# Width, height, cameras and objects.
CASES = (
    *((*size, 2, 1) for size in ((320, 240), (640, 480), (1280, 720))),
    *((640, 480, cameras, 1) for cameras in (1, 4)),
    *((640, 480, 2, objects) for objects in (5, 20)),
    (1280, 720, 4, 20),
)
PITCH, RADIUS = 0.13, 0.045  # Between the objects, and of the largest.
OPEN3D_EVERY = 10  # Frames.


def _cell(cameras: int) -> Cell:
    """The Panda's wrist camera, and fixed ones in a row along the belt."""
    cell = load_cell()
    wrist, fixed = cell.cameras.values()
    x, y, z = fixed.pose.xyz
    row = {
        f"fixed{index}": fixed.model_copy(
            update={"pose": Placement(xyz=(x, y + shift, z), rpy=fixed.pose.rpy)}
        )
        for index, shift in enumerate((0, -0.3, 0.3)[: cameras - 1])
    }
    return cell.model_copy(update={"cameras": {"wrist": wrist} | row})


def _world(cell: Cell, objects: int) -> World:
    """A standing belt with two rows of small objects. The tool is over the first."""
    scenario = Scenario(belt_speed=0)
    places = sorted(itertools.product(PITCH * np.arange(-6, 4), (-0.08, 0.08)), key=lambda at: abs(at[0]))
    drawn = (draw_episode(seed, cell, scenario)[1][0] for seed in itertools.count())
    small = (it for it in drawn if np.hypot(*np.concatenate(it.item.solids).T[:2]).max() < RADIUS)
    start = standing_at(cell, Kinematics(cell).neutral_pose(np.array([*places[0], 0.2])))
    world = World(cell, scenario, draw_episode(0, cell, scenario)[0], start)
    world.add_all([replace(each, x=x, y=y) for (x, y), each in zip(places[:objects], small, strict=False)])
    return world


def _case(network: Network, world: World, cameras: Cameras, repeats: int) -> dict[str, list[float]]:
    cell, kinematics = world.cell, Kinematics(world.cell)
    perception, policy, tracking = Perception(cell), Policy(cell, network), Tracking(cell)
    task = Task(0.0, "pick", Phase.INTERACT, 0, 0, cell.gripper.stroke, False, False)
    target = Tracks(
        0.0, (Track.still(0, 0.0, kinematics.tool_pose(world.joints().positions)[:3] * (1, 1, 0)),)
    )
    fusion, whole, open3d = [], [], []
    for count in range(WINDOW + repeats):  # The tracker takes longest once its window is full.
        for _ in range(FRAME_TICKS):
            world.step()
        frames, joints, began = cameras.capture(), world.joints(), time.perf_counter()
        cloud = perception.fuse(frames, [joints] * len(frames))
        fusion.append(time.perf_counter() - began)
        tracking.update(policy.infer(cloud, task, target)[0], task)
        whole.append(time.perf_counter() - began)
        if count % OPEN3D_EVERY == 0:
            began = time.perf_counter()
            fuse_with_open3d(frames, joints, cell, kinematics)
            open3d.append(time.perf_counter() - began)
    return {"fusion": fusion[WINDOW:], "fusion_open3d": open3d[1:], "sense_to_action": whole[WINDOW:]}


def measure(network: Network, repeats: int) -> Iterator[tuple[str, list[float]]]:
    """The seconds that each repeat took, under names such as `fusion/640x480/2_cameras/5_objects`."""
    torch.set_num_threads(1)
    for width, height, cameras, objects in CASES:
        world = _world(_cell(cameras), objects)
        for name, seconds in _case(network, world, Cameras(world, lenses_of(width, height)), repeats).items():
            yield f"{name}/{width}x{height}/{cameras}_cameras/{objects}_objects", seconds
