"""Teleoperation and recording as processes."""

import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pytest

pytest.importorskip("gem_msgs", reason="needs ROS 2 and gem_msgs; run `make setup`")
from mock_cell import GEM, running
from nav_msgs.msg import Odometry
from std_msgs.msg import Bool
from test_command_line import gem, gem_here

from gem_core.values import Phase
from gem_learning.dataset import Dataset
from gem_policy import checkpoint
from gem_ros import convert, topics
from gem_ros.base import Latest
from gem_ros.stamps import header
from gem_teleop.node import ODOMETRY
from gem_teleop.playback import Playback


def test_keys_move_the_arm_and_a_kept_episode_outlives_a_full_disk_and_a_kill(tmp_path, cell):
    with running("teleop", "panda", "line", bags=tmp_path) as operator:
        terminal, its_end = pty.openpty()
        with subprocess.Popen([*GEM, "keys", "--namespace", "line"], stdin=its_end) as keys:
            try:
                live, guidance = {}, Latest(operator.node, topics.GUIDANCE, convert.to_guidance)
                topics.CLOUD.subscribe(
                    operator.node, lambda it: live.update({(c := convert.to_cloud(it)).stamp: c})
                )
                operator.until(lambda: guidance.value and live and operator.task.value.phase == Phase.GUIDED)
                assert not operator.call("gem/record/discard").success  # The recorder is ready.
                operator.wait(0.5)
                os.write(terminal, b"1")
                operator.until(lambda: list(tmp_path.glob(".unfinished/*")))
                operator.until(lambda: not os.write(terminal, b"f") or live[max(live)].tool_pose[2] < 0.2)
            finally:
                keys.terminate()
        assert "episode-00001" in operator.call("gem/record/keep").message
        assert not operator.call("gem/record/discard").success

        recorder = operator.pid("recorder")
        resource.prlimit(recorder, resource.RLIMIT_FSIZE, (2_000_000, resource.RLIM_INFINITY))
        assert operator.call("gem/record/start").success
        operator.until(lambda: any("the episode is lost" in each.text for *_, each in operator.problems))
        assert operator.call("gem/record/start").success
        os.kill(recorder, signal.SIGKILL)

    assert [path.name for path in tmp_path.glob("episode-*")] == ["episode-00001"]
    both = [
        (it, live[it.stamp])
        for it, _ in Playback(tmp_path / "episode-00001", cell, "line")
        if it.stamp in live
    ]
    assert len(both) > 5
    for played, seen in both:
        np.testing.assert_array_equal(played.points, seen.points)
        np.testing.assert_array_equal(played.colors, seen.colors)
        np.testing.assert_array_equal(played.tool_pose, seen.tool_pose)


def test_a_handles_odometry_moves_the_arm():
    with running("teleop", device="handle") as operator:
        poses, clutch = ODOMETRY.publisher(operator.node), topics.CLUTCH.publisher(operator.node)
        operator.until(lambda: operator.task.value.phase == Phase.GUIDED and poses.get_subscription_count())
        height = Latest(operator.node, topics.CLOUD, lambda it: convert.to_cloud(it).tool_pose[2])
        operator.until(lambda: height.value)
        began, first = operator.now, height.value

        def lower():
            message = Odometry(header=header(operator.now))
            message.pose.pose.position.z = 1.5 - 0.05 * (operator.now - began)
            poses.publish(message)
            clutch.publish(Bool(data=True))
            return height.value < first - 0.05

        operator.until(lower, 60)
        assert operator.now - began > 0.95


def test_a_working_cell_is_recorded_a_bag_an_object(tmp_path, cell):
    words = "up sim record:=true count:=2 belt_speed:=0.25 real_time_factor:=0"
    result = gem(*words.split(), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    result = gem_here("import-bag", "runs/bags", "--cell", "panda", cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert (
        len(list(tmp_path.glob("runs/bags/episode-*")))
        >= len(list(tmp_path.glob("runs/taught/*.safetensors")))
        == 2
    )


def test_a_handles_pick_is_recorded_imported_and_trained_on(tmp_path, shipped):
    for words in (
        "up teleop device:=script feed:=episodes count:=1 belt_speed:=0.2 real_time_factor:=0",
        "import-bag runs/bags --cell panda",
        "finetune runs/taught --cell panda --rehearsal 2 --steps 3 --episodes 0",
    ):
        result = (gem if words.startswith("up") else gem_here)(*words.split(), cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    tuned, taught = checkpoint.load(tmp_path / "runs/tuned.safetensors"), Dataset([tmp_path / "runs/taught"])
    assert (taught.skills, tuned.config.skills) == (("pick",), shipped.config.skills)
    assert 0 < (tuned.final.weight - shipped.final.weight).abs().max() < 0.01
