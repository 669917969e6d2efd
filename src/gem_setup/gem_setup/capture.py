"""Takes views of the board while an operator moves the arm and the belt. It never moves them itself."""

import time
from collections.abc import Iterator

from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.health import Level
from gem_setup.senses import sensing
from gem_setup.views import View

LOOK_EVERY = 0.5
PATIENCE = 8.0  # Topics take time to start, and back up while the board is looked for.
STILL, NEW = (0.001, 0.5), (0.1, 30.0)  # Radians and pixels.


def capture(cell: Cell, namespace: str, sim_time: bool, known: list[View]) -> Iterator[View]:
    """Yields a view whenever all has stood still in a place that is not among the `known`."""
    with sensing(cell, "calibration", namespace, sim_time) as senses:
        before, sound_at = None, time.monotonic()
        while True:
            end = time.monotonic() + LOOK_EVERY
            while time.monotonic() < end:
                senses.spin()
            findings = *senses.link.states.findings(), *senses.camera_findings()
            if errors := [finding for finding in findings if finding.level == Level.ERROR]:
                if end - sound_at > PATIENCE:
                    raise GemError(str(errors[0]))
                continue
            sound_at, joints = end, senses.link.states.joints
            assert joints
            view = View.of(joints.positions, senses.frames)
            if before and view.near(before, *STILL) and not any(view.near(other, *NEW) for other in known):
                yield view
            before = view
