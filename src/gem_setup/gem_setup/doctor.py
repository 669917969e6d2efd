"""Checks a cell's drivers against its cell file, as arming does."""

import time

from gem_core.cell import Cell
from gem_core.health import Finding, Level
from gem_perception.agreement import check_cameras
from gem_setup.senses import sensing

DISCOVERY = 8.0  # The longest wait for a first message. On a busy machine, finding the drivers takes seconds.


def examine(cell: Cell, namespace: str, sim_time: bool, seconds: float) -> list[Finding]:
    """Listen for a while, and give every finding."""
    with sensing(cell, "doctor", namespace, sim_time) as senses:
        end = time.monotonic() + DISCOVERY
        while time.monotonic() < end and not (senses.frames or senses.link.states.joints):
            senses.spin()
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            senses.spin()
        findings, joints = [*senses.link.findings(), *senses.camera_findings()], senses.link.states.joints
        if joints and senses.frames:
            return findings + check_cameras(cell, senses.frames, joints)
        return [
            *findings,
            Finding("calibration", Level.WARNING, "not checked, for want of joint states or frames"),
        ]
