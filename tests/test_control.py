from dataclasses import replace

import numpy as np
import pytest

from gem_control.limiter import JointLimiter
from gem_control.stage import Control
from gem_core.values import CONTROL_PERIOD, ActionChunk, Joints, Phase, Status, Track, Tracks
from gem_sim.world import standing_at


def assert_within_limits(arm, positions):
    positions = np.array(positions)
    assert np.all((positions >= arm.chain.lower) & (positions <= arm.chain.upper))
    for order, limit in enumerate((arm.chain.velocity, arm.acceleration, arm.jerk), 1):
        assert np.all(np.abs(np.diff(positions, order, axis=0)) / CONTROL_PERIOD**order <= limit)


class Bench:
    """A controller on an arm that does just as it is told, 35 ms late, with one object on the belt."""

    def __init__(self, cell, kinematics, speed=0.2):
        self.cell, self.kinematics, self.speed = cell, kinematics, speed
        self.control = Control(cell)
        self.control.start("pick")
        self.commands = [standing_at(cell).positions] * 8
        self.tools, self.opening, self.width, self.epoch = [], cell.gripper.stroke, 0.0, 0.0
        self.stuck, self.status = None, Status.RUNNING
        self.offsets, self.close = np.tile([0, 0, -0.1, 0, 0, 0.0], (20, 1)), False

    @property
    def time(self):
        return len(self.tools) * CONTROL_PERIOD

    def anchor(self, time):
        return np.array([-0.7 + self.speed * time, 0.02, 0.04])

    def run(self, seconds, tracks=True, joints=True, chunks=True, delay=0.1):
        control = self.control
        for _ in range(round(seconds / CONTROL_PERIOD)):
            stamp, anchor = self.time - delay + self.epoch, self.anchor(self.time - delay)
            if joints:
                positions = self.commands[-7] if self.stuck is None else self.stuck
                control.add_joints(Joints(self.time + self.epoch, positions, self.opening))
            if tracks and len(self.tools) % 10 == 0:
                track = replace(Track.still(0, stamp, anchor), velocity=np.array([self.speed, 0, 0]))
                control.add_tracks(Tracks(stamp, (track,)))
                if chunks:
                    openings = np.full(20, 0.0 if self.close else 0.08)
                    control.add_chunk(
                        ActionChunk(
                            stamp, 0, control.task.attempt, anchor, self.offsets, openings, self.status
                        )
                    )
            self.tools.append(self.kinematics.tool_pose(self.commands[-7]))
            command = control.step(self.time - CONTROL_PERIOD + self.epoch)
            self.commands.append(command.positions if command else self.commands[-1])
            change = np.clip(command.opening - self.opening, -5e-4, 5e-4) if command else 0
            self.opening = max(self.opening + change, self.width)
        return np.array(self.tools[-round(seconds / CONTROL_PERIOD) :])


def test_the_limiter_holds_whatever_it_is_asked(cell, rng):
    limiter, positions = JointLimiter(cell.arm, np.array(cell.arm.home)), []
    for _ in range(30):
        wanted = rng.normal(0, 10, len(cell.arm.home))
        for _ in range(rng.choice([1, 3, 40, 600])):
            limiter.step(wanted)
            positions.append(limiter.positions)
    assert_within_limits(cell.arm, positions)


@pytest.mark.parametrize("speed", [0.05, 0.2, 0.4])
def test_the_tool_keeps_to_a_moving_grasp_despite_134_ms_of_delay(cell, kinematics, speed):
    bench = Bench(cell, kinematics, speed)
    bench.run(0.15 / speed + 1.3)
    tool = bench.run(0.1)[-1]
    np.testing.assert_allclose(
        tool[:3], bench.anchor(bench.time - CONTROL_PERIOD) + np.array([0, 0, -0.02]), atol=0.002
    )
    assert_within_limits(cell.arm, bench.commands)


@pytest.mark.parametrize("lost", ["tracks", "joints"])
def test_on_stale_input_it_goes_with_the_belt_lifts_clear_stops_and_resumes(cell, kinematics, lost):
    bench = Bench(cell, kinematics, 0.1)
    assert bench.run(3)[-1, 2] < 0.025
    tools = bench.run(2, **{lost: False})
    low = tools[:, 2] < 0.06
    np.testing.assert_allclose(np.diff(tools[low, 0]) / CONTROL_PERIOD, 0.1, atol=0.03)
    assert tools[-1, 2] > 0.22
    assert np.ptp(bench.commands[-60:], axis=0).max() < 1e-4
    assert bench.control.task.phase == Phase.FAULT
    assert lost[:5] in bench.control.fault
    assert bench.run(2)[-1, 2] < 0.025
    assert_within_limits(cell.arm, bench.commands)


def test_a_fault_does_not_drop_what_is_held(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3)
    bench.close, bench.width = True, 0.04
    bench.run(0.8)
    assert bench.run(2, tracks=False)[-1, 2] > 0.22
    assert bench.control.task.holding
    assert bench.opening == 0.04
    bench.run(3)
    assert [outcome.delivered for outcome in bench.control.take_outcomes()] == [True]


@pytest.mark.parametrize("trouble", ["silence", "nan"])
def test_when_the_actions_run_out_it_backs_off(cell, kinematics, trouble):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3)
    bench.offsets = np.full((20, 6), np.nan)
    assert bench.run(1.8, chunks=trouble == "nan")[-1, 2] > 0.1
    assert_within_limits(cell.arm, bench.commands)


@pytest.mark.parametrize(("width", "held"), [(0.002, True), (0.0, False)])
def test_a_thin_thing_is_held_and_closing_on_nothing_ends_the_attempt(cell, kinematics, width, held):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(2)
    attempt, bench.close, bench.width = bench.control.task.attempt, True, width
    bench.run(1.5)
    assert (bench.control.task.holding, bench.control.task.attempt == attempt) == (held, held)


def test_chunks_that_close_and_open_by_turns_still_take_hold(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(2)
    bench.width = 0.04
    for _ in range(15):
        bench.close = not bench.close
        bench.run(0.05)
    assert bench.control.task.holding


def test_an_object_that_is_not_grasped_is_let_go_and_counted(cell, kinematics):
    bench = Bench(cell, kinematics, 0.4)
    assert bench.run(5)[:, 0].max() < 0.62
    assert [(o.delivered, o.reason) for o in bench.control.take_outcomes()] == [(False, "not grasped")]
    assert bench.control.task.phase == Phase.WAIT


def test_a_clock_reset_mid_pick_lifts_clear_and_then_work_goes_on(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.epoch = 100.0
    bench.run(3)
    bench.epoch = -3.0
    tools = bench.run(2.5)
    assert tools[:, 2].max() > 0.09
    assert tools[-1, 2] < 0.025
    assert_within_limits(cell.arm, bench.commands)


def test_a_grasp_is_felt_after_a_clock_reset_that_the_joint_states_follow_late(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.epoch = 100.0
    bench.run(3)
    bench.epoch = -3.0
    bench.run(CONTROL_PERIOD, joints=False)
    bench.run(2.5)
    bench.close, bench.width = True, 0.04
    bench.run(0.8)
    assert bench.control.task.holding


def test_an_object_that_is_dropped_on_the_belt_is_tried_again(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3)
    bench.close, bench.width, bench.status = True, 0.04, Status.DONE
    while bench.control.task.phase != Phase.DELIVER:
        bench.run(0.02)
    bench.close, bench.width, bench.status = False, 0.0, Status.RUNNING
    bench.run(3.5)
    assert [each.reason for each in bench.control.take_outcomes()] == ["dropped on the way"]
    assert (bench.control.task.phase, bench.control.task.target_id) == (Phase.INTERACT, 0)


def test_a_target_that_is_never_reached_is_given_up(cell, kinematics):
    bench = Bench(cell, kinematics, 0.0)
    bench.anchor = lambda _: np.array([0, -0.19, 0.04])  # Too near the base.
    bench.run(3)
    assert bench.control.task.phase == Phase.APPROACH
    bench.run(23)
    assert bench.control.task.phase == Phase.WAIT


def test_after_the_arm_is_moved_by_hand_it_starts_from_there(cell, kinematics):
    bench = Bench(cell, kinematics, 0.1)
    bench.run(3)
    bench.control.stop()
    bench.run(2)
    moved = bench.commands[-1] + 0.2
    bench.commands += [moved] * 8
    bench.run(0.2)
    np.testing.assert_allclose(bench.commands[-40:], np.tile(moved, (40, 1)), atol=1e-4)


def test_without_prediction_the_same_delay_misses_by_27_mm(cell, kinematics, monkeypatch):
    monkeypatch.setattr(Track, "at", lambda track, time: (track.position.copy(), track.velocity))
    bench = Bench(cell, kinematics, 0.2)
    tool = bench.run(2.5)[-1]
    assert bench.anchor(bench.time)[0] - tool[0] > 0.02


@pytest.mark.parametrize("late", [0.0, 0.3, 0.8])
def test_late_actions_stay_tied_to_their_observation_and_keep_the_limits(cell, kinematics, late):
    bench = Bench(cell, kinematics, 0.1)
    queue, add = [], bench.control.add_chunk

    def add_late(chunk):
        queue.append(chunk)
        if len(queue) > round(late / 0.05):
            add(queue.pop(0))

    bench.control.add_chunk = add_late
    tools = bench.run(4)[-100:]
    wanted = bench.anchor(bench.time - CONTROL_PERIOD) - (0, 0, 0.02)
    np.testing.assert_allclose(tools[-1, :3], wanted, atol=0.002)
    assert np.diff(tools[:, 0]).min() > 0
    assert_within_limits(cell.arm, bench.commands)


def test_an_object_too_fast_to_follow_is_not_chased(cell, kinematics):
    bench = Bench(cell, kinematics, 0.95)
    assert np.abs(bench.run(2)[:, :3] - cell.ready).max() < 0.002
    assert [outcome.reason for outcome in bench.control.take_outcomes()] == ["not reached in time"]
