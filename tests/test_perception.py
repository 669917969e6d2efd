import timeit
from dataclasses import replace

import numpy as np
import open3d
import pytest
from scipy.spatial import KDTree
from test_simulator import block, empty_world

from gem_core.geometry import transform
from gem_core.values import ACTION_PERIOD, Joints
from gem_learning.timing import open3d_points
from gem_perception.stage import Perception
from gem_perception.voxels import VOXEL, VoxelGrid
from gem_sim.cameras import Cameras, pinhole
from gem_sim.items import random_item
from gem_sim.scenario import Placed, Scenario


def test_voxels_match_open3d(cell, kinematics, rng):
    world = empty_world(cell, Scenario())
    for x in (-0.6, -0.35, 0.2):
        world.add(Placed(random_item(rng), x, 0, 1))
    frames = Cameras(world).capture()
    poses = [
        world.pose("tool") @ cell.cameras["wrist"].pose.matrix,
        kinematics.base_to_belt @ cell.cameras["external"].pose.matrix,
    ]
    grid = VoxelGrid(cell.view)
    for _ in range(2):  # The second round shows that nothing of the first is left.
        for frame, pose in zip(frames, poses, strict=True):
            grid.add(frame, pose, frame.camera == "wrist")
        points, colors = grid.take()

    theirs = open3d_points(frames, poses, cell).voxel_down_sample_and_trace(
        VOXEL, cell.view.lower, cell.view.upper
    )[0]
    assert isinstance(theirs, open3d.geometry.PointCloud)
    assert len(points) == pytest.approx(len(theirs.points), rel=0.001)
    distances, nearest = KDTree(np.asarray(theirs.points)).query(points)
    # A place is kept to a 256th of a voxel, and single precision puts a few pixels over a voxel's wall.
    assert np.mean(distances < VOXEL / 256) > 0.995
    assert (
        np.mean(np.abs(colors[:, :3] - 255 * np.asarray(theirs.colors)[nearest]).max(axis=1) < 0.51) > 0.995
    )


def fuse(cell, world, change=lambda frame: frame):
    return Perception(cell).fuse([change(frame) for frame in Cameras(world).capture()], [world.joints()] * 2)


def test_depth_in_any_unit_gives_the_same_cloud(cell):
    world = empty_world(cell, Scenario())

    def in_metres(frame):
        depth = np.where(
            frame.depth > 0, frame.depth / 1000, np.resize([np.nan, np.inf, -1, -np.inf], frame.depth.shape)
        )
        return replace(frame, depth=depth.astype(np.float32), depth_scale=1.0)

    plain = fuse(cell, world).points
    for change in (
        in_metres,
        lambda frame: replace(frame, depth=frame.depth * np.uint16(10), depth_scale=1e-4),
    ):
        points = fuse(cell, world, change).points
        assert len(points) == pytest.approx(len(plain), rel=0.002)
        assert np.quantile(KDTree(plain).query(points)[0], 0.99) < 1e-4


def test_the_belt_is_level_despite_calibration_error(cell):
    errors = {"wrist": np.eye(4), "external": transform((0.004, -0.004, 0.005), (0.008, -0.008, 0))}
    points = fuse(cell, empty_world(cell, Scenario(ideal=True), camera_errors=errors)).points
    assert np.abs(points[(np.abs(points[:, 1]) < 0.18) & (points[:, 2] < 0.1), 2]).max() < 0.001


def test_the_arm_is_taken_out_and_the_object_left_in(cell):
    world = empty_world(cell, Scenario(), np.array([-0.2, 0, 0.045, 0, 0, 2.0]))
    world.add(block(-0.2))
    points = fuse(cell, world).points
    assert np.sum(points[:, 2] > 0.085) < 3
    assert (
        np.sum((np.abs(points[:, 2] - 0.04) < 0.003) & (np.hypot(points[:, 0] + 0.2, points[:, 1]) < 0.02))
        > 25
    )


def test_a_moving_wrist_with_slow_late_joint_states_sees_an_object_in_its_place(cell):
    cell = cell.model_copy(update={"cameras": {"wrist": cell.cameras["wrist"]}})
    world = empty_world(cell, Scenario(belt_speed=0, ideal=True), np.array([-0.05, 0, 0.2, 0, 0, 2.0]))
    world.add(block())
    cameras, stage, start = Cameras(world), Perception(cell), world.joints().positions
    late, clouds = [], []
    while world.time < 0.8:
        world.command(start - np.eye(7)[0] * 0.12 * (1 - np.cos(5 * world.time)), 0.08)  # Up to 0.27 m/s.
        if world.ticks % 7 == 0:
            late.append(world.joints())
        if late and late[0].stamp <= world.time - 0.04:
            stage.add_joints(late.pop(0))
        if world.frame_due:
            stage.add_frame(cameras.capture()[0])
        clouds += filter(None, [stage.poll()])
        world.step()
    assert len(clouds) >= 13
    for cloud in clouds:
        top = cloud.points[np.abs(cloud.points[:, 2] - 0.04) < 0.001]
        np.testing.assert_allclose((top.min(axis=0) + top.max(axis=0))[:2] / 2, 0, atol=0.002)


def test_frames_wait_for_joint_states_and_for_each_other(cell):
    world = empty_world(cell, Scenario())
    wrist, external = (replace(frame, stamp=1.0) for frame in Cameras(world).capture())
    stage, positions = Perception(cell), world.joints().positions
    stage.add_joints(Joints(0.99, positions, 0.08))
    stage.add_frame(wrist)
    assert stage.poll() is None
    stage.add_frame(external)
    assert stage.poll() is None
    stage.add_joints(Joints(1.01, positions, 0.06))
    assert stage.poll().opening == pytest.approx(0.07)
    assert stage.poll() is None


def test_two_1280_by_720_frames_are_fused_within_a_frame_period(cell):
    world, stage = empty_world(cell, Scenario()), Perception(cell)
    frames = Cameras(world, {"wrist": pinhole(1280, 720, 80), "fixed": pinhole(1280, 720, 87)}).capture()
    times = timeit.repeat(lambda: stage.fuse(frames, [world.joints()] * 2), number=1, repeat=6)
    assert min(times) < ACTION_PERIOD
