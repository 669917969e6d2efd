"""The five nodes as separate processes, through `gem up`."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytest.importorskip("gem_msgs", reason="needs ROS 2 and gem_msgs; run `make setup`")
import rclpy
from action_msgs.msg import GoalStatus
from gem_msgs.action import Manipulate
from gem_msgs.msg import Orientation
from rclpy.action import ActionClient
from test_command_line import assert_shows_mask_and_track, gem, gem_here

from gem_core.values import Phase
from gem_ros import convert, topics
from gem_ros.base import Latest
from gem_ros.joints import JointCodec


def test_the_graph_picks_what_one_process_picks(tmp_path):
    reports = []
    for run, mode in ((gem_here, ("--workers", 1)), (gem, ("--ros",))):
        result = run("eval", "--episodes", 3, "--belt-speed", 0.25, "--json", "out.json", *mode, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        reports.append(json.loads((tmp_path / "out.json").read_text()))
    alone, graph = reports
    assert [run["object"] for run in graph["runs"]] == [run["object"] for run in alone["runs"]]
    assert graph["successes"] >= max(alone["successes"] - 1, 2)


def test_the_demo_prints_each_pick_and_films(tmp_path):
    result = gem("demo", "--ros", "--count", 1, "--belt-speed", 0.25, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "done in" in result.stderr
    assert "1 in the bin" in result.stderr
    assert "Traceback" not in result.stderr
    assert_shows_mask_and_track(tmp_path / "runs/demo.mp4")


def test_insert_runs_through_the_graph(tmp_path):
    result = gem("demo", "--ros", "--skill", "insert", "--count", 1, "--belt-speed", 0.25, cwd=tmp_path)
    assert "peg: done in" in result.stderr, result.stderr


class Operator:
    """A user's node, beside a running graph."""

    def __init__(self, cell, kinematics, graph):
        self.graph, self.kinematics = graph, kinematics
        self.node = rclpy.create_node("operator", namespace="line")
        self.client = ActionClient(self.node, Manipulate, topics.MANIPULATE)
        self.task = Latest(self.node, topics.TASK, convert.to_task)
        self.joints = Latest(self.node, topics.JOINT_STATES, JointCodec(cell).read)
        self.feedback = []

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert self.graph.poll() is None
            assert time.monotonic() < deadline
            rclpy.spin_once(self.node, timeout_sec=0.1)

    def wait(self, future):
        self.until(future.done)
        return future.result()

    def send(self, **goal):
        return self.wait(
            self.client.send_goal_async(
                Manipulate.Goal(**goal), lambda message: self.feedback.append(message.feedback)
            )
        )

    @property
    def height(self):
        return self.kinematics.tool_pose(self.joints.value.positions)[2]

    def pid(self, name):
        children = Path(f"/proc/{self.graph.pid}/task/{self.graph.pid}/children").read_text().split()
        return next(
            int(pid) for pid in children if f"__node:={name}" in Path(f"/proc/{pid}/cmdline").read_text()
        )


@pytest.fixture(scope="module")
def operator(cell, kinematics):
    arguments = ["up", "sim", "skill:=none", "namespace:=line", "belt_speed:=0.2", "real_time_factor:=2"]
    graph = subprocess.Popen([sys.executable, "-c", "from gem_cli.main import main; main()", *arguments])
    rclpy.init()
    try:
        operator = Operator(cell, kinematics, graph)
        operator.until(
            lambda: operator.client.server_is_ready() and operator.task.value and operator.joints.value
        )
        pids = [operator.pid(name) for name in ("perception", "policy", "tracking", "control", "sim_bridge")]
        yield operator
    finally:
        rclpy.shutdown()
        graph.terminate()
        graph.wait(30)
    assert not any(Path(f"/proc/{pid}").exists() for pid in pids)


def test_an_unknown_skill_is_aborted_with_the_cause(operator):
    assert operator.task.value.phase == Phase.IDLE
    answer = operator.wait(operator.send(skill="juggle").get_result_async())
    assert answer.status == GoalStatus.STATUS_ABORTED
    assert "unknown skill 'juggle'" in answer.result.message


def test_rotate_needs_a_goal_and_turns_by_an_angle(operator):
    answer = operator.wait(operator.send(skill="rotate").get_result_async())
    assert answer.status == GoalStatus.STATUS_ABORTED
    assert "needs a cloud, an angle or a capture" in answer.result.message
    goal = operator.send(skill="rotate", orientation=Orientation(angle=0.8), count=1)
    operator.until(lambda: operator.task.value.turning)
    assert operator.wait(goal.get_result_async()).result.delivered == 1


def test_a_goal_gives_feedback_and_succeeds(operator):
    goal = operator.send(count=1)
    assert not operator.send(count=1).accepted
    answer = operator.wait(goal.get_result_async())
    assert (answer.status, answer.result.delivered) == (GoalStatus.STATUS_SUCCEEDED, 1)
    assert {"approach", "interact", "deliver", "release"} <= {
        feedback.phase for feedback in operator.feedback
    }


def test_a_frozen_policy_stops_the_arm_and_a_cancel_ends_the_job(operator):
    goal = operator.send()
    operator.until(lambda: operator.task.value.phase == Phase.INTERACT)
    os.kill(operator.pid("policy"), signal.SIGSTOP)
    try:
        operator.until(
            lambda: operator.task.value.phase == Phase.FAULT and "no tracks" in operator.feedback[-1].fault
        )
        operator.until(lambda: operator.height > 0.22)
    finally:
        os.kill(operator.pid("policy"), signal.SIGCONT)

    operator.until(lambda: operator.task.value.phase == Phase.INTERACT)
    goal.cancel_goal_async()
    assert operator.wait(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED
    assert operator.height > 0.18
