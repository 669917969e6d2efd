"""The policy's mask and grasps on one saved frame, with no robot."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw

from gem_core.cell import Box, Cell
from gem_core.errors import GemError
from gem_core.geometry import project, turn
from gem_core.kinematics import Kinematics
from gem_core.values import Array, Cloud, Frame, Phase, Task, Track, Tracks
from gem_perception.agreement import back_project
from gem_perception.voxels import VOXEL, VoxelGrid
from gem_policy.network import Network
from gem_policy.stage import Policy
from gem_tracking.instances import separate, top_centroid

HALF_SIDE = 0.5
PLANE_TRIES, PLANE_BAND = 300, 0.004
MOST_OBJECTS, LEAST_POINTS = 12, 12
LOOKS = 6
MASK_COLOR, GRASP_COLOR = (60, 255, 90, 120), (255, 40, 40)


@dataclass(frozen=True)
class Reading:
    """`grasps` are rows of x, y, z, yaw and opening. All is in a belt frame on the frame's largest plane."""

    camera_to_belt: Array
    roughness: float  # The spread of the plane's voxels about it.
    mask: Array
    grasps: Array


def read_scene(frame: Frame, cell: Cell, network: Network) -> Reading:
    """The largest plane is taken for the belt. For each object, an imagined tool is steered from above it."""
    pose = _belt_pose(back_project(frame, 4))
    lower, upper = (-HALF_SIDE, -HALF_SIDE, cell.view.lower[2]), (HALF_SIDE, HALF_SIDE, cell.view.upper[2])
    grid = VoxelGrid(Box(lower=lower, upper=upper))
    grid.add(frame, pose, True)
    kinematics, policy = Kinematics(cell), Policy(cell, network)
    cloud = Cloud(
        0.0, *grid.take(), kinematics.neutral_pose(np.array([0, 0, cell.ready[2]])), cell.gripper.stroke
    )
    mask = policy.infer(cloud, None, None)[0].points
    objects = [each for each in separate(mask) if len(each) >= LEAST_POINTS][:MOST_OBJECTS]
    grasps = [_grasp(policy, kinematics, cloud, top_centroid(each), n) for n, each in enumerate(objects)]
    heights = cloud.points[:, 2]
    return Reading(pose, float(heights[np.abs(heights) < 0.012].std()), mask, np.reshape(grasps, (-1, 5)))


def _belt_pose(points: Array) -> Array:
    """The camera in a frame that lies on the largest plane, at the middle of what is seen of that."""
    if len(points) < 100:
        raise GemError("the frame has next to no depth readings")
    rng = np.random.default_rng(0)
    points = points[rng.permutation(len(points))[:4000]]
    corners = points[rng.integers(len(points), size=(3, PLANE_TRIES))]
    normals = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    lengths = np.linalg.norm(normals, axis=1)
    near = np.abs(points @ normals.T - (corners[0] * normals).sum(axis=1)) < PLANE_BAND * lengths
    plane = points[near[:, near.sum(axis=0).argmax()]]
    origin = plane.mean(axis=0)
    along, _, up = np.linalg.svd(plane - origin, full_matrices=False)[2]
    up = -up * np.sign(up @ origin)
    pose = np.eye(4)
    pose[:3, :3] = along, np.cross(up, along), up
    pose[:3, 3] = -pose[:3, :3] @ origin
    return pose


def _grasp(policy: Policy, kinematics: Kinematics, cloud: Cloud, anchor: Array, number: int) -> Array:
    """The picture cannot change as the tool comes down, so it only lines up; the chunk says the rest."""
    tool, opening = kinematics.tracking_pose(anchor), cloud.opening
    tracks = Tracks(0.0, (Track.still(number, 0.0, anchor),))
    for look in range(LOOKS):
        task = Task(0.2 * look, "pick", Phase.INTERACT, number, number, opening, False, False)
        chunk = policy.infer(replace(cloud, stamp=task.stamp, tool_pose=tool, opening=opening), task, tracks)[
            1
        ]
        assert chunk
        poses = kinematics.tracking_pose(anchor) + chunk.offsets
        tool = np.array([*poses[0, :2], max(poses[0, 2], anchor[2] + 0.04), 0, 0, poses[0, 5]])
        opening = float(np.clip(chunk.openings[0], 0.03, kinematics.stroke))
    return np.array([*tool[:2], poses[:, 2].min(), tool[5], opening])


def draw(frame: Frame, reading: Reading, cell: Cell) -> Image.Image:
    """The colour image with the mask in green, and each grasp's two fingers in red."""

    def pixels(points: Array) -> Array:
        rays = project(frame.intrinsics.matrix, reading.camera_to_belt, points)
        return (
            np.column_stack([rays[:, :2], np.full(len(rays), frame.intrinsics.fx * VOXEL / 2)]) / rays[:, 2:]
        )

    picture = Image.fromarray(frame.color)
    pen = ImageDraw.Draw(picture, "RGBA")
    for u, v, radius in pixels(reading.mask).tolist():
        pen.ellipse((u - radius, v - radius, u + radius, v + radius), MASK_COLOR)
    half = cell.gripper.finger[0] / 2
    for x, y, z, yaw, opening in reading.grasps.tolist():
        ends = np.array([(-half, -1), (half, -1), (-half, 1), (half, 1), (0, -1), (0, 1)]) * (1, opening / 2)
        lines = pixels(np.column_stack([turn(ends, yaw) + np.array([x, y]), np.full(6, z)]))[:, :2].reshape(
            3, 4
        )
        for line, width in zip(lines.tolist(), (5, 5, 1), strict=True):
            pen.line(line, GRASP_COLOR, width)
    return picture
