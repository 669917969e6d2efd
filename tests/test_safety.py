from concurrent.futures import Future

import mujoco
import numpy as np
import pytest
from test_control import Bench, assert_within_limits

from gem_control.body import Body
from gem_control.goal import Goal
from gem_control.ik import solve
from gem_control.limiter import JointLimiter
from gem_control.servo import Servo
from gem_control.stage import Control
from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_core.kinematics import Kinematics
from gem_core.values import CONTROL_PERIOD, Phase
from gem_sim.scenario import Scenario, draw_episode
from gem_sim.world import World, standing_at


def holding(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3)
    bench.close, bench.width = True, 0.04
    bench.run(0.8)
    assert bench.control.task.holding
    return bench


def test_a_lost_camera_is_answered_within_150_ms(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3.005)
    bench.run(0.145, tracks=False)
    assert bench.control.task.phase == Phase.RETREAT


def test_a_halt_lifts_clear_keeps_hold_and_lasts_until_armed(cell, kinematics):
    bench = holding(cell, kinematics)
    bench.control.halt("stopped")
    with pytest.raises(GemError, match="on its way"):
        bench.control.arm()
    assert bench.run(3)[-1, 2] > 0.22
    assert (bench.control.released, bench.control.fault, bench.opening) == (True, "stopped", 0.04)
    bench.control.arm()
    bench.run(3)
    assert [outcome.delivered for outcome in bench.control.take_outcomes()] == [True]
    assert_within_limits(cell.arm, bench.commands)


def test_disarming_delivers_what_is_held_first(cell, kinematics):
    bench = holding(cell, kinematics)
    bench.control.disarm()
    bench.run(5)
    assert bench.control.released
    assert bench.opening > 0.04


def test_a_restarted_controller_does_not_drop_what_the_fingers_hold(cell, kinematics):
    bench = holding(cell, kinematics)
    bench.run(2, tracks=False)
    bench.control = Control(cell)
    bench.control.start("pick")
    while bench.control.task.phase != Phase.RELEASE:
        assert bench.opening == 0.04
        assert bench.time < 10
        bench.run(CONTROL_PERIOD)
    np.testing.assert_allclose(bench.run(0.1)[-1, :3], cell.bin, atol=0.04)  # As the fingers let go.


def test_an_arm_that_stops_following_is_let_go_where_it_stands(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3)
    bench.stuck = bench.commands[-7]
    bench.run(1.5)
    assert (bench.control.released, bench.control.fault) == (True, "the arm is not following its commands")
    tools = np.array([kinematics.tool_pose(each)[:3] for each in bench.commands[-300:]])
    apart = np.linalg.norm(tools - kinematics.tool_pose(bench.stuck)[:3], axis=1)
    assert apart.max() < 0.045
    assert np.abs(bench.commands[-1] - bench.stuck).max() < 0.001
    assert_within_limits(cell.arm, bench.commands)


@pytest.mark.parametrize(("give", "halts"), [(0.04, False), (0.08, True)])
def test_a_wrist_that_gives_way_on_landing_is_lifted_off_unless_it_goes_too_far(
    cell, kinematics, give, halts
):
    bench, errors = Bench(cell, kinematics, 0.1), []
    while bench.time < 3:
        pose = kinematics.tool_pose(bench.commands[-7])
        sunk = max(0.04 - pose[2], 0)
        errors.append(give * min((sunk / 0.016) ** 2, 1))
        bench.stuck = solve(kinematics, bench.commands[-7], pose + np.array([0, errors[-1], sunk, 0, 0, 0]))
        bench.run(CONTROL_PERIOD)
    assert max(errors) > cell.control.following_error
    assert bool(bench.control.halted) == halts


def test_it_is_not_armed_from_a_folded_posture(cell, kinematics):
    bench = Bench(cell, kinematics)
    bench.control.halt("disarmed")
    bench.stuck = np.array([0, -1.7, 0, -3.0, 0, 1.0, 0])
    bench.run(0.2)
    with pytest.raises(GemError, match="not pointing down"):
        bench.control.arm()


def test_absurd_actions_are_a_fault(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3)
    bench.offsets = np.full((20, 6), 1e9)
    bench.run(0.06)
    assert (bench.control.task.phase, "absurd" in bench.control.fault) == (Phase.RETREAT, True)


@pytest.mark.parametrize("arm", ["panda", "ur10e", "piper", "arx5"])
def test_the_capsules_overlap_wherever_the_hand_meets_the_lower_arm_in_mujoco(arm, rng):
    cell = load_cell(arm)
    kinematics, chain = Kinematics(cell), cell.arm.chain
    world, body = (
        World(cell, Scenario(), draw_episode(0, cell, Scenario())[0], standing_at(cell)),
        Body(cell, kinematics),
    )
    model, root = world.model, world.model.body(chain.root).id
    hand = np.flatnonzero(model.geom_bodyid >= model.body("tool").id)
    lower = np.flatnonzero((model.geom_bodyid >= root) & (model.geom_bodyid <= root + 2))
    met = 0
    for positions in rng.uniform(
        np.maximum(chain.lower, -np.pi), np.minimum(chain.upper, np.pi), (1500, len(chain.names))
    ):
        world.data.qpos[: len(positions)] = positions
        mujoco.mj_kinematics(model, world.data)
        if (
            min(mujoco.mj_geomDistance(model, world.data, a, b, 0.01, None) for a in hand for b in lower)
            < -0.01
        ):
            met += 1
            assert body.clearance(kinematics.frames(positions)) < 0
    assert met


def test_the_hand_is_stopped_short_of_the_base_where_a_workspace_would_allow_it():
    cell = load_cell("piper")
    cell = cell.model_copy(update={"workspace": cell.workspace.model_copy(update={"inner_radius": 0.01})})
    kinematics = Kinematics(cell)
    servo, gaps = Servo(cell, kinematics, JointLimiter(cell.arm, standing_at(cell).positions)), []
    causes = set()
    for _ in range(900):
        pose = kinematics.neutral_pose(np.array([0, -0.24, 0.29])) + (0, 0, 0, 0, 0, 1.5)  # noqa: RUF005
        positions = servo.step(0, Goal(pose, 0.0), servo.pose, -np.inf).positions
        gaps.append(Body(cell, kinematics).clearance(kinematics.frames(positions)))
        causes.add(servo.hindrance)
    assert "a collision with itself" in causes
    assert min(gaps) > -0.005


def planned(cell, kinematics, plan):
    def planner(start, end):
        future = Future()
        try:
            future.set_result(plan(start, end))
        except GemError as error:
            future.set_exception(error)
        return future

    bench = Bench(cell, kinematics, 0.1)
    bench.control = Control(cell, planner=planner)
    bench.control.start("pick")
    bench.run(3)
    bench.close, bench.width = True, 0.04
    bench.run(0.8)
    bench.run(0.3, tracks=False)  # What is held after a fault goes to the bin.
    return bench, bench.run(5)


def test_a_planners_detour_to_the_bin_is_followed_within_the_limits(cell, kinematics):
    def over_a_post(start, end):
        times = np.linspace(0, 0.2, 30)[:, None]  # Far too fast.
        share = (1 - np.cos(np.pi * times / 0.2)) / 2
        return times[:, 0], start + share * (end - start) + 4 * share * (1 - share) * [0, -0.4, 0, 0, 0, 0, 0]

    bench, tools = planned(cell, kinematics, over_a_post)
    assert [outcome.delivered for outcome in bench.control.take_outcomes()] == [True]
    assert tools[:, 2].max() > 0.38
    assert_within_limits(cell.arm, bench.commands)


def test_with_no_plan_the_arm_halts_and_keeps_hold(cell, kinematics):
    def no_way(start, end):
        raise GemError("no way")

    bench, _ = planned(cell, kinematics, no_way)
    assert (bench.control.released, bench.control.fault, bench.opening) == (True, "no way", 0.04)
