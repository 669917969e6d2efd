import itertools

import numpy as np
import pytest
from test_control import assert_within_limits

from gem_control.goal import Goal
from gem_control.ik import solve
from gem_control.limiter import JointLimiter
from gem_control.servo import Servo
from gem_core.arm import DATA
from gem_core.cell import load_cell
from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_learning.evaluate import Trial, run_episode
from gem_sim.scenario import Scenario
from gem_sim.world import standing_at

ARMS = ["panda", "ur10e", "piper", "arx5"]


def test_the_ur10e_matches_the_makers_denavit_hartenberg_table(rng):
    table = [
        (0, 0.1807, 1),
        (-0.6127, 0, 0),
        (-0.57155, 0, 0),
        (0, 0.17415, 1),
        (0, 0.11985, -1),
        (0, 0.11655, 0),
    ]
    cell = load_cell("ur10e")
    for positions in rng.uniform(-3, 3, (20, 6)):
        flange = np.diag([-1.0, -1, 1, 1])  # ROS turns UR's base frame half way round.
        for angle, (a, d, quarter_turns) in zip(positions, table, strict=True):
            c, s, ca, sa = np.cos(angle), np.sin(angle), 1 - abs(quarter_turns), quarter_turns
            flange = flange @ [
                [c, -s * ca, s * sa, a * c],
                [s, c * ca, -c * sa, a * s],
                [0, sa, ca, d],
                [0, 0, 0, 1],
            ]
        tool = cell.belt.pose.matrix @ Kinematics(cell).frames(positions)[-1]
        np.testing.assert_allclose(tool, flange @ cell.gripper.tool.matrix, atol=1e-6)


@pytest.mark.parametrize("arm", ARMS)
def test_the_arm_can_point_down_wherever_its_cell_sends_it(arm):
    cell = load_cell(arm)
    kinematics, chain, lane = Kinematics(cell), cell.arm.chain, 0.3 * cell.belt.width
    corners = itertools.product((-2, 0, 2), (-lane, lane), (0, cell.ready[2]))
    for point in (cell.ready, cell.bin, *corners):
        pose = kinematics.neutral_pose(Reach(cell).clamp(np.array(point, float)))
        positions = solve(kinematics, np.array(cell.arm.home), pose)
        np.testing.assert_allclose(kinematics.tool_pose(positions), pose, atol=1e-4)
        assert np.all((chain.lower < positions) & (positions < chain.upper))


@pytest.mark.parametrize("arm", ARMS)
def test_wild_goals_break_no_limit_and_stay_off_the_belt(arm, rng):
    cell = load_cell(arm)
    kinematics, joints = Kinematics(cell), standing_at(cell)
    servo, positions, tools = (
        Servo(cell, kinematics, JointLimiter(cell.arm, joints.positions)),
        [joints.positions],
        [],
    )
    for _ in range(80):
        goal = Goal(
            rng.normal(size=6) * rng.choice([0.3, 1, 1e6]),
            0.0,
            rng.normal(size=3) * rng.choice([0, 0.3, 100]),
        )
        for _ in range(rng.choice([2, 30, 250])):
            positions.append(servo.step(0, goal, servo.pose, 0).positions)
            tools.append(servo.pose[:3])
    assert_within_limits(cell.arm, positions)
    assert np.min(tools, axis=0)[2] > cell.gripper.tip - 0.001
    assert np.all(np.min(tools, axis=0) > np.subtract(cell.workspace.lower, 0.1))
    assert np.all(np.max(tools, axis=0) < np.add(cell.workspace.upper, 0.1))


@pytest.mark.parametrize("arm", ARMS)
def test_a_singular_start_gives_finite_limited_motion(arm):
    cell = load_cell(arm)
    kinematics, chain = Kinematics(cell), cell.arm.chain
    positions = [np.clip(0, chain.lower, chain.upper)]
    servo = Servo(cell, kinematics, JointLimiter(cell.arm, positions[0]))
    for _ in range(600):
        positions.append(
            servo.step(0, Goal(kinematics.neutral_pose(np.array(cell.ready)), 0.05), servo.pose, 0).positions
        )
    assert_within_limits(cell.arm, positions)


def test_a_new_arm_takes_a_urdf_and_a_yaml_file(tmp_path):
    (tmp_path / "longer.urdf").write_text(
        (DATA / "arms/arx5.urdf").read_text().replace('"-0.264 0 0"', '"-0.29 0 0"')
    )
    (tmp_path / "longer.yaml").write_text(
        (DATA / "arms/arx5.yaml").read_text().replace("arx5.urdf", "longer.urdf")
    )
    (tmp_path / "cell.yaml").write_text(
        (DATA / "cells/arx5.yaml").read_text().replace("arm: arx5", "arm: longer.yaml")
    )
    cell = load_cell(tmp_path / "cell.yaml")
    assert cell.arm.chain.origins[2, 0, 3] == -0.29
    assert run_episode(Trial("pick", cell, Scenario(), None), 0).success
