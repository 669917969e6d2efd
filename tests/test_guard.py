from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.interpolate import BPoly
from test_control import Bench, assert_within_limits

from gem_control.guard import Guard
from gem_control.spline import Spline
from gem_core.hardware import EASING, GUARD_DELAY, TRAJECTORY_LEAD
from gem_core.metronome import Metronome
from gem_core.values import CONTROL_PERIOD, Command, Joints
from gem_sim_bridge.mock_trajectory import TrajectoryController


@pytest.fixture(scope="module")
def commands(cell, kinematics):
    """The controller's way to a grasp on a belt at 0.2 m/s."""
    bench, given = Bench(cell, kinematics, 0.2), []
    step = bench.control.step
    bench.control.step = lambda now: given.append(step(now)) or given[-1]
    bench.run(2.5)
    return given


def guarded(cell, commands, ticks, arrives=lambda tick: tick):
    guard, start, setpoints = Guard(cell), commands[0].positions, []
    for tick in range(ticks):
        now = tick * CONTROL_PERIOD
        for index in range(max(tick - 10, 0), min(tick + 1, len(commands))):
            if arrives(index) == tick:
                guard.add_command(commands[index], now, now)
        setpoints.append(guard.step(tick, now, Joints(now, start, 0.08)))
    return guard, setpoints


def message(cell, tick, periods, *states):
    def stamp(count):
        return SimpleNamespace(sec=0, nanosec=round(count * CONTROL_PERIOD * 1e9))

    points = [
        SimpleNamespace(
            positions=p, velocities=v, accelerations=a, time_from_start=stamp(period - periods[0])
        )
        for period, p, v, a in zip(periods, *states, strict=True)
    ]
    header = SimpleNamespace(stamp=stamp(1000 + tick + periods[0]))
    return SimpleNamespace(header=header, joint_names=list(cell.driver_joints), points=points)


def test_the_guard_repeats_the_controller_two_periods_later(cell, commands):
    setpoints = [each.positions for each in guarded(cell, commands, len(commands))[1]]
    wanted = [each.positions for each in commands]
    np.testing.assert_allclose(setpoints[GUARD_DELAY:], wanted[:-GUARD_DELAY], atol=5e-4)


def test_late_and_lost_commands_break_no_limit(cell, kinematics, commands, rng):
    late = np.maximum.accumulate(
        np.arange(len(commands)) + rng.choice([0, 1, 2, 7], len(commands), p=[0.6, 0.25, 0.13, 0.02])
    )
    late[1:][rng.random(len(commands) - 1) < 0.1] = -1
    guard, setpoints = guarded(cell, commands, len(commands), late.__getitem__)
    assert not guard.problem
    assert_within_limits(cell.arm, [each.positions for each in setpoints if each])
    ends = [kinematics.tool_pose(each.positions) for each in (setpoints[-1], commands[-1 - GUARD_DELAY])]
    np.testing.assert_allclose(*ends, atol=0.003)


def test_when_the_controller_dies_the_tool_goes_with_the_belt_lifts_and_keeps_hold(
    cell, kinematics, commands
):
    guard, setpoints = guarded(cell, [replace(each, opening=0.0) for each in commands], len(commands) + 400)
    assert (guard.problem, setpoints[-1]) == ("the controller fell silent", None)
    setpoints = [each for each in setpoints if each]
    assert_within_limits(cell.arm, [each.positions for each in setpoints] + [setpoints[-1].positions] * 3)
    tools = np.array([kinematics.tool_pose(each.positions) for each in setpoints[len(commands) :]])
    assert tools[0, 2] < 0.025
    assert tools[-1, 2] > 0.22
    low = np.flatnonzero(tools[:, 2] < 0.06)
    assert np.abs(tools[low, 0] - tools[0, 0] - 0.2 * CONTROL_PERIOD * low).max() < 0.02
    assert {each.opening for each in setpoints} == {0.0}


def test_after_a_long_stop_the_guard_stands_for_the_driver_and_then_lifts(cell, kinematics, commands):
    guard, setpoints = guarded(cell, commands, len(commands))
    here = setpoints[-1].positions
    assert not guard.lapse(3, here, 0 * here)
    assert guard.lapse(300, here, 0 * here)
    after = [guard.step(2000 + tick, 10.0, None).positions for tick in range(100)]
    np.testing.assert_allclose(after[EASING], here)
    assert kinematics.tool_pose(after[-1])[2] > kinematics.tool_pose(here)[2] + 0.05


@pytest.mark.parametrize("cause", ["disarmed", "no driver"])
def test_an_arm_that_was_just_let_go_is_left_to_settle(cell, commands, cause):
    guard, home, driven = Guard(cell), commands[0].positions, []
    for tick in range(140):
        now = tick * CONTROL_PERIOD
        command = None if (tick, cause) == (50, "disarmed") else Command(now, home, 0 * home, 0.0)
        guard.add_command(command, now, now)
        if (tick, cause) == (50, "no driver"):
            guard.unheard(now)
        driven.append(bool(guard.step(tick, now, Joints(now, home, 0.08))))
    assert (driven[49], any(driven[52:90]), driven[-1]) == (True, False, True)


@pytest.mark.parametrize("change", ["replayed", "far", "nan"])
def test_commands_that_are_not_for_this_arm_now_move_nothing(cell, commands, change):
    guard, home = Guard(cell), commands[0].positions
    for tick in range(60):
        now = 50 + tick * CONTROL_PERIOD
        positions = home + {"far": 0.2, "nan": np.nan}.get(change, 0)
        guard.add_command(Command(now - 40 * (change == "replayed"), positions, 0 * home, 0.0), now, now)
        assert guard.step(10_000 + tick, now, Joints(now, home, 0.08)) is None


def test_trajectories_keep_the_limits_at_1_khz_through_jitter_losses_and_a_stall(cell, commands, rng):
    setpoints = [each.positions for each in guarded(cell, commands, len(commands))[1]]
    faults, spline = Counter(), Spline(setpoints[0], np.array(cell.arm.acceleration))
    controller, posted, followed = TrajectoryController(cell, setpoints[0], faults), [], []
    for tick in range(len(setpoints) + 80):
        if tick < len(setpoints):
            spline.add(setpoints[tick])
            if tick % 7 not in (2, 3):
                posted.append((tick + rng.integers(3), message(cell, tick, *spline.knots())))
        while posted and posted[0][0] <= tick:
            controller.receive(posted.pop(0)[1], (1000 + tick) * CONTROL_PERIOD)
        followed.append(controller.step())
    assert not faults
    lag = TRAJECTORY_LEAD - 1
    np.testing.assert_allclose(followed[lag : len(setpoints)], setpoints[:-lag], atol=1e-4)
    assert np.ptp(followed[-20:], axis=0).max() == 0


def test_after_a_stall_the_next_trajectory_goes_on_from_the_last_ones_braking(cell, commands):
    spline = Spline(commands[0].positions, np.array(cell.arm.acceleration))
    fastest = np.argmax([np.abs(each.velocities).max() for each in commands])
    for each in commands[:fastest]:
        spline.add(each.positions)
    periods, *states = spline.knots()
    promised = BPoly.from_derivatives(periods * CONTROL_PERIOD, np.stack(states, 1))
    positions, velocities = spline.lapse(8)
    assert np.abs(velocities).max() > 0.1
    periods, here, *_ = spline.knots()
    np.testing.assert_allclose(here[:7], promised((periods[:7] + 8) * CONTROL_PERIOD), atol=1e-9)
    np.testing.assert_allclose(positions, promised((TRAJECTORY_LEAD + 8) * CONTROL_PERIOD), atol=1e-4)


def test_the_mock_controller_trips_on_steps_and_rejects_what_the_real_one_does(cell):
    faults, home = Counter(), np.array(cell.arm.home)
    controller, still = TrajectoryController(cell, home, faults), np.zeros((1, 7))
    controller.receive(message(cell, 0, [4], [home], still + 0.1, still), 5.0)
    controller.receive(message(cell, 0, [-4], [home], still, still), 5.0)
    controller.receive(message(cell, 0, [1], [home + 0.005], still, still), 5.0)
    controller.step()
    assert set(faults) == {
        "trajectory rejected: it ends in motion",
        "trajectory rejected: it ends in the past",
        "acceleration limit",
        "jerk limit",
    }


def test_the_metronomes_beat_stays_even_when_the_clock_is_stepped(rng):
    metronome, offset, beats = Metronome(), 1000.0, []
    for step in range(200):
        if step % 20 == 10:
            metronome.leap(leap := rng.uniform(-30, 30))
            offset += leap
        ticks = metronome.due(offset + step * CONTROL_PERIOD)
        beats += [tick * CONTROL_PERIOD + metronome.skew - offset for tick in ticks]
    assert len(beats) >= 199
    np.testing.assert_allclose(np.diff(beats), CONTROL_PERIOD, atol=1e-9)


def test_the_metronome_gives_each_period_once():
    metronome, epoch = Metronome(), 1.8e9
    ticks = [tick for late in (0.0, 0.0061, 0.0099, 0.0222, 0.025) for tick in metronome.due(epoch + late)]
    assert np.diff(ticks).tolist() == [1] * 5
    assert list(metronome.due(0.005)) == [1]
