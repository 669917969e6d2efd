"""Teleoperation, with a recorder, in the simulator or in a real cell."""

from launch import LaunchDescription

from gem_setup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("teleop")
