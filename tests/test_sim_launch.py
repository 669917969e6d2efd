"""`launch_test tests/test_sim_launch.py`, in a sourced workspace."""

import unittest
from pathlib import Path

import pytest

pytest.importorskip("launch_testing", reason="needs ROS 2's launch packages")
import launch_testing
from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, SetEnvironmentVariable
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest


@pytest.mark.launch_test
def generate_test_description():
    path = Path(get_package_share_directory("gem_bringup"), "launch", "sim.launch.py")
    return LaunchDescription(
        [
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(path)), launch_arguments={"belt_speed": "0.2"}.items()
            ),
            ReadyToTest(),
        ]
    )


class TestPicking(unittest.TestCase):
    def test_an_object_is_picked(self, proc_output):
        proc_output.assertWaitFor("done in", timeout=240)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        self.assertEqual(len(proc_info.process_names()), 5)
        launch_testing.asserts.assertExitCodes(proc_info)
