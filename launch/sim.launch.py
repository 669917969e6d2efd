"""GEM on a simulated conveyor."""

from launch import LaunchDescription

from gem_setup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("sim")
