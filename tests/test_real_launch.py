"""`launch_test tests/test_real_launch.py`, in a sourced workspace."""

import time
import unittest
from pathlib import Path

import pytest

pytest.importorskip("launch_testing", reason="needs ROS 2's launch packages")
import launch_testing
import rclpy
from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, SetEnvironmentVariable
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from std_srvs.srv import Trigger


@pytest.mark.launch_test
def generate_test_description():
    path = Path(get_package_share_directory("gem_bringup"), "launch", "real.launch.py")
    arguments = {"mock_hardware": "true", "namespace": "line", "belt_speed": "0.15"}
    return LaunchDescription(
        [
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(path)), launch_arguments=arguments.items()
            ),
            ReadyToTest(),
        ]
    )


class TestPicking(unittest.TestCase):
    def test_it_starts_disarmed_and_picks_once_armed(self, proc_output):
        proc_output.assertWaitFor("disarmed", timeout=240)
        rclpy.init()
        self.addCleanup(rclpy.shutdown)
        node = rclpy.create_node("operator")
        client, deadline = node.create_client(Trigger, "/line/gem/arm"), time.monotonic() + 240
        while True:
            self.assertLess(time.monotonic(), deadline)
            answer = client.call_async(Trigger.Request())
            rclpy.spin_until_future_complete(node, answer, timeout_sec=2)
            if answer.done() and answer.result().success:
                break
            time.sleep(1)
        proc_output.assertWaitFor("done in", timeout=240)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        self.assertEqual(len(proc_info.process_names()), 6)
        launch_testing.asserts.assertExitCodes(proc_info)
