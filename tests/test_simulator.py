from dataclasses import replace

import mujoco
import numpy as np
import pytest
from scipy.stats import binomtest

from gem_core.values import CONTROL_PERIOD
from gem_sim.cameras import LENSES, Cameras
from gem_sim.families import FAMILIES
from gem_sim.feed import begin_episode
from gem_sim.held_out import HELD_OUT
from gem_sim.items import Item, random_item
from gem_sim.judge import PickJudge
from gem_sim.report import wilson
from gem_sim.scenario import Placed, Scenario, draw_episode
from gem_sim.solids import box
from gem_sim.world import World, standing_at


def empty_world(cell, scenario, pose=None, **conditions):
    drawn = replace(draw_episode(0, cell, scenario)[0], **conditions)
    return World(cell, scenario, drawn, standing_at(cell, pose))


def block(x=0.0, mass=0.2):
    return Placed(Item("block", [box(0.04, 0.04, 0.04)], mass, np.zeros((3, 3))), x, 0, 0)


def run(world, seconds):
    for _ in range(round(seconds / CONTROL_PERIOD)):
        world.step()


def test_every_family_keeps_to_the_rules_and_rides_the_belt(cell, rng):
    assert len(FAMILIES) >= 30
    world = empty_world(cell, Scenario())
    assert not FAMILIES.keys() & HELD_OUT.keys()
    for family in FAMILIES | HELD_OUT:
        body = world.add(Placed(random_item(rng, FAMILIES | HELD_OUT, family), 0.3, 0, 0))
        assert 0.02 - 1e-9 <= np.ptp(body.vertices, axis=0).max() <= 0.2 + 1e-9
        assert 0.01 - 1e-6 <= world.model.body(body.name).mass[0] <= 0.6 + 1e-6
        run(world, 0.5)
        np.testing.assert_allclose(world.pose(body.name)[:3, 3], (0.35, 0, 0), atol=0.004, err_msg=family)
        world.remove(body)


def test_episodes_start_beyond_the_makers_reach_in_the_middle_lanes(cell):
    for seed in range(50):
        conditions, (placed,) = draw_episode(seed, cell, Scenario())
        assert np.hypot(*(cell.belt.pose.matrix @ (placed.x, placed.y, 0, 1))[:2]) > 0.855
        assert placed.x < 0
        assert abs(placed.y) <= 0.12
        assert 0.5 <= conditions.belt_friction <= 0.9
        assert 0.8 <= conditions.pad_friction <= 1.2


def test_the_belt_drags_by_coulomb_friction(cell):
    world = empty_world(cell, Scenario(belt_speed=1), belt_friction=0.6)
    body = world.add(block(0.3))
    world.data.joint(body.name).qvel[:] = 0
    run(world, 0.1)
    assert world.data.joint(body.name).qvel[0] == pytest.approx(0.6 * 9.81 * 0.1, rel=0.15)


def test_the_s_curve_carries_an_item_50_mm_each_way(cell):
    world = empty_world(cell, Scenario(motion="s-curve"))
    body, sideways = world.add(block(0.3)), []
    for _ in range(40):
        run(world, 0.1)
        sideways.append(world.pose(body.name)[1, 3])
    np.testing.assert_allclose((min(sideways), max(sideways)), (-0.05, 0.05), atol=0.002)


def test_the_arm_lags_its_commands_by_34_ms(cell):
    world = empty_world(cell, Scenario())
    start = world.joints().positions
    for _ in range(100):
        world.command(start + 0.3 * world.time, 0.08)
        world.step()
    np.testing.assert_allclose(world.time - (world.joints().positions - start) / 0.3, 0.034, atol=0.002)


def test_the_fingers_keep_to_the_makers_speed(cell):
    world = empty_world(cell, Scenario(ideal=True))
    world.command(world.joints().positions, 0.0)
    run(world, 0.4)
    assert 0.04 <= world.joints().opening < 0.043


@pytest.mark.parametrize(("friction", "lifted"), [(1.0, True), (0.02, False)])
def test_fingers_hold_by_friction_and_the_judge_sees_it(cell, friction, lifted):
    low, high = np.array([0, 0, 0.02, 0, 0, np.pi]), np.array([0, 0, 0.1, 0, 0, np.pi])
    world = empty_world(cell, Scenario(belt_speed=0), low, pad_friction=friction)
    judge = PickJudge(world, [world.add(block(mass=0.6))], 0)
    start, end = standing_at(cell, low).positions, standing_at(cell, high).positions
    above_since = None
    while not judge.update() and world.time < 2.5:
        world.command(start + np.clip(world.time - 0.7, 0, 1) * (end - start), 0.0)
        world.step()
        if above_since is None and world.vertices(judge.body)[:, 2].min() >= 0.05:
            above_since = world.time
    assert bool(judge.verdict and judge.verdict.success) == lifted
    if lifted:
        assert world.time - above_since == pytest.approx(0.5, abs=0.006)


def test_an_object_that_passes_is_a_failure(cell):
    world, judge = begin_episode(cell, Scenario(belt_speed=0.5), 0, standing_at(cell))
    while not judge.update():
        world.step()
    assert not judge.verdict.success
    assert 0.35 < world.pose(judge.body.name)[0, 3] < 0.65


def test_rendered_depth_matches_mujocos_ray_casting(cell, rng):
    world = empty_world(cell, Scenario(ideal=True))
    for x in np.linspace(-0.7, 0.3, 6):
        world.add(Placed(random_item(rng), x, 0, 1))
    for frame, camera in zip(Cameras(world).capture(), cell.cameras.values(), strict=True):
        parent = world.pose("tool") if camera.mount == "wrist" else np.linalg.inv(cell.belt.pose.matrix)
        pose, lens, errors = parent @ camera.pose.matrix, frame.intrinsics, []
        for u, v in rng.integers((lens.width, lens.height), size=(1500, 2)):
            ray = pose[:3, :3] @ np.linalg.inv(lens.matrix) @ (u, v, 1)
            geom = np.zeros(1, np.int32)
            depth = mujoco.mj_ray(world.model, world.data, pose[:3, 3].copy(), ray, None, 1, -1, geom)
            if frame.depth[v, u] > 0 and world.model.geom_type[geom[0]] != mujoco.mjtGeom.mjGEOM_CYLINDER:
                errors.append(abs(depth - frame.depth[v, u]))
        assert len(errors) > 1000
        assert max(errors) < 1e-4


def test_depth_noise_is_the_benchmarks(cell):
    exact_pose = dict.fromkeys(cell.cameras, np.eye(4))
    exact = Cameras(empty_world(cell, Scenario(ideal=True))).capture()[1].depth
    noisy = Cameras(empty_world(cell, Scenario(), camera_errors=exact_pose)).capture()[1].depth / 1000
    padded = np.pad(exact, 1, "edge")
    neighbours = (padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2])
    step = np.max([np.abs(exact - neighbour) for neighbour in neighbours], axis=0)
    assert np.mean(noisy[step < 0.008] == 0) == pytest.approx(0.02, abs=0.003)
    assert np.mean(noisy[step > 0.03] == 0) == pytest.approx(0.51, abs=0.04)
    scaled = ((noisy - exact) / (0.0005 + 0.002 * exact**2))[noisy > 0]
    assert scaled.std() == pytest.approx(1, abs=0.03)
    assert abs(scaled.mean()) < 0.02
    assert all(lens.width >= 320 and lens.height >= 240 for lens in LENSES.values())


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (94, 100), (100, 100)])
def test_wilson_intervals_match_scipy(successes, trials):
    assert wilson(successes, trials) == pytest.approx(
        tuple(binomtest(successes, trials).proportion_ci(method="wilson")), abs=1e-6
    )


@pytest.mark.parametrize("motion", ["random", "speed-change", "stop-start"])
def test_the_belt_carries_an_item_through_every_motion(cell, motion):
    world = empty_world(cell, Scenario(belt_speed=-0.1, motion=motion))
    body, start, speeds = world.add(block(1.5)), world.belt_travel, []
    for _ in range(80):
        run(world, 0.1)
        speeds.append(np.linalg.norm(world.belt_velocity))
    np.testing.assert_allclose(
        world.pose(body.name)[:3, 3], np.array([1.5, start[1], 0]) + world.belt_travel - start, atol=0.002
    )
    assert np.ptp(speeds) > 0.003
    assert (min(speeds) == 0) == (motion == "stop-start")
