"""GEM in a real cell, or on mock hardware. It starts disarmed and at reduced speed."""

from launch import LaunchDescription

from gem_setup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("real")
