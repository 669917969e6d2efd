import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from test_control import Bench, assert_within_limits

from gem_control.stage import Control
from gem_core.errors import GemError
from gem_core.reach import Reach
from gem_core.values import Guidance, Phase
from gem_teleop.devices import Travel

UPRIGHT = np.array([0, 0, 0, 1.0])


@pytest.fixture
def bench(cell, kinematics):
    bench = Bench(cell, kinematics)
    bench.control, bench.travel = Control(cell, guided=True), np.full(6, 7.0)
    bench.control.start("pick")
    guide(bench, 0.6)
    assert bench.control.task.phase == Phase.GUIDED
    return bench


def guide(bench, seconds, rates=(0,) * 6, squeeze=0.0):
    for _ in range(round(seconds / 0.02)):
        bench.travel = bench.travel + 0.02 * np.array(rates)
        bench.control.guide.add(Guidance(bench.time, bench.travel, squeeze))
        bench.run(0.02)
    return bench.tools[-1]


def test_the_tool_makes_the_operators_move(bench):
    start = bench.tools[-1]
    guide(bench, 1, (0.1, 0.05, -0.1, 0, 0, 0.5))
    np.testing.assert_allclose(
        guide(bench, 0.6, squeeze=0.5) - start, (0.1, 0.05, -0.1, 0, 0, 0.5), atol=2e-3
    )
    assert bench.opening == pytest.approx(0.04)


def test_wild_guidance_breaks_no_limit(cell, bench, rng):
    for _ in range(12):
        guide(bench, 0.4, rng.normal((0, 0, -1, 0, 0, 0), 3))
    guide(bench, 0.1, [np.nan] * 6)
    assert_within_limits(cell.arm, bench.commands)
    assert max(np.linalg.norm(Reach(cell).clamp(tool[:3]) - tool[:3]) for tool in bench.tools) < 0.025
    assert min(tool[2] for tool in bench.tools) > cell.gripper.tip


def test_a_lost_handle_stops_the_arm_and_comes_back_with_no_jump_and_no_drop(bench):
    bench.width = 0.03
    lost_at = guide(bench, 1, (0.2, 0, 0, 0, 0, 0), squeeze=1)
    stopped = bench.run(0.6)
    assert stopped[-1, 0] - lost_at[0] < 0.06
    assert np.ptp(stopped[-20:], axis=0).max() < 5e-4
    bench.travel = bench.travel + 0.3
    np.testing.assert_allclose(guide(bench, 0.4), stopped[-1], atol=1e-3)
    assert bench.control.task.holding
    guide(bench, 0.1, squeeze=1)
    guide(bench, 0.1)
    assert not bench.control.task.gripping


def test_only_steady_moves_with_the_clutch_held_count():
    travel, turned = Travel(np.pi / 2), Rotation.from_euler("z", 0.2).as_quat()
    poses = [
        (0.00, (5, 5, 5), UPRIGHT, True),
        (0.02, (5.01, 5, 5), turned, True),
        (0.04, (5.05, 5, 5), turned, False),
        (0.06, (9, 5, 5), turned, True),
        (1.00, (9, 5, 5.05), turned, True),
        (1.02, (9, 5, 5.07), turned, True),
    ]
    for stamp, position, quaternion, clutch in poses:
        guidance = travel.handle(stamp, np.array(position), quaternion, clutch, 0.0)
    np.testing.assert_allclose(guidance.travel, (0, 0.01, 0.02, 0, 0, 0.2), atol=1e-9)
    with pytest.raises(GemError, match="quaternion"):
        travel.handle(2.0, np.zeros(3), np.zeros(4), True, 0.0)


def test_a_gamepad_moves_only_with_its_clutch_held():
    travel = Travel(0.0)
    for step in range(41):
        guidance = travel.gamepad(step / 20, [0, 1, 0, -1, 0, -1], [0] * 9 + [step > 20])
    np.testing.assert_allclose([*guidance.travel, guidance.squeeze], (0.25, 0, -0.15, 0, 0, 0, 1))
    with pytest.raises(GemError, match="game_controller_node"):
        travel.gamepad(3.0, [0] * 8, [0] * 11)
