"""Rotate's goal as the stack gets it."""

from dataclasses import replace

import numpy as np

from gem_core.cell import Box
from gem_core.kinematics import Kinematics
from gem_core.orientation import Orientation
from gem_core.values import BELT_HEIGHT
from gem_perception.voxels import VoxelGrid
from gem_sim.cameras import Cameras
from gem_sim.world import Body, World, standing_at

HEIGHT = 0.13  # Of the tool, over the item's top.
VOXEL = 0.002


def goal_for(world: World, body: Body) -> Orientation | None:
    """The scenario's angle, or else what the wrist camera sees of the item lying at its goal."""
    placed, cell = body.placed, world.cell
    if placed.turn is None:
        return None
    if world.scenario.angle is not None:
        return Orientation(angle=placed.turn)
    kinematics, (lower, upper) = Kinematics(cell), (body.vertices.min(axis=0), body.vertices.max(axis=0))
    over = np.array([0, 0, min(upper[2] + HEIGHT, cell.workspace.upper[2])])
    studio = World(cell, world.scenario, world.conditions, standing_at(cell, kinematics.neutral_pose(over)))
    studio.add(replace(placed, x=0, y=-studio.belt_travel[1], yaw=placed.yaw + placed.turn))

    cameras, radius = Cameras(studio), float(np.linalg.norm(np.maximum(upper, -lower)[:2])) + BELT_HEIGHT
    frames = cameras.capture()
    grid = VoxelGrid(
        Box(lower=(-radius, -radius, BELT_HEIGHT), upper=(radius, radius, upper[2] + BELT_HEIGHT)), VOXEL
    )
    on_wrist = [frame for frame in frames if cell.cameras[frame.camera].mount == "wrist"]
    for frame in on_wrist or frames:
        parent = studio.pose("tool") if on_wrist else kinematics.base_to_belt
        grid.add(frame, parent @ cell.cameras[frame.camera].pose.matrix, True)
    points, colors = grid.take()
    return Orientation(points, colors=colors[:, :3])
