"""Processes on the real clock, which the mock hardware does not use."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("gem_msgs", reason="needs ROS 2 and gem_msgs; run `make setup`")
import rclpy
from rclpy.executors import SingleThreadedExecutor
from test_control import Bench

from gem_core.cell import load_cell
from gem_core.kinematics import Kinematics
from gem_core.metronome import Metronome
from gem_core.values import CONTROL_PERIOD, Command, Joints
from gem_ros import topics
from gem_ros.base import Latest
from gem_ros.joints import from_command
from gem_sim_bridge.mock_hardware import MockHardware


@pytest.mark.parametrize("signalled", [False, True], ids=["controller dies", "ctrl-c"])
def test_the_guard_lifts_the_tool_when_the_commands_end(signalled):
    cell = load_cell("piper")
    kinematics = Kinematics(cell)
    low = Bench(cell, kinematics, 0.1)
    low.run(5)
    joints = Joints(0.0, low.commands[-1], 0.03)
    assert kinematics.tool_pose(joints.positions)[2] < 0.03

    settings = ["--ros-args", "-p", "cell:=piper", "-p", "drivers:=cell", "-r", "__ns:=/wall"]
    guard = subprocess.Popen([sys.executable, "-m", "gem_control.guard_node", *settings])
    rclpy.init()
    try:
        node, executor, metronome = (
            rclpy.create_node("driver", namespace="wall"),
            SingleThreadedExecutor(),
            Metronome(),
        )
        executor.add_node(node)
        mock, commands = MockHardware(node, cell, joints, time.time), topics.COMMAND.publisher(node)
        belt_stop, deadline = (
            Latest(node, topics.BELT_STOP, lambda message: message.data),
            time.monotonic() + 90,
        )
        driven, openings = 0, set()
        while kinematics.tool_pose(joints.positions)[2] < 0.225 or not belt_stop.value:
            assert time.monotonic() < deadline
            executor.spin_once(timeout_sec=0.001)
            for tick in metronome.due(time.time())[-1:]:
                positions, opening = mock.setpoint(joints)
                mock.publish(joints := Joints(time.time(), positions, 0.03))
                driven += belt_stop.value is False
                if driven < 40:
                    held = Command(tick * CONTROL_PERIOD, low.commands[-1], np.zeros(6), 0.0)
                    commands.publish(from_command(held.stamp, held, ""))
                else:
                    openings.add(opening)
                    signalled = signalled and guard.terminate()
        assert openings <= {0.0}
    finally:
        rclpy.shutdown()
        guard.terminate()
        assert guard.wait(20) == 0


def test_the_frames_of_two_cameras_reach_another_process():
    script = Path(__file__).parents[1] / "benchmarks/transport.py"
    assert float(subprocess.check_output([sys.executable, script, "--seconds", "4"], timeout=100)) >= 0.99
